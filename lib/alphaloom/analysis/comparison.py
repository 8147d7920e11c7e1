"""Factors beside known formulas, the references: which are nearest, and what each factor adds to them.

1. The ranks of every factor and reference are kept for a sample of days, a byte for each stock.
2. The sample is cut into folds, in order of time. Before each, a ridge regression of the label's rank on the
   references is fitted to the earlier days whose labels have ended.
3. One more column changes a ridge by a multiple of that column's residual on the others. So one inverse gives the
   ridge with, and without, each factor.
4. What a factor adds on a day is the rank IC of the ridge with it, less that of the ridge without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from alphaloom.analysis.factors import Factor, spacing_of
from alphaloom.compute.compiled import summing_kernel
from alphaloom.market.cross_section import rank
from alphaloom.types import Flags, Floats, Integers

FOLDS = 10
RIDGE = 0.3  # added to the diagonal of the correlations
_SAMPLED_CELLS = 125_000
_LEAST_SAMPLED_DAYS = 100


def days_to_sample(factors: Sequence[Factor], labelled: Flags, stocks: float, horizon: int) -> Integers:
    """Evenly spaced labelled days: one set for the formulas, and one for each table of scores."""
    calendars = [factor.counted for factor in factors if factor.formula is None]
    if formulas := [factor.counted for factor in factors if factor.formula is not None]:
        calendars.append(np.any(formulas, axis=0))
    samples = []
    for calendar in calendars:
        days = np.flatnonzero(calendar & labelled)
        affordable = ceil(len(days) * stocks / _SAMPLED_CELLS)
        distinct = int(horizon / 2 / spacing_of(days))  # closer days share most of a label, and tell little more
        step = max(1, min(max(affordable, distinct), len(days) // _LEAST_SAMPLED_DAYS))
        samples.append(days[:: step + 1 if step % 5 == 0 else step])  # not always the same weekday
    return np.unique(np.concatenate(samples))


def as_bytes(values: Floats, labelled: Flags) -> Integers:
    """Each day's ranks around their mean, from -127 to 127, with 0 for a missing one."""
    return _centre(rank(values, labelled))


@dataclass(frozen=True, eq=False)
class SampledDay:
    """One day's ranks, as columns x stocks, and its label's. The references are the first columns."""

    day: int
    ranks: Integers
    label: Integers


@dataclass(frozen=True, eq=False)
class Comparison:
    """`correlations` is factors x references. The others are factors x `days`, and NaN where nothing was judged."""

    days: Integers
    correlations: Floats
    ic_without: Floats
    added_ic: Floats


def compare(sample: Sequence[SampledDay], references: int, columns: Integers, label_days: int) -> Comparison:
    """Compare the factors in these `columns` with the references. A label ends `label_days` after its own day.

    A factor whose column is a reference's is compared with the other references.
    """
    sample = [day for day in sample if day.ranks[:references].any()]
    days = np.array([day.day for day in sample], int)
    moments = _Moments(references, columns)
    ics = np.full((2, len(columns), len(days)), np.nan)
    for fold in np.array_split(np.arange(len(days)), FOLDS):
        ended = np.searchsorted(days, days[fold[0]] - label_days, side="right") if len(fold) else 0
        ridge = _Ridge(moments, ended) if ended else None
        for position in fold:
            ranks = sample[position].ranks.astype(np.float32)
            label = sample[position].label.astype(np.float32)
            if ridge:
                ics[..., position] = ridge.ics(ranks, label)
            moments.add(ranks, label)
    without, with_it = ics
    return Comparison(days, moments.correlations(), without, with_it - without)


class _Moments:
    """Sums of products over the days so far. Those with the label are kept by day, since labels end later."""

    def __init__(self, references: int, columns: Integers) -> None:
        self.references = references
        self.columns = columns
        self.is_reference = columns < references
        self.gram = np.zeros((references, references))
        self.cross = np.zeros((len(columns), references))
        self.squares: list[Floats] = []
        self.with_label: list[Floats] = []

    def add(self, ranks: Floats, label: Floats) -> None:
        known = ranks[: self.references]
        self.gram += known @ known.T
        self.cross[~self.is_reference] += ranks[self.columns[~self.is_reference]] @ known.T
        self.squares.append(np.einsum("cs,cs->c", ranks, ranks))
        self.with_label.append(ranks @ label)

    def correlations(self) -> Floats:
        """Each factor's with each reference, over the days on which the factor has values. NaN with itself."""
        if not self.squares:
            return np.full(self.cross.shape, np.nan)
        own = self.columns[self.is_reference]
        cross = self.cross.copy()
        cross[self.is_reference] = self.gram[own]
        cross[self.is_reference, own] = np.nan
        squares = np.array(self.squares, np.float64)
        of_factors = squares[:, self.columns]
        of_references = (of_factors > 0).T @ squares[:, : self.references]
        with np.errstate(invalid="ignore"):
            return (cross / np.sqrt(of_factors.sum(axis=0)[:, None] * of_references)).clip(-1, 1)


class _Ridge:
    """The ridge on the references, fitted to the labels of the first days, and each factor's change to it."""

    def __init__(self, moments: _Moments, days: int) -> None:
        count = moments.references
        self._columns = moments.columns
        self._is_reference = is_reference = moments.is_reference
        squares = np.array(moments.squares, np.float64).sum(axis=0)
        with_label = np.array(moments.with_label[:days], np.float64).sum(axis=0)
        # A column with little history so far is shrunk as much as a full one, so its weight stays small.
        penalty = RIDGE * squares[:count].max()
        inverse = np.linalg.inv(moments.gram + penalty * np.eye(count))
        weights = inverse @ with_label[:count]

        slopes = moments.cross @ inverse
        unexplained = squares[self._columns] + penalty - (slopes * moments.cross).sum(axis=1)
        steps = (with_label[self._columns] - slopes @ with_label[:count]) / unexplained
        own = self._columns[is_reference]
        slopes[is_reference] = -inverse[own] / inverse[own, own][:, None]
        steps[is_reference] = -weights[own]  # this one is taken out, not put in

        self._weights = weights.astype(np.float32)
        self._changes = (-steps[:, None] * slopes).astype(np.float32)
        self._own_weights = np.where(is_reference, 0, steps).astype(np.float32)

    def ics(self, ranks: Floats, label: Floats) -> Floats:
        """One day's IC without each factor, and with it. Both are NaN for a factor with no values that day."""
        known, factors = ranks[: len(self._weights)], ranks[self._columns]
        usual = self._weights @ known
        changed = usual + self._changes @ known + self._own_weights[:, None] * factors
        scores = np.vstack([usual, changed]).astype(np.float64)
        with np.errstate(invalid="ignore"):
            ics = np.nan_to_num(scores @ label / np.linalg.norm(scores, axis=1)) / np.linalg.norm(label)
        pair = np.array([np.full(len(changed), ics[0]), ics[1:]])
        return np.where(factors.any(axis=1), np.where(self._is_reference, pair[::-1], pair), np.nan)


@summing_kernel
def _centre(ranks: Floats) -> Integers:
    days, stocks = ranks.shape
    out = np.empty((days, stocks), np.int8)
    for t in range(days):
        count = 0
        for s in range(stocks):
            count += ranks[t, s] == ranks[t, s]
        mean = 0.5 + 0.5 / count
        for s in range(stocks):
            away = np.rint(254 * (ranks[t, s] - mean))
            out[t, s] = np.int32(away) if away == away else 0
    return out
