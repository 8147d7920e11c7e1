"""What the models share that are made of formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from alphaloom.evaluation import Signal
from alphaloom.formulas import Formula, parse
from alphaloom.market import Dataset, Panel
from alphaloom.market.levels import Anchors


class FormulaModel:
    """`anchors` are kept only when a formula depends on price levels."""

    formulas: tuple[Formula, ...]
    anchors: Anchors | None

    @property
    def lookback(self) -> int:
        return max(formula.lookback for formula in self.formulas)

    def own_figures(self, dataset: Dataset, window: str, signal: Signal) -> dict[str, float]:
        return {}

    def on_its_levels(self, panel: Panel, days: slice) -> Panel:
        return self.anchors.restore(panel, days) if self.anchors else panel

    def as_json(self, **own: Any) -> dict[str, Any]:
        return {"exprs": list(map(str, self.formulas)), **own, "anchors": self.anchors and asdict(self.anchors)}


def from_json(content: Mapping[str, Any]) -> tuple[tuple[Formula, ...], Anchors | None]:
    return tuple(map(parse, content["exprs"])), Anchors.from_json(content["anchors"])


def anchors_for(formulas: Sequence[Formula], anchors: Anchors | None) -> Anchors | None:
    return anchors if any(formula.power != 0 for formula in formulas) else None
