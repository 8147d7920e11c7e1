"""The weights of the benchmark, which is built from the same bars as a portfolio."""

import numpy as np

from alphaloom.market.panel import Panel
from alphaloom.types import Flags, Floats, Integers

# The quote that holds each stock's share of the index in `data.weights`.
INDEX_WEIGHT = "index_weight"


def drifted(snapshots: Floats, rows: Integers, close: Floats) -> Floats:
    """Days x stocks weights, from those given for some `rows` of the calendar. In between they move with prices.

    `close` is adjusted, and carried over the days without trading. A day's sum is the share of the index that has bars.
    """
    latest = np.searchsorted(rows, np.arange(len(close)), side="right") - 1
    known = latest >= 0
    given = np.where(np.isnan(close[rows]), 0, snapshots).astype(np.float32)[latest[known]]
    grown = np.nan_to_num(given * close[known] / close[rows[latest[known]]])
    weights = np.zeros(close.shape, np.float32)
    weights[known] = grown * (given.sum(axis=1) / grown.sum(axis=1).clip(1e-30))[:, None]
    return weights


def benchmark_weights(panel: Panel, days: slice, listed: Flags) -> Floats:
    """Days x stocks weights at each close: the index's where they are given, and else equal among the members."""
    weights = (panel.member[days] & listed).astype(np.float64)
    if INDEX_WEIGHT in panel.quotes:
        given = np.where(listed, panel.quotes[INDEX_WEIGHT][days], 0)
        np.copyto(weights, given, where=given.any(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True).clip(1e-30)
