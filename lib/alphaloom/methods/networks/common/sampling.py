"""Samples of a day's stocks, so that a step on the whole market costs what it does on an index."""

import numpy as np

from alphaloom.market.labels import can_be_ranked
from alphaloom.params.methods import MaxStocks
from alphaloom.types import Floats, Integers


def is_large(stocks: int, max_stocks: MaxStocks) -> bool:
    """Whether a day has more stocks than a network takes in full."""
    return max_stocks != "all" and stocks > max_stocks


def sample_rows(stocks: int, max_stocks: MaxStocks, rng: np.random.Generator) -> Integers | slice:
    """At most `max_stocks` of a day's rows, in order. A day that has no more draws nothing from `rng`."""
    if not is_large(stocks, max_stocks):
        return slice(None)
    return np.sort(rng.choice(stocks, int(max_stocks), replace=False))


def rankable_rows(labels: Floats, max_stocks: MaxStocks, rng: np.random.Generator) -> Integers | slice:
    """`sample_rows` of a day that can be ranked. If so few stocks have labels that the sample can't, two are put in."""
    rows = sample_rows(len(labels), max_stocks, rng)
    if isinstance(rows, slice) or can_be_ranked(labels[None, rows])[0]:
        return rows
    return np.union1d(rows[2:], [np.nanargmin(labels), np.nanargmax(labels)])
