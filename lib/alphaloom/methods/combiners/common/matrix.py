"""One split's formula values and labels, to learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from alphaloom.compute.threads import parallel_map
from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.evaluation.signal import row_edges
from alphaloom.formulas import Formula
from alphaloom.market import Dataset
from alphaloom.market.labels import rankable_days
from alphaloom.methods.combiners.common.blocks import Columns, map_blocks
from alphaloom.methods.combiners.common.sampling import in_turns
from alphaloom.methods.combiners.common.targets import targets
from alphaloom.params.methods import BestPractice
from alphaloom.types import Floats

_PLENTY_OF_ROWS = 100_000
_MOST_ROWS = 1_000_000
_ROWS_AT_ONCE = 20_000
_A_WEEK = 5  # days are never further apart than this just to save memory


@dataclass(frozen=True, eq=False)
class Moments:
    """The formulas' covariances with one another, and with the label."""

    gram: Floats
    target: Floats

    def ridge(self, penalty: float) -> Floats:
        """The weights of a ridge regression."""
        return np.linalg.solve(self.gram + penalty * np.eye(len(self.gram)), self.target).astype(np.float32)


class SampledRows:
    """The stock-days of a split that are learnt from.

    Neighbouring days share most of a label, so a large market skips some. If it still has too many rows, its stocks
    take turns. Values and labels are standardised across all of a day's members, whichever are kept.
    """

    def __init__(self, dataset: Dataset, split: str, settings: BestPractice, most_rows: int | None = None) -> None:
        self.panel = dataset.panel
        days = dataset.labelled_days(split)
        most_rows = most_rows or _MOST_ROWS
        self.stock_days = count = int(self.panel.universe[days].sum())
        for_time = min(math.ceil(count / _PLENTY_OF_ROWS), dataset.label.horizon // 4)
        for_memory = min(math.ceil(count / most_rows), _A_WEEK)
        self.span = slice(days.start, days.stop, max(for_time, for_memory, 1))
        universe = self.panel.universe[self.span]
        fits = count <= most_rows * self.span.step
        self._kept = universe if fits else in_turns(universe, most_rows // len(universe))
        wanted = targets(dataset, split, settings)[:: self.span.step]
        # Choices go by the returns themselves, unless part of them is not meant to be learnt.
        returns = wanted if settings.neutral else dataset.labels[self.span]
        self._returns = np.where(self._kept, returns, np.float32(np.nan))
        self.edges = row_edges(self._kept)
        self.days = rankable_days(self._returns, split)
        self.known = ~np.isnan(returns[self._kept])
        self.targets = np.nan_to_num(wanted[self._kept])

    def ic(self, scores: Floats) -> float:
        """The mean daily IC of a score for each row."""
        grid = np.full(self._returns.shape, np.nan, np.float32)
        grid[self._kept] = scores
        return mean_of_known(daily_ic(grid, self._returns))

    def values(self, columns: Columns, precision: type[np.floating] = np.float32) -> Floats:
        """The rows x columns values."""
        values = np.empty((self.edges[-1], columns.width), precision)
        map_blocks(columns, self.panel, self.span, values.__setitem__, self._kept)
        return values

    def moments(self, formulas: Sequence[Formula]) -> Moments:
        """The moments of these formulas, found without holding all their values at once."""
        return self.averaged(map_blocks(Columns(formulas), self.panel, self.span, self.sums, self._kept))

    def sums(self, rows: slice, values: Floats) -> tuple[Floats, Floats]:
        """The products of some rows' values with one another, and with their targets."""
        return values.T @ values, self.targets[rows] @ values

    def averaged(self, parts: Sequence[tuple[Floats, Floats]]) -> Moments:
        """The moments, from the `sums` of all the rows."""
        gram, target = (np.zeros(part.shape) for part in parts[0])
        for products, with_label in parts:
            gram += products
            target += with_label
        return Moments(gram / len(self.targets), target / len(self.targets))


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """The values of some formulas on sampled rows, and after them any further columns.

    Its `days` are numbered from 0, as batches for a network.
    """

    formulas: Sequence[Formula]
    rows: SampledRows
    values: Floats

    @classmethod
    def of(cls, formulas: Sequence[Formula], settings: BestPractice, dataset: Dataset, split: str) -> Self:
        rows = SampledRows(dataset, split, settings)
        return cls(formulas, rows, rows.values(Columns(formulas)))

    @cached_property
    def moments(self) -> Moments:
        def sums(first: int) -> tuple[Floats, Floats]:
            rows = slice(first, first + _ROWS_AT_ONCE)
            return self.rows.sums(rows, self.values[rows, : len(self.formulas)].astype(np.float32))

        with threadpool_limits(1, user_api="blas"):  # the parts fill the threads
            return self.rows.averaged(parallel_map(sums, range(0, len(self.values), _ROWS_AT_ONCE)))

    @property
    def days(self) -> Floats:
        return self.rows.days

    def inputs(self, day: int) -> Floats:
        return self.values[self._rows_of(day)].astype(np.float32, copy=False)

    def labels(self, day: int) -> Floats:
        rows = self._rows_of(day)
        return np.where(self.rows.known[rows], self.rows.targets[rows], np.float32(np.nan))

    def _rows_of(self, day: int) -> slice:
        return slice(*self.rows.edges[day : day + 2])
