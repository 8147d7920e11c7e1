"""A fitted pool: `pool.json`, and the scores that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.evaluation import Signal
from alphaloom.evaluation.objectives import alpha_covariance, diversity_entropy
from alphaloom.formulas import OPERATORS, Engine, Formula
from alphaloom.formulas.engine import Slab
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import zscore
from alphaloom.market.levels import Anchors
from alphaloom.methods.formula_model import FormulaModel, saved_anchors, saved_formulas
from alphaloom.methods.storage import SavedModel, save_model
from alphaloom.types import Floats


@dataclass(frozen=True)
class PoolModel(FormulaModel):
    """A few formulas, and the weights by which their z-scores are summed."""

    formulas: tuple[Formula, ...]
    weights: tuple[float, ...]
    anchors: Anchors | None = None

    file_name: ClassVar[str] = "pool.json"

    def __str__(self) -> str:
        return "\n".join(
            f"{weight:+.4f}  {formula}" for weight, formula in zip(self.weights, self.formulas, strict=True)
        )

    @property
    def least_history(self) -> int:
        """Half of the look-back, or more if the formulas that carry most of the weight need it."""
        lookbacks = [formula.lookback for formula in self.formulas]
        weights = np.abs(self.weights) + np.finfo(float).tiny
        return max(self.lookback // 2, int(np.quantile(lookbacks, 0.5, weights=weights, method="inverted_cdf")))

    def alphas(self, panel: Panel, days: slice) -> list[Floats]:
        """Days x stocks values for each formula."""
        return list(self._engine(panel, days).values(self.formulas))

    def predict(self, panel: Panel, days: slice) -> Floats:
        return combine(self.formulas, self.weights, self._engine(panel, days))

    def own_figures(self, dataset: Dataset, split: str, signal: Signal) -> dict[str, float]:
        days = dataset.labelled_days(split, self.lookback)
        covariance = alpha_covariance(self.alphas(dataset.panel, days), dataset.panel.universe[days])
        return {"dh": diversity_entropy(covariance)}

    def config(self) -> dict[str, object]:
        return {"weights": self.weights} | super().config()

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as one JSON file, which `api.load_model` opens. Only an earlier pool is ever replaced."""
        save_model(Path(path), self.provenance, self.config(), None)

    @classmethod
    def load(cls, saved: SavedModel) -> Self:
        formulas = saved_formulas(saved)
        weights = saved.value("weights", tuple[float, ...])
        if not formulas or len(formulas) != len(weights) or not np.isfinite(weights).all():
            raise ValueError("it needs at least one formula, and one finite weight for each")
        return cls(formulas, weights, saved_anchors(saved) if "anchors" in saved.config else None)

    def _engine(self, panel: Panel, days: slice) -> Engine:
        return Engine(self.on_its_levels(panel, days), self.lookback, days)


def combine(formulas: Sequence[Formula], weights: Sequence[float] | Floats, engine: Engine) -> Floats:
    """Eq. 1: the weighted sum of each day's z-scores, a missing value counting as 0. NaN where all are missing."""
    weighted = [(formula, weight) for formula, weight in zip(formulas, weights, strict=True) if weight]
    program = engine.program([formula for formula, _ in weighted])
    scores = np.empty(engine.shape, np.float32)

    def fill(slab: Slab) -> None:
        total = np.zeros(slab.shape, np.float32)
        unknown = np.ones(slab.shape, bool)
        for number, values in slab.run(program):
            total += np.float32(weighted[number][1]) * zscore(values, slab.universe)
            unknown &= np.isnan(values)
        slab.place(total, slab.universe & ~unknown, scores[engine.rows(slab)])

    parallel_map(fill, engine.slabs)
    return scores


def describe_pool(formulas: Sequence[Formula], weights: Floats) -> str:
    """A pool as text for a language model, heaviest first."""
    members = sorted(zip(weights, formulas, strict=True), key=lambda member: -abs(member[0]))
    return "".join(f"{weight:+.3f} {formula}\n" for weight, formula in members if weight) or "(empty)\n"


def describe_added_operators() -> str:
    """The meanings of the users' operators, which a language model can't know. Empty if there are none."""
    return "".join(f" {added.usage}: {added.meaning}" for added in OPERATORS.searched("scale_free") if added.module)
