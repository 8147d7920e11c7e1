"""Kernels over one day's stocks. Only those flagged in `among`, with every operand known, count or get a value."""

import numpy as np

from alphaloom.compute.compiled import ZERO, inlined, kernel, rounded, summing_kernel
from alphaloom.market.cross_section import ROUNDING
from alphaloom.types import Flags, Floats

MEAN, DEMEANED, ZSCORE, SCALED = range(4)


@inlined
def per_spread(mean: float, spread: float) -> float:
    """What turns a deviation into a z-score. It is missing if the values differ only by rounding."""
    return 1 / spread if spread > ROUNDING * abs(mean) else np.nan


@kernel
def standardise(x: Floats, among: Flags, wanted: int, out: Floats) -> None:
    """The day's mean, the z-score, or the value over the day's sum of absolute values."""
    for t in range(len(out)):
        values, flags, row = x[t], among[t], out[t]
        if wanted == SCALED:
            centre, slope, base = 0.0, 1 / _absolute_sum(values, flags), 0.0
        else:
            mean, spread = _moments(values, flags)
            centre, slope, base = (mean, per_spread(mean, spread), 0.0) if wanted == ZSCORE else (0.0, 0.0, mean)
        for s in range(len(row)):
            value = rounded((values[s] - centre) * slope + base)
            row[s] = value if flags[s] else np.float32(np.nan)


@kernel
def winsorize(x: Floats, reach: Floats, among: Flags, out: Floats) -> None:
    """x, clipped to `reach` standard deviations from the day's mean."""
    for t in range(len(out)):
        flags = among[t] & (x[t] == x[t]) & (reach[t] == reach[t])
        mean, spread = _moments(x[t], flags)
        for s in range(len(flags)):
            allowed = abs(reach[t, s]) * spread
            out[t, s] = min(max(x[t, s], mean - allowed), mean + allowed) if flags[s] else np.nan


def residual(*arguments: np.ndarray) -> None:
    """y less its least-squares fit on a constant and the other operands."""
    y, *regressors, among, out = arguments
    _orthogonalise(np.stack([*regressors, y], axis=1), among, out)


@summing_kernel
def _orthogonalise(columns: Floats, among: Flags, out: Floats) -> None:
    """Gram-Schmidt on days x columns x stocks, which leaves the last column's residual.

    A column that the earlier ones explain to within rounding becomes 0, and explains nothing.
    """
    days, count, stocks = columns.shape
    left = np.empty((count, stocks))
    squares = np.empty(count)
    for t in range(days):
        known = among[t].copy()
        for k in range(count):
            for s in range(stocks):
                known[s] &= columns[t, k, s] == columns[t, k, s]
        members = known.sum()
        for k in range(count):
            column = left[k]
            mean, _ = _moments(columns[t, k], known)
            for s in range(stocks):
                column[s] = columns[t, k, s] - mean if known[s] else 0.0
            size = _dot(column, column) + members * mean * mean
            for j in range(k):
                slope = _dot(column, left[j]) / squares[j] if squares[j] else 0.0
                for s in range(stocks):
                    column[s] -= slope * left[j, s]
            squares[k] = _dot(column, column)
            if squares[k] <= ROUNDING**2 * size:
                squares[k] = 0.0
                column.fill(0.0)
        for s in range(stocks):
            out[t, s] = left[count - 1, s] if known[s] else np.nan


@summing_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for s in range(len(a)):
        total += a[s] * b[s]
    return total


@summing_kernel
def _moments(values: Floats, flags: Flags) -> tuple[float, float]:
    """The mean, and the standard deviation dividing by the count."""
    count = 0
    total = squares = 0.0
    for s in range(len(values)):
        value = values[s]
        known = flags[s] & (value == value)
        count += known
        total += value if known else ZERO
    mean = total / count
    for s in range(len(values)):
        deviation = values[s] - mean
        squares += deviation * deviation if flags[s] & (deviation == deviation) else 0.0
    return mean, np.sqrt(squares / count)


@summing_kernel
def _absolute_sum(values: Floats, flags: Flags) -> float:
    total = 0.0
    for s in range(len(values)):
        size = abs(values[s])
        total += size if flags[s] & (size == size) else ZERO
    return total
