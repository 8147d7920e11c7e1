"""Formulas, and something that combines their values into a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from alphaloom.formulas import Formula
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import mean_zscore
from alphaloom.market.levels import Anchors
from alphaloom.methods.combiners.common.blocks import Columns, scores_by_day, unless_blank
from alphaloom.methods.combiners.common.matrix import FeatureMatrix, Moments
from alphaloom.methods.formula_model import FormulaModel, anchors_for
from alphaloom.types import Floats

_EXPLAINING_RIDGE = 0.1
_PRINTED = 10


class Combiner(Protocol):
    """What turns the values of many formulas into scores."""

    def scores(self, values: Floats) -> Floats:
        """One day's scores, from its stocks x formulas values."""

    def config(self) -> dict[str, object]:
        """As `Model.config`."""

    def files(self) -> dict[str, bytes]:
        """As `Model.files`."""


@runtime_checkable
class Projecting(Protocol):
    """A combiner that sees the formulas only through a few weighted sums, which spares scoring most of its memory."""

    def columns(self, formulas: Sequence[Formula]) -> Columns:
        """What makes those sums."""

    def projected_scores(self, sums: Floats) -> Floats:
        """One day's scores, from its stocks x sums."""


@dataclass(frozen=True, eq=False)
class CombinedModel(FormulaModel):
    """Many formulas and their combiner, with a linear account of what drives it.

    `slopes` are the weights of the linear model that is closest to it on the training days. `shares` split the
    variance that this explains among the formulas: each is slope x covariance with the score.
    """

    formulas: tuple[Formula, ...]
    combiner: Combiner
    slopes: tuple[float, ...]
    shares: tuple[float, ...]
    anchors: Anchors | None

    @classmethod
    def explained(cls, combiner: Combiner, train: FeatureMatrix, dataset: Dataset) -> Self:
        """The model of a combiner that has learnt from `train`."""
        covariance = np.zeros(len(train.formulas))
        for values in map(train.inputs, train.days):
            covariance += mean_zscore(combiner.scores(values)[None]) @ values[:, : len(covariance)] / len(train.values)
        slopes = Moments(train.moments.gram, covariance).ridge(_EXPLAINING_RIDGE)
        shares = slopes * covariance / (slopes @ covariance or 1)
        anchors = anchors_for(train.formulas, dataset.anchors)
        return cls(tuple(train.formulas), combiner, tuple(slopes.tolist()), tuple(shares.tolist()), anchors)

    def __str__(self) -> str:
        lines = [f"{self.shares[n]:5.1%}  {self.slopes[n]:+.3f}  {self.formulas[n]}" for n in self.drivers(_PRINTED)]
        heading = f"{self.provenance.method} combines {len(self.formulas):,} formulas."
        return "\n".join([f"{heading} Those that drive it, by share and slope:", *lines])

    def drivers(self, count: int) -> list[int]:
        """The positions of the formulas with the largest shares."""
        return np.argsort(np.negative(self.shares), kind="stable")[:count].tolist()

    @property
    def columns(self) -> Columns:
        """What scoring reads."""
        return self.combiner.columns(self.formulas) if isinstance(self.combiner, Projecting) else Columns(self.formulas)

    @property
    def lookback(self) -> int:
        return self.columns.lookback

    @property
    def fields(self) -> frozenset[str]:
        return frozenset[str]().union(*(formula.fields for formula in self.columns.needs))

    def combined(self, values: Floats) -> Floats:
        """One day's scores, from its stocks x `columns`."""
        combine = self.combiner.projected_scores if isinstance(self.combiner, Projecting) else self.combiner.scores
        return unless_blank(combine(values), values)

    def predict(self, panel: Panel, days: slice) -> Floats:
        return scores_by_day(self.columns, self.on_its_levels(panel, days), days, lambda _, row: self.combined(row))

    def config(self) -> dict[str, object]:
        return self.combiner.config() | {"slopes": self.slopes, "shares": self.shares} | super().config()

    def files(self) -> dict[str, bytes]:
        return self.combiner.files()
