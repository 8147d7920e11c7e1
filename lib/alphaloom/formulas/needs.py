"""What a formula needs of the data."""

from collections.abc import Iterable

from alphaloom.errors import InputError
from alphaloom.formulas.tree import Formula
from alphaloom.market.panel import Panel


def lacking(formula: Formula, panel: Panel) -> str:
    """What the formula needs and the panel lacks, such as "$vwap" or "sectors". Empty if it can run."""
    return _unmet_need(formula, panel)[0]


def require_fields(formulas: Iterable[Formula], panel: Panel) -> None:
    """Refuse a formula that needs what the panel lacks."""
    for formula in formulas:
        need, remedy = _unmet_need(formula, panel)
        if need:
            raise InputError(f"{formula} needs {need}, which the data lacks. {remedy}")


def _unmet_need(formula: Formula, panel: Panel) -> tuple[str, str]:
    """A need and its remedy."""
    if missing := formula.fields - panel.fields.keys():
        name = min(missing)
        known = ", ".join(f"${field}" for field in panel.fields)
        remedy = "Name other columns in data.fields."
        if name == "vwap":
            remedy = "A vwap needs a vwap column, or an amount on the prices' basis."
        return f"${name}", f"It has {known}. {remedy}"
    if missing := formula.groups - panel.groups.keys():
        level = min(missing)
        plural = "sectors" if level == "sector" else level.removesuffix("y") + "ies"
        return plural, f"Set data.sectors to a file with the columns symbol and {level}."
    return "", ""
