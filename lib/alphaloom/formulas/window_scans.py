"""Rolling kernels that visit every value in the window. Shapes are as in `window_sums`."""

import numpy as np

from alphaloom.runtime.compiled import Floats, kernel


@kernel
def quantile(x: Floats, d: int, level: float, out: Floats) -> None:
    """Keeps each stock's window sorted, missing values as +inf, and updates it without branches."""
    stocks = out.shape[1]
    last, below = np.float32(np.inf), int(level * (d - 1) + 1e-9)
    share, above_it = max(0.0, level * (d - 1) - below), min(below + 1, d - 1)
    window = np.full((d + 1, stocks), last)
    leaving, entering = np.full(stocks, last), np.empty(stocks, np.float32)
    for t in range(x.shape[0]):
        for s in range(stocks):
            entering[s] = x[t, s] if x[t, s] < last else last
        if t >= d:
            for s in range(stocks):
                leaving[s] = x[t - d, s] if x[t - d, s] < last else last
        for k in range(d):
            for s in range(stocks):
                here, above, carried = window[k, s], window[k + 1, s], entering[s]
                kept = here if here < leaving[s] else above
                window[k, s] = kept if kept < carried else carried
                entering[s] = kept if kept > carried else carried
        if t >= d - 1:
            for s in range(stocks):
                between = (1 - share) * window[below, s] + share * window[above_it, s]
                out[t - d + 1, s] = between if window[d - 1, s] < last else np.nan


@kernel
def rank_in_window(x: Floats, d: int, out: Floats) -> None:
    days, stocks = out.shape
    zero, one = np.float32(0), np.float32(1)
    balance = np.empty(stocks, np.float32)  # values below today's, less values above
    for t in range(days):
        balance.fill(0)
        for k in range(d):
            for s in range(stocks):
                today, other = x[t + d - 1, s], x[t + k, s]
                side = (one if other < today else zero) - (one if other > today else zero)
                balance[s] += side + zero * other  # NaN if `other` is missing
        for s in range(stocks):
            out[t, s] = (balance[s] + np.float32(d + 1)) / np.float32(2 * d)


@kernel
def mean_deviation(x: Floats, d: int, out: Floats) -> None:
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
