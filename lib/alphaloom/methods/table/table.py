"""One window's formula values and labels, to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.evaluation.signal import row_edges
from alphaloom.formulas import Formula
from alphaloom.market import Dataset
from alphaloom.market.cross_section import zscore
from alphaloom.market.labels import rankable_days, to_learn_from
from alphaloom.methods.table.blocks import map_blocks
from alphaloom.params.methods import Labels
from alphaloom.runtime.compiled import Floats

_PLENTY_OF_ROWS, _MOST_ROWS = 100_000, 500_000


@dataclass(frozen=True, eq=False)
class Moments:
    """The formulas' covariances with one another, and with the label."""

    gram: Floats
    target: Floats

    def ridge(self, penalty: float) -> Floats:
        return np.linalg.solve(self.gram + penalty * np.eye(len(self.gram)), self.target).astype(np.float32)


class Rows:
    """Evenly spaced days of a window. Neighbours share most of a label, so a large market can skip most days."""

    def __init__(self, dataset: Dataset, window: str, labels: Labels) -> None:
        self.panel, days = dataset.panel, dataset.labelled_days(window)
        count = int(self.panel.universe[days].sum())
        every = max(min(-(-count // _PLENTY_OF_ROWS), dataset.label.horizon // 4), -(-count // _MOST_ROWS), 1)
        self.span = slice(days.start, days.stop, every)
        self.edges = row_edges(self.panel.universe[self.span])
        self._returns, self._universe = dataset.labels[self.span], self.panel.universe[self.span]
        self.days = rankable_days(self._returns, window)
        self.known = ~np.isnan(self._returns)[self._universe]
        self.targets = zscore(to_learn_from(self._returns, labels), self._universe)[self._universe]

    def ic(self, scores: Floats) -> float:
        """Of a score for each row."""
        grid = np.full(self._returns.shape, np.nan, np.float32)
        grid[self._universe] = scores
        return mean_of_known(daily_ic(grid, self._returns))

    def moments(self, formulas: Sequence[Formula]) -> Moments:
        """Without holding all the values at once."""
        parts = map_blocks(formulas, self.panel, self.span, lambda rows, x: (x.T @ x, self.targets[rows] @ x))
        gram, target = np.zeros((len(formulas),) * 2), np.zeros(len(formulas))
        for products, with_label in parts:
            gram += products
            target += with_label
        return Moments(gram / len(self.targets), target / len(self.targets))


@dataclass(frozen=True, eq=False)
class Table:
    """Its `days` are numbered from 0, and a network can learn from them."""

    formulas: Sequence[Formula]
    rows: Rows
    values: Floats

    @classmethod
    def of(cls, formulas: Sequence[Formula], labels: Labels, dataset: Dataset, window: str) -> Self:
        rows = Rows(dataset, window, labels)
        values = np.empty((rows.edges[-1], len(formulas)), np.float32)
        map_blocks(formulas, dataset.panel, rows.span, values.__setitem__)
        return cls(formulas, rows, values)

    @cached_property
    def moments(self) -> Moments:
        gram, target = self.values.T @ self.values, self.rows.targets @ self.values
        return Moments(gram.astype(np.float64) / len(self.values), target.astype(np.float64) / len(self.values))

    @property
    def days(self) -> Floats:
        return self.rows.days

    def inputs(self, day: int) -> Floats:
        return self.values[self._rows_of(day)]

    def labels(self, day: int) -> Floats:
        rows = self._rows_of(day)
        return np.where(self.rows.known[rows], self.rows.targets[rows], np.float32(np.nan))

    def _rows_of(self, day: int) -> slice:
        return slice(*self.rows.edges[day : day + 2])
