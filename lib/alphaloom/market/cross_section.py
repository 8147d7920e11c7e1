"""Ranks, z-scores and squashed values across one day's stocks. Arrays are days x stocks, and NaN is missing."""

import numpy as np

from alphaloom.compute.compiled import ZERO, inlined, kernel, summing_kernel
from alphaloom.market.periods import periods
from alphaloom.types import Flags, Floats, Integers

# A spread this small beside the mean is a few units of float32 rounding, not information.
ROUNDING = 1e-6
_ROUNDING_STEPS = 16  # the same for a range, counted in neighbouring float32 values
_EXCLUDED = np.iinfo(np.int64).max
_LEAST_SPREAD = 1e-3  # of the mean distance from the median, for a value that most stocks share


def rank(values: Floats, among: Flags, out: Floats | None = None) -> Floats:
    """Ascending average rank over the count, among the flagged stocks that have a value.

    On a day whose values differ only by rounding, all of them tie.
    """
    values = np.ascontiguousarray(values, np.float32)
    out = np.empty_like(values) if out is None else out
    _require_one_shape(values, among, out)
    for days in periods(slice(0, len(values)), values.shape[1]):  # the keys take twice the memory of the values
        part = values[days]
        keys = np.empty((part.shape[0], part.shape[1] + 1), np.int64)
        counts = _pack_keys(part, part.view(np.int32), np.ascontiguousarray(among[days], bool), keys)
        keys[:, : counts.max(initial=0)].sort(axis=1)  # NumPy's SIMD sort beats anything Numba compiles
        _unpack_ranks(keys, counts, out[days])
    return out


def zscore(values: Floats, among: Flags) -> Floats:
    """Z-scores among the flagged stocks; 0 where a value is missing or the day is constant."""
    _require_one_shape(values, among)
    out = np.empty(values.shape, np.float32)
    write_zscores(np.ascontiguousarray(values, np.float32), np.ascontiguousarray(among, bool), np.ones(len(out)), out)
    return out


def mean_zscore(alphas: Floats) -> Floats:
    """Each stock's mean z-score, from alphas x one day's stocks."""
    return zscore(alphas, np.ones(alphas.shape, bool)).mean(axis=0)


def squash(values: Floats, among: Flags, out: Floats | None = None) -> Floats:
    """Z-scores of d / sqrt(1 + d^2), where d is the distance from the median in half-ranges from 10% to 90%.

    It tames outliers as a rank does. Unlike a rank it is continuous, so rounding can't reorder tied stocks.
    """
    _require_one_shape(values, among)
    among = np.ascontiguousarray(among, bool)
    known, ordered = (np.empty(values.shape, np.float32) for _ in range(2))
    _copy_flagged(np.ascontiguousarray(values, np.float32), among, known, ordered)
    ordered.sort(axis=1)
    _squash_rows(known, ordered)
    out = ordered if out is None else out
    write_zscores(known, among, np.ones(len(out)), out)
    return out


def _require_one_shape(*grids: np.ndarray) -> None:
    """Kernels don't check their indices."""
    if grids[0].ndim != 2 or any(grid.shape != grids[0].shape for grid in grids):
        raise ValueError(f"expected days x stocks arrays of one shape, not {[grid.shape for grid in grids]}")


@summing_kernel
def write_zscores(values: Floats, among: Flags, day_scale: Floats, out: Floats) -> int:
    """Write each day's z-scores times its scale. Returns how many cells have one."""
    days, stocks = values.shape
    if among.shape != values.shape or out.shape != values.shape or len(day_scale) != days:
        raise ValueError("expected days x stocks arrays of one shape, and a scale for each day")
    covered = 0
    for t in range(days):
        count = 0
        total = squares = 0.0
        for s in range(stocks):
            value = values[t, s]
            known = among[t, s] & (value == value)
            count += known
            total += value if known else ZERO
        mean = total / count
        for s in range(stocks):
            deviation = values[t, s] - mean
            squares += deviation * deviation if among[t, s] & (deviation == deviation) else 0.0
        spread = np.sqrt(squares / count)
        varies = spread > ROUNDING * abs(mean)
        covered += count if varies else 0
        scale = day_scale[t] / spread if varies else 0.0
        for s in range(stocks):
            z = np.float32((values[t, s] - mean) * scale)
            out[t, s] = z if among[t, s] & (z == z) else np.float32(0)
    return covered


@kernel
def _copy_flagged(values: Floats, among: Flags, one: Floats, other: Floats) -> None:
    """Two copies, with NaN for the stocks that aren't flagged."""
    missing = np.float32(np.nan)
    for t in range(len(values)):
        for s in range(values.shape[1]):
            value = values[t, s]
            one[t, s] = other[t, s] = value if among[t, s] else missing


@summing_kernel
def _squash_rows(values: Floats, ordered: Floats) -> None:
    days, stocks = values.shape
    for t in range(days):
        count = 0
        for s in range(stocks):
            count += ordered[t, s] == ordered[t, s]
        if not count:
            continue
        median = ordered[t, count // 2]
        last = count - 1
        distance = 0.0
        for s in range(count):
            distance += abs(ordered[t, s] - median)
        half_range = (ordered[t, last - last // 10] - ordered[t, last // 10]) / 2
        spread = max(half_range, _LEAST_SPREAD * distance / count)
        scale = np.float32(1 / spread if distance / count > ROUNDING * abs(median) else 0)
        for s in range(stocks):
            away = (values[t, s] - median) * scale
            values[t, s] = away / np.sqrt(np.float32(1) + away * away)


@kernel
def _pack_keys(values: Floats, bits: Integers, among: Flags, keys: Integers) -> Integers:
    """A key sorts as its value does and carries its column in the low half."""
    days, stocks = values.shape
    counts = np.empty(days, np.int64)
    day = np.empty(stocks, np.int64)
    for t in range(days):
        for s in range(stocks):  # apart from the next loop, so that this one vectorises
            magnitude = np.int64(bits[t, s]) & 0x7FFFFFFF
            key = ((-magnitude if bits[t, s] < 0 else magnitude) << 32) | s
            day[s] = key if among[t, s] & (values[t, s] == values[t, s]) else _EXCLUDED
        row = keys[t]
        count = 0
        for s in range(stocks):
            key = day[s]
            row[np.uint64(count)] = key
            count += key != _EXCLUDED
        row[count:] = _EXCLUDED
        counts[t] = count
    return counts


@kernel
def _unpack_ranks(keys: Integers, counts: Integers, out: Floats) -> None:
    for t in range(len(counts)):
        ordered = keys[t]
        ranks = out[t]
        count = counts[t]
        scale = 0.5 / count
        ranks.fill(np.nan)
        if count and (ordered[count - 1] >> 32) - (ordered[0] >> 32) <= _ROUNDING_STEPS:
            _tie(ordered, 0, count, scale, ranks)
            continue
        ties = 0
        for k in range(count):
            ties += ordered[k] >> 32 == ordered[k + 1] >> 32
        for k in range(count):
            ranks[np.uint32(ordered[k])] = (2 * k + 2) * scale
        start = 0
        while ties:
            stop = start + 1
            while ordered[np.uint64(stop)] >> 32 == ordered[np.uint64(start)] >> 32:
                stop += 1
            if stop > start + 1:
                _tie(ordered, start, stop, scale, ranks)
                ties -= stop - start - 1
            start = stop


@inlined
def _tie(ordered: Integers, start: int, stop: int, scale: float, ranks: Floats) -> None:
    for k in range(start, stop):
        ranks[np.uint32(ordered[k])] = (start + stop + 1) * scale
