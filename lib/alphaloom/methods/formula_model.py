"""What the models share that are made of formulas."""

from collections.abc import Mapping, Sequence

from alphaloom.formulas import Formula, parse
from alphaloom.formulas.levels import Levels
from alphaloom.market import Panel
from alphaloom.market.levels import Anchors
from alphaloom.methods.model import Model
from alphaloom.methods.storage import SavedModel


class FormulaModel(Model):
    """A model that is made of formulas. It keeps `anchors` only if one of them depends on rebased price levels."""

    formulas: tuple[Formula, ...]
    anchors: Anchors | None

    @property
    def lookback(self) -> int:
        return max(formula.lookback for formula in self.formulas)

    def on_its_levels(self, panel: Panel, days: slice) -> Panel:
        """The panel with the price levels that the model was fitted on, for the stocks of those `days`."""
        learnt = self.provenance
        bound = level_bound(self.formulas, learnt.units)
        if bound and self.anchors:
            return self.anchors.restore(panel.on_levels(rebased=True), days, str(bound[0]))
        return panel.on_levels(rebased=learnt.rebased) if bound and learnt.rebased is not None else panel

    @property
    def fields(self) -> frozenset[str]:
        return frozenset[str]().union(*(formula.fields for formula in self.formulas))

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


def level_bound(formulas: Sequence[Formula], units: Mapping[str, str] | None = None) -> list[Formula]:
    """Those whose values depend on the level of a stock's price or share count."""
    return list(filter(Levels(units or {}).matter_to, formulas))
