"""One split's formula values and labels, to learn from."""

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
from alphaloom.methods.combiners.common.blocks import map_blocks
from alphaloom.params.methods import Labels
from alphaloom.types import Floats

_PLENTY_OF_ROWS = 100_000
_MOST_ROWS = 500_000


@dataclass(frozen=True, eq=False)
class Moments:
    """The formulas' covariances with one another, and with the label."""

    gram: Floats
    target: Floats

    def ridge(self, penalty: float) -> Floats:
        """The weights of a ridge regression."""
        return np.linalg.solve(self.gram + penalty * np.eye(len(self.gram)), self.target).astype(np.float32)


class SampledRows:
    """Evenly spaced days of a split. Neighbours share most of a label, so a large market can skip most days."""

    def __init__(self, dataset: Dataset, split: str, labels: Labels) -> None:
        self.panel = dataset.panel
        days = dataset.labelled_days(split)
        count = int(self.panel.universe[days].sum())
        every = max(min(-(-count // _PLENTY_OF_ROWS), dataset.label.horizon // 4), -(-count // _MOST_ROWS), 1)
        self.span = slice(days.start, days.stop, every)
        self.edges = row_edges(self.panel.universe[self.span])
        self._returns = dataset.labels[self.span]
        self._universe = self.panel.universe[self.span]
        self.days = rankable_days(self._returns, split)
        self.known = ~np.isnan(self._returns)[self._universe]
        self.targets = zscore(to_learn_from(self._returns, labels), self._universe)[self._universe]

    def ic(self, scores: Floats) -> float:
        """The mean daily IC of a score for each row."""
        grid = np.full(self._returns.shape, np.nan, np.float32)
        grid[self._universe] = scores
        return mean_of_known(daily_ic(grid, self._returns))

    def moments(self, formulas: Sequence[Formula]) -> Moments:
        """The moments of these formulas, found without holding all their values at once."""
        parts = map_blocks(formulas, self.panel, self.span, lambda rows, x: (x.T @ x, self.targets[rows] @ x))
        gram = np.zeros((len(formulas),) * 2)
        target = np.zeros(len(formulas))
        for products, with_label in parts:
            gram += products
            target += with_label
        return Moments(gram / len(self.targets), target / len(self.targets))


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """The values of some formulas on sampled rows. Its `days` are numbered from 0, as batches for a network."""

    formulas: Sequence[Formula]
    rows: SampledRows
    values: Floats

    @classmethod
    def of(cls, formulas: Sequence[Formula], labels: Labels, dataset: Dataset, split: str) -> Self:
        rows = SampledRows(dataset, split, labels)
        values = np.empty((rows.edges[-1], len(formulas)), np.float32)
        map_blocks(formulas, dataset.panel, rows.span, values.__setitem__)
        return cls(formulas, rows, values)

    @cached_property
    def moments(self) -> Moments:
        gram = self.values.T @ self.values
        target = self.rows.targets @ self.values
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
