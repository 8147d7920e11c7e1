"""Kernels within one day's groups: the stocks flagged in `among` that share a value of `groups`."""

import numpy as np

from alphaloom.compute.compiled import kernel, rounded
from alphaloom.formulas.kernels.across_stocks import MEAN, ZSCORE, per_spread
from alphaloom.market.cross_section import rank
from alphaloom.types import Flags, Floats, Integers

_GOLDEN = 0x9E3779B97F4A7C15  # multiplying by it spreads a number's bits over the high ones


def standardise(x: Floats, groups: Floats, among: Flags, wanted: int, out: Floats) -> None:
    """The group's mean, the value less that, or the z-score."""
    _standardise(x, *_number_groups(x, groups, among), wanted, out)


def rank_within(x: Floats, groups: Floats, among: Flags, out: Floats) -> None:
    """Ascending average rank in the group, over its count."""
    numbers, counts = _number_groups(x, groups, among)
    _split_ranks(rank(x, numbers >= 0), numbers, counts, out)


@kernel
def _number_groups(x: Floats, groups: Floats, among: Flags) -> tuple[Integers, Integers]:
    """Each stock's group, numbered from 0 on each day by a hash table, or -1; and each day's count of groups."""
    days, stocks = x.shape
    bits = int(np.log2(stocks + 1)) + 2
    table = np.empty(1 << bits, np.int32)
    labels = np.empty(stocks, np.float32)
    numbers = np.full((days, stocks), -1, np.int32)
    counts = np.zeros(days, np.int64)
    for t in range(days):
        table.fill(-1)
        day = groups[t] + np.float32(0)  # so that -0 has the bits of 0
        codes = day.view(np.uint32)
        count = 0
        for s in range(stocks):
            if not (among[t, s] & (x[t, s] == x[t, s]) & (day[s] == day[s])):
                continue
            slot = (np.uint64(codes[s]) * np.uint64(_GOLDEN)) >> np.uint64(64 - bits)
            while table[slot] >= 0 and labels[np.uint32(table[slot])] != day[s]:
                slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
            if table[slot] < 0:
                table[slot] = count
                labels[count] = day[s]
                count += 1
            numbers[t, s] = table[slot]
        counts[t] = count
    return numbers, counts


@kernel
def _standardise(x: Floats, numbers: Integers, counts: Integers, wanted: int, out: Floats) -> None:
    days, stocks = out.shape
    for t in range(days):
        # A stock with no group counts in one more, the last, whose mean is missing.
        sizes, means, scales = np.zeros((3, counts[t] + 1))
        group = numbers[t]
        for s in range(stocks):
            sizes[group[s]] += 1
            means[group[s]] += x[t, s]
        means /= sizes
        means[-1] = np.nan
        if wanted == ZSCORE:
            for s in range(stocks):
                scales[group[s]] += (x[t, s] - means[group[s]]) ** 2
        for g in range(len(scales)):
            scales[g] = per_spread(means[g], np.sqrt(scales[g] / sizes[g])) if wanted == ZSCORE else 1.0
        for s in range(stocks):
            mean = means[group[s]]
            out[t, s] = rounded(mean if wanted == MEAN else (x[t, s] - mean) * scales[group[s]])


@kernel
def _split_ranks(ranks: Floats, numbers: Integers, counts: Integers, out: Floats) -> None:
    """From ranks among all the day's stocks, which give their order without another sort."""
    days, stocks = out.shape
    out.fill(np.nan)
    first_at = np.empty(stocks + 1, np.int64)  # the stocks at each place form a linked list
    following = np.empty(stocks, np.int64)
    for t in range(days):
        group = numbers[t]
        sizes, below, tied = np.zeros((3, counts[t]))
        ranked = np.flatnonzero(group >= 0)
        first_at.fill(-1)
        for s in ranked:
            place = int(np.float64(ranks[t, s]) * len(ranked) + 0.25)  # an average rank is a multiple of a half
            following[s] = first_at[place]
            first_at[place] = s
            sizes[group[s]] += 1
        for first in first_at:
            if first >= 0 and following[first] < 0:  # no tie, as is usual
                below[group[first]] += 1
                out[t, first] = below[group[first]] / sizes[group[first]]
                continue
            s = first
            while s >= 0:
                tied[group[s]] += 1
                s = following[s]
            s = first
            while s >= 0:
                out[t, s] = (below[group[s]] + (tied[group[s]] + 1) / 2) / sizes[group[s]]
                s = following[s]
            s = first
            while s >= 0:
                below[group[s]] += 1
                tied[group[s]] = 0
                s = following[s]
