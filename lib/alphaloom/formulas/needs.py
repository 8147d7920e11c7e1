"""What a formula needs of the data."""

from collections.abc import Iterable

from alphaloom.errors import InputError
from alphaloom.formulas.fields import DERIVED_FIELDS, expanded
from alphaloom.formulas.levels import Levels
from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula
from alphaloom.market.panel import FIELD_POWERS, Panel
from alphaloom.market.units import UNIT_POWERS

_INPUTS = {
    "price": ("${0} / $close",),
    "shares": ("${0} * $close", "$volume / ${0}"),
    "money": ("${0}", "${0} / Mean($close * $volume,20)"),
    "ratio": ("${0}",),
}
_RAW_PRICES = "Give raw prices beside an adj_factor, adj_close or pre_close column, if need be with data.prices: raw"


def lacking(formula: Formula, panel: Panel) -> str:
    """What the formula needs and the panel lacks, such as "$vwap", "sectors" or "raw prices". Empty if it can run."""
    return _unmet_need(formula, panel)[0]


def require_fields(formulas: Iterable[Formula], panel: Panel) -> None:
    """Refuse a formula that needs what the panel lacks."""
    for formula in formulas:
        need, remedy = _unmet_need(formula, panel)
        if need:
            raise InputError(f"{formula} needs {need}, which the data lacks. {remedy}")


def usable_fields(panel: Panel) -> list[str]:
    """The panel's fields that formulas can read. Those that follow splits need quoted levels."""
    return [name for name in panel.fields if panel.has_levels or not _follows_splits(name, panel)]


def extra_inputs(panel: Panel) -> list[Formula]:
    """Formulas that make each usable extra field comparable across stocks, for a method to learn from."""
    names = [name for name in usable_fields(panel) if name not in FIELD_POWERS]
    return [parse(text.format(name)) for name in names for text in _INPUTS[panel.units.get(name, "ratio")]]


def _unmet_need(formula: Formula, panel: Panel) -> tuple[str, str]:
    """A need and its remedy."""
    formula = expanded(formula, panel.fields)
    if missing := formula.fields.difference(panel.fields, DERIVED_FIELDS):
        name = min(missing)
        known = ", ".join(f"${field}" for field in dict.fromkeys([*panel.fields, *DERIVED_FIELDS]))
        remedy = "Name other columns in data.fields, or give them in data.fundamentals."
        if name == "vwap":
            remedy = "A vwap needs a vwap column, or an amount on the prices' basis."
        return f"${name}", f"It has {known}. {remedy}"
    if missing := formula.groups - panel.groups.keys():
        level = min(missing)
        plural = "sectors" if level == "sector" else level.removesuffix("y") + "ies"
        return plural, f"Set data.sectors to a file with the columns symbol and {level}."
    if panel.has_levels:
        return "", ""
    if per_share := sorted(name for name in formula.fields if _follows_splits(name, panel)):
        if panel.rebased and panel.raw_prices:
            return "quoted levels", f"${per_share[0]} doesn't fit rebased prices: set data.levels to quoted."
        return "raw prices", f"${per_share[0]} has to follow splits, which adjusted prices hide. {_RAW_PRICES}."
    if not panel.keeps_own_levels and Levels(panel.units).matter_to(formula):
        return "raw prices", (
            "It depends on the level of a price or volume, and an adjusted level knows of later splits. "
            f"{_RAW_PRICES}. With data.levels set to rebased, a level is the return since the stock's first bar."
        )
    return "", ""


def _follows_splits(name: str, panel: Panel) -> bool:
    return bool(UNIT_POWERS[panel.units.get(name, "ratio")])
