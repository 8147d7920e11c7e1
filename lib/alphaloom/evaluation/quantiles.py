"""Each day's stocks in quantiles of a signal. Arrays are days x stocks."""

import numpy as np

from alphaloom.compute.compiled import summing_kernel
from alphaloom.types import Floats, Integers

UNPLACED = -1


class Quantiles:
    """The quantiles of ranks among the labelled stocks. Equal scores share a quantile, so one may be empty.

    `places` holds each stock's quantile, from 0 for the lowest, or `UNPLACED`. `sizes` and `excess_returns` are
    days x quantiles: how many stocks each has, and their mean label above that of all the ranked stocks.
    """

    def __init__(self, ranks: Floats, labels: Floats, count: int) -> None:
        if ranks.shape != labels.shape:
            raise ValueError(f"the ranks are {ranks.shape} and the labels are {labels.shape}")
        self.places, self.sizes, sums = _place(ranks, np.ascontiguousarray(labels, np.float32), count)
        with np.errstate(invalid="ignore"):
            overall = sums.sum(axis=1, keepdims=True) / self.sizes.sum(axis=1, keepdims=True)
            self.excess_returns = sums / self.sizes - overall


@summing_kernel
def _place(ranks: Floats, labels: Floats, count: int) -> tuple[Integers, Integers, Floats]:
    days, stocks = ranks.shape
    places = np.empty((days, stocks), np.int8)
    sizes = np.zeros((days, count + 1), np.int64)  # the first is for the unplaced
    sums = np.zeros((days, count + 1))
    for t in range(days):
        ranked = 0
        for s in range(stocks):
            ranked += ranks[t, s] == ranks[t, s]
        width = count / (2 * ranked)
        for s in range(stocks):
            # In whole half-ranks, so that rounding moves no stock across an edge.
            halves = np.rint(ranks[t, s] * (2.0 * ranked)) - 1
            places[t, s] = np.int32(halves * width + 1e-9) if halves == halves else UNPLACED
        for s in range(stocks):
            slot = np.uint32(places[t, s] + 1)
            sizes[t, slot] += 1
            sums[t, slot] += labels[t, s]
    return places, sizes[:, 1:], sums[:, 1:]
