"""What the models share that are made of formulas."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from alphaloom.evaluation import Signal
from alphaloom.formulas import Field, Formula, parse
from alphaloom.formulas.alpha158 import WINDOWS
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Dataset, Panel
from alphaloom.market.levels import Anchors
from alphaloom.market.panel import FIELD_POWERS

# Alpha158 adds 1 to the volume, lest it be 0, which here it never is. That makes a difference of about 1 / volume.
# Without it, a change of level only shifts the logarithm, which a correlation ignores.
_WITHOUT_THE_ONE = {
    parse(f"Corr($close,Log($volume + 1),{days})"): parse(f"Corr($close,Log($volume),{days})") for days in WINDOWS
}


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
        bound = level_bound(self.formulas)
        return self.anchors.restore(panel, days, str(bound[0])) if self.anchors and bound else panel

    def as_json(self, **own: Any) -> dict[str, Any]:
        return {"exprs": list(map(str, self.formulas)), **own, "anchors": self.anchors and asdict(self.anchors)}


def from_json(content: Mapping[str, Any]) -> tuple[tuple[Formula, ...], Anchors | None]:
    return tuple(map(parse, content["exprs"])), Anchors.from_json(content["anchors"])


def anchors_for(formulas: Sequence[Formula], anchors: Anchors | None) -> Anchors | None:
    return anchors if level_bound(formulas) else None


def level_bound(formulas: Sequence[Formula]) -> list[Formula]:
    """Those whose values depend on a stock's price level, and so on where its bars start."""
    exempt = {*_WITHOUT_THE_ONE, *_WITHOUT_THE_ONE.values()}
    return [formula for formula in formulas if formula.power != 0 and formula not in exempt]


def inputs_of(texts: Iterable[str], panel: Panel) -> list[Formula]:
    """The formulas that a method learns from, given as text or by a library's name."""
    return [_WITHOUT_THE_ONE.get(formula, formula) for formula in formulas_of(texts, panel)]


def extra_fields(panel: Panel) -> list[Formula]:
    """A formula for each column of `data.fields`."""
    return [Field(name) for name in panel.fields if name not in FIELD_POWERS]
