"""A fitted pool: `pool.json`, and the scores that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from alphaloom.evaluation import Signal
from alphaloom.evaluation.objectives import alpha_covariance, diversity_entropy
from alphaloom.formulas import Engine, Formula
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.lists import POOL_VERSION
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import zscore
from alphaloom.market.levels import Anchors
from alphaloom.methods.formula_model import FormulaModel, from_json
from alphaloom.methods.history import signal_of
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.files import read_json, reading, require_version, write_json
from alphaloom.runtime.threads import parallel_map


@dataclass(frozen=True)
class PoolModel(FormulaModel):
    formulas: tuple[Formula, ...]
    weights: tuple[float, ...]
    origin: str = "user"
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
        return list(self._engine(panel, days).values(self.formulas))

    def score(self, panel: Panel, days: slice) -> Signal:
        days = panel.with_history(days, self.lookback)
        scores = combine(self.formulas, self.weights, self._engine(panel, days))
        return signal_of(panel, days, self.least_history, {"score": scores[panel.universe[days]]})

    def own_figures(self, dataset: Dataset, window: str, signal: Signal) -> dict[str, float]:
        days = dataset.labelled_days(window, self.lookback)
        covariance = alpha_covariance(self.alphas(dataset.panel, days), dataset.panel.universe[days])
        return {"dh": diversity_entropy(covariance)}

    def save(self, path: Path) -> None:
        write_json(path, {"format_version": POOL_VERSION, "data": self.origin} | self.as_json(weights=self.weights))

    @classmethod
    def load(cls, path: Path) -> Self:
        what = "a pool saved by Alphaloom"
        content = read_json(path, what)
        if "exprs" in content and "format_version" not in content:
            raise InputError(
                f"{path} looks like AlphaGen's, whose operators differ: translate it with `alphaloom convert`"
            )
        with reading(path, what):
            require_version(path, content["format_version"], POOL_VERSION)
            formulas, anchors = from_json({"anchors": None} | content)  # a pool may leave them out
            weights = tuple(map(float, content["weights"]))
            if not formulas or len(formulas) != len(weights) or not np.isfinite(weights).all():
                raise ValueError("it needs at least one formula, and one finite weight for each")
            return cls(formulas, weights, content.get("data", "user"), anchors)

    def _engine(self, panel: Panel, days: slice) -> Engine:
        return Engine(self.on_its_levels(panel, days), self.lookback, days)


def combine(formulas: Sequence[Formula], weights: Sequence[float] | Floats, engine: Engine) -> Floats:
    """Eq. 1: the weighted sum of each day's z-scores, a missing value counting as 0. NaN where all are missing."""
    weighted = [(formula, weight) for formula, weight in zip(formulas, weights, strict=True) if weight]
    program, scores = engine.program([formula for formula, _ in weighted]), np.empty(engine.shape, np.float32)

    def fill(slab: Slab) -> None:
        total = np.zeros(slab.shape, np.float32)
        unknown = np.ones(slab.shape, bool)
        for number, values in slab.run(program):
            total += np.float32(weighted[number][1]) * zscore(values, slab.universe)
            unknown &= np.isnan(values)
        slab.place(total, slab.universe & ~unknown, scores[engine.rows(slab)])

    parallel_map(fill, engine.slabs)
    return scores
