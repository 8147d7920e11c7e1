"""Rolling kernels that come down to a few sums, and cost the same for any window.

A kernel takes days x stocks float32 operands with d-1 more rows than `out`, so that `out[t]`
comes from rows t to t+d-1.

Running sums that add a day and subtract another never forget a spike. Instead, d consecutive
windows share one row, the pivot. `older[i]` accumulates backwards from it, `newer` forwards, and
window i is the two joined. Nothing outside a window touches its value, a missing value spreads to
exactly the windows that hold it, and moments taken about the pivot don't cancel.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from alphaloom.compute.compiled import inlined, kernel
from alphaloom.formulas.kernels.lanes import (
    WIDTH,
    Lanes,
    aligned_pointer,
    load,
    plus,
    prefetch,
    sqrt,
    store,
    zeros_like,
)
from alphaloom.types import Floats

SLOPE, RSQUARE, RESIDUAL = 0, 1, 2
Sums = tuple[Lanes, ...]


class Day(NamedTuple):
    """One row of a window. `dx`, `dy` and `dt` are its values and its date, less the pivot's."""

    x: Lanes
    dx: Lanes
    dy: Lanes
    dt: int


@inlined
def _day(x: Floats, y: Floats, row: int, stock: int, pivot: int, x0: Lanes, y0: Lanes) -> Day:
    value = load(x, row, stock)
    return Day(value, value - x0, load(y, row, stock) - y0, row - pivot)


@inlined
def _slide(
    terms: Callable[..., Sums], finish: Callable[..., Lanes], x: Floats, y: Floats, d: int, option: Any, out: Floats
) -> None:
    """Sums `terms(day, option)` over each window, and stores `finish(sums, its last day, d, option)`."""
    days, stocks = out.shape
    if not out.size:
        return
    corner = load(x, 0, 0)
    sums = len(terms(Day(corner, corner, corner, 0), option))
    memory = np.empty((sums * d + 1) * WIDTH)  # one vector more, to align the rest
    for first in range(0, days, d):
        pivot = first + d - 1
        for s in range(0, stocks, WIDTH):
            x0, y0 = load(x, pivot, s), load(y, pivot, s)
            newer = zeros_like(terms(_day(x, y, pivot, s, pivot, x0, y0), option))
            older = aligned_pointer(memory, newer)
            older[d - 1] = running = newer
            for i in range(d - 2, -1, -1):
                older[i] = running = plus(running, terms(_day(x, y, first + i, s, pivot, x0, y0), option))
            for i in range(min(d, days - first)):
                prefetch(x, pivot + i, s + 2 * WIDTH)
                prefetch(y, pivot + i, s + 2 * WIDTH)
                prefetch(out, first + i, s + 2 * WIDTH)
                today = _day(x, y, pivot + i, s, pivot, x0, y0)
                newer = plus(newer, terms(today, option))
                store(out, first + i, s, finish(plus(newer, older[i]), today, d, option))
    memory[0] = 0  # keeps it alive until here, since `older` holds no reference


@inlined
def _plain(day: Day, scale: float) -> Sums:
    return (day.x,)


@inlined
def _scaled(sums: Sums, today: Day, d: int, scale: float) -> Lanes:
    return scale * sums[0]


@kernel
def scaled_sum(x: Floats, d: int, scale: float, out: Floats) -> None:
    """The window's sum times `scale`."""
    _slide(_plain, _scaled, x, x, d, scale, out)


@inlined
def _weighted(day: Day, weights: Floats) -> Sums:
    return (day.x * weights[len(weights) // 2 - 1 - day.dt],)


@inlined
def _faded(sums: Sums, today: Day, d: int, weights: Floats) -> Lanes:
    return sums[0] * (weights[d - 1 + today.dt] * weights[-1])


@kernel
def decayed_mean(x: Floats, d: int, out: Floats) -> None:
    """The mean with weights that decay by 1-2/(d+1) a day."""
    decay = 1 - 2 / (d + 1)
    weights = np.append(decay ** np.arange(1.0 - d, d), (1 - decay) / (1 - decay**d))  # by age, then their scale
    _slide(_weighted, _faded, x, x, d, weights, out)


@inlined
def _timed(day: Day, scale: float) -> Sums:
    return day.x, day.x * day.dt


@inlined
def _ramp(sums: Sums, today: Day, d: int, scale: float) -> Lanes:
    return scale * (sums[1] + (d - today.dt) * sums[0])


@kernel
def weighted_mean(x: Floats, d: int, out: Floats) -> None:
    """The mean with weights 1..d, newest heaviest."""
    _slide(_timed, _ramp, x, x, d, 2 / (d * (d + 1)), out)


@inlined
def _moments(day: Day, root: bool) -> Sums:
    return day.dx, day.dx * day.dx


@inlined
def _variance(sums: Sums, today: Day, d: int, root: bool) -> Lanes:
    value = (d * sums[1] - sums[0] * sums[0]) * (1 / (d * (d - 1)))
    return sqrt(value) if root else value


@kernel
def variance(x: Floats, d: int, root: bool, out: Floats) -> None:
    """The sample variance, or with `root` the standard deviation."""
    _slide(_moments, _variance, x, x, d, root, out)


@inlined
def _products(day: Day, normalise: bool) -> Sums:
    return day.dx, day.dy, day.dx * day.dx, day.dy * day.dy, day.dx * day.dy


@inlined
def _covariance(sums: Sums, today: Day, d: int, normalise: bool) -> Lanes:
    x, y, xx, yy, xy = sums
    joint = d * xy - x * y
    return joint / sqrt((d * xx - x * x) * (d * yy - y * y)) if normalise else joint * (1 / (d * (d - 1)))


@kernel
def covariance(x: Floats, y: Floats, d: int, normalise: bool, out: Floats) -> None:
    """The sample covariance, or with `normalise` the correlation."""
    _slide(_products, _covariance, x, y, d, normalise, out)


@inlined
def _correlation_or_zero(sums: Sums, today: Day, d: int, tiny: float) -> Lanes:
    x, y, xx, yy, xy = sums
    return (d * xy - x * y) / sqrt((d * xx - x * x) * (d * yy - y * y) + tiny)


@kernel
def correlation_or_zero(x: Floats, y: Floats, d: int, out: Floats) -> None:
    """The correlation, which is 0 beside a constant. The guard is far below what any float32 values can give."""
    _slide(_products, _correlation_or_zero, x, y, d, 1e-300, out)


@inlined
def _fitted(sums: Sums, today: Day, d: int, residual: bool) -> Lanes:
    x, y, xx, _, xy = sums
    slope = (d * xy - x * y) / (d * xx - x * x)
    return today.dy - y * (1 / d) - slope * (today.dx - x * (1 / d)) if residual else slope


@kernel
def regression(y: Floats, x: Floats, d: int, residual: bool, out: Floats) -> None:
    """Of the least-squares line of y on x: its slope, or today's residual."""
    if residual and d < 3:
        out.fill(np.nan)
    else:
        _slide(_products, _fitted, x, y, d, residual, out)


@inlined
def _with_time(day: Day, wanted: int) -> Sums:
    return day.dx, day.dx * day.dx, day.dx * day.dt


@inlined
def _line(sums: Sums, today: Day, d: int, wanted: int) -> Lanes:
    x, xx, xt = sums
    half = (d - 1) / 2
    joint = xt - x * (today.dt - half)
    slope = joint * (12 / (d * (d * d - 1)))
    if wanted == RSQUARE:
        return slope * (d * joint / (d * xx - x * x))
    return today.dx - x * (1 / d) - slope * half if wanted == RESIDUAL else slope


@kernel
def trend(x: Floats, d: int, wanted: int, out: Floats) -> None:
    """Of the least-squares line through the window: its slope, its R-squared, or today's residual."""
    _slide(_with_time, _line, x, x, d, wanted, out)


@inlined
def _powers(day: Day, fourth: bool) -> Sums:
    square = day.dx * day.dx
    return day.dx, square, day.dx * square, square * square


@inlined
def _tail(sums: Sums, today: Day, d: int, fourth: bool) -> Lanes:
    m1, m2, m3, m4 = sums[0] / d, sums[1] / d, sums[2] / d, sums[3] / d
    spread = m2 - m1 * m1
    if fourth:
        kurtosis = (m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))) / (spread * spread)
        return ((d + 1) * kurtosis - 3 * (d - 1)) * ((d - 1) / ((d - 2) * (d - 3)))
    return (m3 - m1 * (3 * m2 - 2 * m1 * m1)) / (spread * sqrt(spread)) * (np.sqrt(d * (d - 1)) / (d - 2))


@kernel
def tail(x: Floats, d: int, fourth: bool, out: Floats) -> None:
    """The sample skewness, or with `fourth` the excess kurtosis, each corrected for bias."""
    if d >= (4 if fourth else 3):
        _slide(_powers, _tail, x, x, d, fourth, out)
    else:
        out.fill(np.nan)
