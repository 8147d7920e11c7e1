"""Rolling kernels in which each value follows from the one before. Shapes and the pivot are as in `window_sums`."""

import numpy as np

from alphaloom.compute.compiled import kernel, rounded
from alphaloom.types import Floats


@kernel
def decayed(x: Floats, d: int, decay: float, out: Floats) -> None:
    """The mean with weights `decay` ** age."""
    days, stocks = out.shape
    weights = decay ** np.arange(float(d))
    scale = 1 / weights.sum()
    older = np.zeros((d, stocks))  # weighted by their age at the pivot
    newer = np.empty(stocks)
    for first in range(0, days, d):
        pivot = first + d - 1
        for i in range(d - 2, -1, -1):
            weight = weights[d - 1 - i]
            for s in range(stocks):
                older[i, s] = older[i + 1, s] + weight * x[first + i, s]
        newer.fill(0.0)
        for i in range(min(d, days - first)):
            faded = weights[i]
            for s in range(stocks):
                newer[s] = decay * newer[s] + x[pivot + i, s]
                out[first + i, s] = rounded((newer[s] + faded * older[i, s]) * scale)


@kernel
def product(x: Floats, d: int, out: Floats) -> None:
    """The window's product."""
    days, stocks = out.shape
    older = np.ones((d, stocks))
    newer = np.empty(stocks)
    for first in range(0, days, d):
        pivot = first + d - 1
        for i in range(d - 2, -1, -1):
            for s in range(stocks):
                older[i, s] = older[i + 1, s] * x[first + i, s]
        newer.fill(1.0)
        for i in range(min(d, days - first)):
            for s in range(stocks):
                newer[s] *= x[pivot + i, s]
                out[first + i, s] = rounded(newer[s] * older[i, s])


def backfill(x: Floats, d: int, out: Floats) -> None:
    """The window's latest value that isn't missing."""
    trade_when((~np.isnan(x)).astype(np.float32), x, np.zeros_like(x), d, out)


@kernel
def trade_when(enters: Floats, x: Floats, exits: Floats, d: int, out: Floats) -> None:
    """x as it was on the window's latest entry, unless an exit came then or since."""
    stocks = out.shape[1]
    held = np.full(stocks, np.nan, np.float32)
    since = np.zeros(stocks, np.int32)
    for row in range(len(x)):
        for s in range(stocks):
            value, earlier, earlier_row = x[row, s], held[s], since[s]
            entered = value if enters[row, s] > 0 else earlier
            held[s] = np.float32(np.nan) if exits[row, s] > 0 else entered
            since[s] = np.int32(row) if enters[row, s] > 0 else earlier_row
        start = row - d + 1  # of the window that ends here
        if start >= 0:
            for s in range(stocks):
                value = held[s]
                out[start, s] = value if since[s] >= np.int32(start) else np.float32(np.nan)
