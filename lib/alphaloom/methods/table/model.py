"""Formulas, and something that combines their values into a score."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from alphaloom.evaluation import Signal
from alphaloom.formulas import Formula
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import mean_zscore
from alphaloom.market.levels import Anchors
from alphaloom.methods.folder import save_folder
from alphaloom.methods.formula_model import FormulaModel, anchors_for, from_json
from alphaloom.methods.registry import method_module
from alphaloom.methods.table.blocks import scores_by_day, unless_blank
from alphaloom.methods.table.table import Moments, Table
from alphaloom.runtime.compiled import Floats

_EXPLAINING_RIDGE = 0.1
_PRINTED = 10


class Combiner(Protocol):
    """A method's module rebuilds a saved one with `load(folder, config, device)`."""

    def scores(self, values: Floats) -> Floats:
        """From one day's stocks x formulas."""

    def config(self) -> dict[str, Any]: ...

    def files(self) -> dict[str, bytes]: ...


@dataclass(frozen=True, eq=False)
class TableModel(FormulaModel):
    """`slopes` are the weights of the linear model that is closest to it on the training days.

    `shares` split the variance that this explains among the formulas: each is slope x covariance with the score.
    """

    method: str
    formulas: tuple[Formula, ...]
    combiner: Combiner
    slopes: tuple[float, ...]
    shares: tuple[float, ...]
    origin: str = "user"
    anchors: Anchors | None = None

    @classmethod
    def explained(cls, method: str, dataset: Dataset, combiner: Combiner, table: Table) -> Self:
        covariance = np.zeros(len(table.formulas))
        for values in map(table.inputs, table.days):
            covariance += mean_zscore(combiner.scores(values)[None]) @ values / len(table.values)
        slopes = Moments(table.moments.gram, covariance).ridge(_EXPLAINING_RIDGE)
        shares = slopes * covariance / (slopes @ covariance or 1)
        about = tuple(slopes.tolist()), tuple(shares.tolist()), dataset.panel.origin
        return cls(method, tuple(table.formulas), combiner, *about, anchors_for(table.formulas, dataset.anchors))

    def __str__(self) -> str:
        lines = [f"{self.shares[n]:5.1%}  {self.slopes[n]:+.3f}  {self.formulas[n]}" for n in self.drivers(_PRINTED)]
        heading = f"{self.method} combines {len(self.formulas):,} formulas. Those that drive it, by share and slope:"
        return "\n".join([heading, *lines])

    @property
    def file_name(self) -> str:
        return self.method

    def drivers(self, count: int) -> list[int]:
        """The positions of the formulas with the largest shares."""
        return np.argsort(np.negative(self.shares), kind="stable")[:count].tolist()

    def score(self, panel: Panel, days: slice) -> Signal:
        days = panel.with_history(days, self.lookback)
        panel = self.on_its_levels(panel, days)
        return scores_by_day(self.formulas, panel, days, lambda _, x: unless_blank(self.combiner.scores(x), x))

    def save(self, path: Path) -> None:
        config = self.as_json(slopes=self.slopes, shares=self.shares)
        save_folder(path, self.method, self.origin, self.combiner.config() | config, self.combiner.files())

    @classmethod
    def load(cls, folder: Path, config: dict[str, Any], device: str) -> Self:
        formulas, anchors = from_json(config)
        combiner = method_module(config["method"]).load(folder, config, device)
        slopes, shares = (tuple(map(float, config[key])) for key in ("slopes", "shares"))
        trial = combiner.scores(np.eye(2, len(formulas), dtype=np.float32))
        if not (len(formulas) == len(slopes) == len(shares) and np.isfinite(trial).all()):
            raise ValueError("its formulas and weights don't match")
        return cls(config["method"], formulas, combiner, slopes, shares, config["data"], anchors)
