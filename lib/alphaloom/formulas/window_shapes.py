"""Rolling kernels for a window's trend, tails and turning points. They use the pivot of `window_sums`."""

import numpy as np

from alphaloom.runtime.compiled import Floats, kernel, rounded

SLOPE, RSQUARE, RESIDUAL = 0, 1, 2


@kernel
def _add_trend(x: Floats, row: int, pivot: int, sums: Floats, source: int, target: int) -> None:
    """sums[target] = sums[source] plus dx, dx * dx and dx * dt, each about the pivot."""
    for s in range(x.shape[1]):
        dx = np.float64(x[row, s]) - x[pivot, s]
        first, second, timed = (
            sums[source, 0, s] + dx,
            sums[source, 1, s] + dx * dx,
            sums[source, 2, s] + dx * (row - pivot),
        )
        sums[target, 0, s], sums[target, 1, s], sums[target, 2, s] = first, second, timed


@kernel
def trend(x: Floats, d: int, wanted: int, out: Floats) -> None:
    """Of the least-squares line through the window: its slope, its R-squared, or today's residual."""
    days, stocks = out.shape
    sums = np.zeros((d + 2, 3, stocks))
    half, per_day, per_spread = (d - 1) / 2, 1 / d, np.float64(12.0) / (d * (d * d - 1))
    for first in range(0, days, d):
        pivot, newer = first + d - 1, d - 1
        for i in range(d - 2, -1, -1):
            _add_trend(x, first + i, pivot, sums, i + 1, i)
        for i in range(min(d, days - first)):
            _add_trend(x, pivot + i, pivot, sums, newer, d + i % 2)
            newer = d + i % 2
            for s in range(stocks):
                total = sums[newer, 0, s] + sums[i, 0, s]
                joint = sums[newer, 2, s] + sums[i, 2, s] - total * (i - half)
                value = joint * per_spread
                if wanted == RSQUARE:
                    value *= d * joint / (d * (sums[newer, 1, s] + sums[i, 1, s]) - total * total)
                elif wanted == RESIDUAL:
                    value = np.float64(x[pivot + i, s]) - x[pivot, s] - total * per_day - value * half
                out[first + i, s] = rounded(value)


@kernel
def _add_powers(x: Floats, row: int, pivot: int, sums: Floats, source: int, target: int) -> None:
    for power in range(4):
        for s in range(x.shape[1]):
            dx = np.float64(x[row, s]) - x[pivot, s]
            sums[target, power, s] = sums[source, power, s] + (dx if power % 2 == 0 else dx * dx) * (
                dx * dx if power > 1 else 1.0
            )


@kernel
def tail(x: Floats, d: int, fourth: bool, out: Floats) -> None:
    """The sample skewness, or with `fourth` the excess kurtosis, each corrected for bias."""
    days, stocks = out.shape
    sums, n = np.zeros((d + 2, 4, stocks)), np.float64(d)
    scale = (n - 1) / ((n - 2) * (n - 3)) if fourth else np.sqrt(n * (n - 1)) / (n - 2)
    scale = scale if d > 2 + fourth else np.nan
    for first in range(0, days, d):
        pivot, newer = first + d - 1, d - 1
        for i in range(d - 2, -1, -1):
            _add_powers(x, first + i, pivot, sums, i + 1, i)
        for i in range(min(d, days - first)):
            _add_powers(x, pivot + i, pivot, sums, newer, d + i % 2)
            newer = d + i % 2
            for s in range(stocks):
                m1, m2 = (sums[newer, 0, s] + sums[i, 0, s]) / n, (sums[newer, 1, s] + sums[i, 1, s]) / n
                m3, m4 = (sums[newer, 2, s] + sums[i, 2, s]) / n, (sums[newer, 3, s] + sums[i, 3, s]) / n
                spread = m2 - m1 * m1
                if fourth:
                    value = (n + 1) * (m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))) / (spread * spread) - 3 * (
                        n - 1
                    )
                else:
                    value = (m3 - m1 * (3 * m2 - 2 * m1 * m1)) / (spread * np.sqrt(spread))
                out[first + i, s] = rounded(scale * value)


@kernel
def extreme_position(x: Floats, d: int, direction: np.float32, out: Floats) -> None:
    """Where the maximum (direction 1) or minimum (-1) lies, from 1 (oldest) to d. A tie goes to the older."""
    days, stocks = out.shape
    older, older_at = np.full((d, stocks), -np.inf, np.float32), np.zeros((d, stocks), np.float32)
    newer, newer_at = np.empty(stocks, np.float32), np.zeros(stocks, np.float32)
    for first in range(0, days, d):
        pivot = first + d - 1
        for i in range(d - 2, -1, -1):
            for s in range(stocks):
                value, best, at = direction * x[first + i, s], older[i + 1, s], older_at[i + 1, s]
                wins = (value >= best) | (value != value)
                older[i, s], older_at[i, s] = value if wins else best, np.float32(i) if wins else at
        newer.fill(-np.inf)
        for i in range(min(d, days - first)):
            for s in range(stocks):
                value, best, at = direction * x[pivot + i, s], newer[s], newer_at[s]
                wins = (value > best) | (value != value)
                best, at = value if wins else best, np.float32(d - 1 + i) if wins else at
                newer[s], newer_at[s] = best, at
                rival, rival_at = older[i, s], older_at[i, s]
                position = (rival_at if rival >= best else at) + np.float32(1 - i)
                out[first + i, s] = position if (best == best) & (rival == rival) else np.float32(np.nan)
