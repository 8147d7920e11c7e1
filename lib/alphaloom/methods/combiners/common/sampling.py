"""Samples of a large market's stocks. Days are the scarcer sample, since one day's stocks move together."""

from dataclasses import replace

import numpy as np

from alphaloom.market import Dataset
from alphaloom.types import Flags, Integers


def in_turns(universe: Flags, most: int) -> Flags:
    """At most so many of each day's stocks, each day going on round the market from where the last one stopped.

    A stock's labels on nearby days overlap, so another stock's tell more.
    """
    order = _shuffled(universe.shape[1])
    kept = np.zeros_like(universe)
    for day, traded in enumerate(universe):
        kept[day, np.roll(order[traded[order]], -day * most)[:most]] = True
    return kept


def with_fewer_members(dataset: Dataset, most: int) -> Dataset:
    """The dataset with at most so many members a day: the same stocks for as long as possible, as in an index."""
    panel = dataset.panel
    if panel.universe.sum(axis=1).max() <= most:
        return dataset
    order = _shuffled(len(panel.symbols))
    member = np.zeros_like(panel.member)
    for day, traded in enumerate(panel.universe):
        member[day, order[traded[order]][:most]] = True
    fewer = replace(panel, member=member, derived={}).until(len(panel.dates))
    return Dataset.labelled(fewer, dataset.split, dataset.label, dataset.anchors)


def _shuffled(stocks: int) -> Integers:
    """Symbols that are alike are often of one board or year."""
    return np.random.default_rng(0).permutation(stocks)
