"""Rolling kernels that visit every value in the window. Shapes are as in `window_sums`.

Taking several days in one pass over the stocks keeps the running values in registers.
"""

import numpy as np

from alphaloom.compute.compiled import kernel
from alphaloom.types import Floats


@kernel
def quantile(x: Floats, d: int, level: float, out: Floats) -> None:
    """The interpolated quantile. Each stock's window is kept sorted, missing values last, without branches."""
    stocks = out.shape[1]
    last = np.float32(np.inf)
    below = int(level * (d - 1) + 1e-9)
    above = min(below + 1, d - 1)
    share = max(0.0, level * (d - 1) - below)
    window = np.full((d + 2, stocks), last)
    leaving = np.full(stocks, last)
    entering = np.empty(stocks, np.float32)
    for t in range(x.shape[0]):
        for s in range(stocks):
            entering[s] = x[t, s] if x[t, s] < last else last
        if t >= d:
            for s in range(stocks):
                leaving[s] = x[t - d, s] if x[t - d, s] < last else last
        for k in range(0, d, 2):
            for s in range(stocks):
                first, second, third = window[k, s], window[k + 1, s], window[k + 2, s]
                gone = leaving[s]
                first, carried = _ordered(first if first < gone else second, entering[s])
                second, carried = _ordered(second if second < gone else third, carried)
                window[k, s], window[k + 1, s], entering[s] = first, second, carried
        if t >= d - 1:
            for s in range(stocks):
                between = (1 - share) * window[below, s] + share * window[above, s]
                out[t - d + 1, s] = between if window[d - 1, s] < last else np.nan


@kernel
def _ordered(a: np.float32, b: np.float32) -> tuple[np.float32, np.float32]:
    return a if a < b else b, a if a > b else b


@kernel
def rank_in_window(x: Floats, d: int, out: Floats) -> None:
    """Today's ascending average rank in the window, over d."""
    stocks = out.shape[1]
    balance = np.empty(stocks, np.int32)  # values below today's, less values above
    last_missing = np.full(stocks, -1, np.int32)
    for row in range(len(x)):
        for s in range(stocks):
            last_missing[s] = last_missing[s] if x[row, s] == x[row, s] else np.int32(row)
        t = row - d + 1
        if t < 0:
            continue
        balance.fill(0)
        for k in range(t, row, 5):
            a, b, c, e, f = (
                x[k],
                x[min(k + 1, row)],
                x[min(k + 2, row)],
                x[min(k + 3, row)],
                x[min(k + 4, row)],
            )  # today counts 0
            for s in range(stocks):
                today = x[row, s]
                sides = _side(a[s], today) + _side(b[s], today) + _side(c[s], today)
                balance[s] += sides + _side(e[s], today) + _side(f[s], today)
        for s in range(stocks):
            rank = (np.float32(balance[s]) + np.float32(d + 1)) / np.float32(2 * d)
            out[t, s] = rank if last_missing[s] < np.int32(t) else np.float32(np.nan)


@kernel
def _side(other: np.float32, today: np.float32) -> np.int32:
    return np.int32(np.int32(other < today) - np.int32(other > today))


@kernel
def mean_deviation(x: Floats, d: int, out: Floats) -> None:
    """The mean absolute deviation about the window's mean."""
    days, stocks = out.shape
    mean, total = np.empty(stocks), np.empty(stocks)
    for t in range(days):
        mean.fill(0.0)
        total.fill(0.0)
        for k in range(d):
            for s in range(stocks):
                mean[s] += x[t + k, s]
        for s in range(stocks):
            mean[s] /= d
        for k in range(d):
            for s in range(stocks):
                total[s] += abs(x[t + k, s] - mean[s])
        for s in range(stocks):
            out[t, s] = total[s] / d
