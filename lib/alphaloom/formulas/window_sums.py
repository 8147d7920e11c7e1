"""Rolling kernels that cost the same for any window.

A kernel takes days x stocks float32 operands with d-1 more rows than `out`, so that `out[t]`
comes from rows t to t+d-1. Stocks are innermost, which lets each loop vectorise.

Running sums that add a day and subtract another never forget a spike. Instead, d consecutive
windows share one row, the pivot. `older[i]` accumulates backwards from it, `newer` forwards, and
window i is the two joined. Nothing outside a window touches its value, a missing value spreads to
exactly the windows that hold it, and moments taken about the pivot don't cancel.
"""

import numpy as np

from alphaloom.runtime.compiled import Floats, kernel, rounded


@kernel
def decayed_sum(x: Floats, d: int, decay: float, scale: float, out: Floats) -> None:
    """scale * sum of decay**age * x."""
    days, stocks = out.shape
    older, running = np.zeros((d, stocks)), np.empty(stocks)
    for first in range(0, days, d):
        pivot, weight, fade = first + d - 1, 1.0, 1.0
        running.fill(0.0)
        for i in range(d - 2, -1, -1):
            row, kept, weight = x[first + i], older[i], weight * decay
            for s in range(stocks):
                running[s] = kept[s] = running[s] + weight * row[s]
        running.fill(0.0)
        for i in range(min(d, days - first)):
            row, kept, result = x[pivot + i], older[i], out[first + i]
            for s in range(stocks):
                running[s] = newer = decay * running[s] + row[s]
                result[s] = rounded(scale * (newer + fade * kept[s]))
            fade *= decay


@kernel
def weighted_mean(x: Floats, d: int, out: Floats) -> None:
    """Weights 1..d, newest heaviest."""
    days, stocks = out.shape
    older, running, plain = np.zeros((d, stocks)), np.empty(stocks), np.empty(stocks)
    scale = 2.0 / (d * (d + 1))
    for first in range(0, days, d):
        pivot = first + d - 1
        plain.fill(0.0)
        running.fill(0.0)
        for i in range(d - 2, -1, -1):
            row, kept = x[first + i], older[i]
            for s in range(stocks):
                plain[s] = total = plain[s] + row[s]
                running[s] = kept[s] = running[s] + total
        plain.fill(0.0)
        running.fill(0.0)
        for i in range(min(d, days - first)):
            row, kept, result = x[pivot + i], older[i], out[first + i]
            for s in range(stocks):
                today, total = np.float64(row[s]), plain[s]
                newer = running[s] + (d * today - total)  # each earlier day loses one unit of weight
                running[s], plain[s], result[s] = newer, total + today, scale * (newer + kept[s])


@kernel
def _larger(a: np.float32, b: np.float32) -> np.float32:
    return a if (a > b) | (a != a) else b


@kernel
def extreme(x: Floats, d: int, direction: np.float32, out: Floats) -> None:
    """The maximum for direction 1, the minimum for -1."""
    days, stocks = out.shape
    older, newer = np.full((d, stocks), -np.inf, np.float32), np.empty(stocks, np.float32)
    for first in range(0, days, d):
        pivot = first + d - 1
        for i in range(d - 2, -1, -1):
            for s in range(stocks):
                older[i, s] = _larger(older[i + 1, s], direction * x[first + i, s])
        newer.fill(-np.inf)
        for i in range(min(d, days - first)):
            for s in range(stocks):
                newer[s] = _larger(newer[s], direction * x[pivot + i, s])
                out[first + i, s] = direction * _larger(newer[s], older[i, s])


@kernel
def _add_moments(x: Floats, row: int, pivot: int, sums: Floats, source: int, target: int) -> None:
    """sums[target] = sums[source] plus the first and second moments of a row about the pivot."""
    for s in range(x.shape[1]):
        dx = np.float64(x[row, s]) - x[pivot, s]
        first, second = sums[source, 0, s] + dx, sums[source, 1, s] + dx * dx
        sums[target, 0, s], sums[target, 1, s] = first, second


@kernel
def variance(x: Floats, d: int, root: bool, out: Floats) -> None:
    days, stocks = out.shape
    sums = np.zeros((d + 2, 2, stocks))  # `older`, then two rows that take turns as `newer`
    scale = np.float64(1.0) / (d * (d - 1))
    for first in range(0, days, d):
        pivot, newer = first + d - 1, d - 1
        for i in range(d - 2, -1, -1):
            _add_moments(x, first + i, pivot, sums, i + 1, i)
        for i in range(min(d, days - first)):
            _add_moments(x, pivot + i, pivot, sums, newer, d + i % 2)
            newer = d + i % 2
            for s in range(stocks):
                total = sums[newer, 0, s] + sums[i, 0, s]
                value = scale * (d * (sums[newer, 1, s] + sums[i, 1, s]) - total * total)
                out[first + i, s] = rounded(np.sqrt(value) if root else value)


@kernel
def _add_products(x: Floats, y: Floats, row: int, pivot: int, sums: Floats, source: int, target: int) -> None:
    for s in range(x.shape[1]):
        dx, dy = np.float64(x[row, s]) - x[pivot, s], np.float64(y[row, s]) - y[pivot, s]
        sums[target, s] = sums[source, s] + dx * dy


@kernel
def covariance(x: Floats, y: Floats, d: int, normalise: bool, out: Floats) -> None:
    """The sample covariance, or with `normalise` the correlation."""
    days, stocks = out.shape
    xs, ys, xy = np.zeros((d + 2, 2, stocks)), np.zeros((d + 2, 2, stocks)), np.zeros((d + 2, stocks))
    scale = np.float64(1.0) / (d * (d - 1))
    for first in range(0, days, d):
        pivot, newer = first + d - 1, d - 1
        for i in range(d - 2, -1, -1):
            _add_moments(x, first + i, pivot, xs, i + 1, i)
            _add_moments(y, first + i, pivot, ys, i + 1, i)
            _add_products(x, y, first + i, pivot, xy, i + 1, i)
        for i in range(min(d, days - first)):
            _add_moments(x, pivot + i, pivot, xs, newer, d + i % 2)
            _add_moments(y, pivot + i, pivot, ys, newer, d + i % 2)
            _add_products(x, y, pivot + i, pivot, xy, newer, d + i % 2)
            newer = d + i % 2
            for s in range(stocks):
                sum_x, sum_y = xs[newer, 0, s] + xs[i, 0, s], ys[newer, 0, s] + ys[i, 0, s]
                joint = d * (xy[newer, s] + xy[i, s]) - sum_x * sum_y
                spread_x = d * (xs[newer, 1, s] + xs[i, 1, s]) - sum_x * sum_x
                spread_y = d * (ys[newer, 1, s] + ys[i, 1, s]) - sum_y * sum_y
                value = joint / np.sqrt(spread_x * spread_y) if normalise else scale * joint
                out[first + i, s] = rounded(value)
