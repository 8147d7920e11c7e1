"""What the models share that are made of formulas."""

from collections.abc import Iterable, Sequence

from alphaloom.formulas import Field, Formula, parse
from alphaloom.formulas.alpha158 import WINDOWS
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Panel
from alphaloom.market.levels import Anchors
from alphaloom.market.panel import FIELD_POWERS
from alphaloom.methods.model import Model
from alphaloom.methods.storage import SavedModel

# Alpha158 adds 1 to the volume, lest it be 0, which here it never is. That makes a difference of about 1 / volume.
# Without it, a change of level only shifts the logarithm, which a correlation ignores.
_WITHOUT_THE_ONE = {
    parse(f"Corr($close,Log($volume + 1),{days})"): parse(f"Corr($close,Log($volume),{days})") for days in WINDOWS
}


class FormulaModel(Model):
    """A model that is made of formulas. It keeps `anchors` only if one of them depends on price levels."""

    formulas: tuple[Formula, ...]
    anchors: Anchors | None

    @property
    def lookback(self) -> int:
        return max(formula.lookback for formula in self.formulas)

    def on_its_levels(self, panel: Panel, days: slice) -> Panel:
        """The panel with the price levels that the model was fitted on, for the stocks of those `days`."""
        bound = level_bound(self.formulas)
        return self.anchors.restore(panel, days, str(bound[0])) if self.anchors and bound else panel

    def config(self) -> dict[str, object]:
        return {"exprs": list(map(str, self.formulas)), "anchors": self.anchors}


def saved_formulas(saved: SavedModel) -> tuple[Formula, ...]:
    """The formulas of a saved `FormulaModel`."""
    return tuple(map(parse, saved.value("exprs", list[str])))


def saved_anchors(saved: SavedModel) -> Anchors | None:
    """The anchors of a saved `FormulaModel`."""
    return Anchors.from_json(saved.value("anchors", dict)) if saved.config["anchors"] else None


def anchors_for(formulas: Sequence[Formula], anchors: Anchors | None) -> Anchors | None:
    """The anchors, if a model of these formulas needs them."""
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
