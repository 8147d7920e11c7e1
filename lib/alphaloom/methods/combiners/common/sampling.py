"""Samples of a large market's stocks. Days are the scarcer sample, since one day's stocks move together."""

import numpy as np

from alphaloom.market import Dataset
from alphaloom.market.thinning import thinned
from alphaloom.types import Flags


def in_turns(universe: Flags, most: int) -> Flags:
    """At most so many of each day's stocks, each day going on round the market from where the last one stopped.

    A stock's labels on nearby days overlap, so another stock's tell more.
    """
    order = np.random.default_rng(0).permutation(universe.shape[1])  # like symbols are often of one board or year
    kept = np.zeros_like(universe)
    for day, traded in enumerate(universe):
        kept[day, np.roll(order[traded[order]], -day * most)[:most]] = True
    return kept


def with_fewer_members(dataset: Dataset, members: int) -> Dataset:
    """The dataset of a random few of its stocks, if it has more than so many members on an average day."""
    panel = dataset.panel
    fewer = thinned(panel, slice(None), members, seed=0)
    if fewer is panel:
        return dataset
    return Dataset.labelled(fewer.until(len(panel.dates)), dataset.split, dataset.label, dataset.anchors)
