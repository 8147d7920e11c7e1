"""The published formulas as printed, and corrections of those in Alpha191 that have no meaning as printed."""

from functools import cache
from importlib.resources import files

from alphaloom.formulas.published.pasting import entries

# For each number, the printed words and what they are read as. docs/libraries.md gives the reasons.
ERRATA = {
    10: ("^2),5))", "^2,5)))"),
    23: ("STD(CLOSE:20),0)", "STD(CLOSE,20):0)"),
    36: ("RANK(VWAP)),6),2)", "RANK(VWAP),6),2))"),
    52: ("-L)", "-LOW)"),
    54: ("ABS(CLOSE-OPEN))", "ABS(CLOSE-OPEN),10)"),
    127: ("^2))", "^2,12))"),
    165: ("48)))", "48),48),48)"),
    166: ("(20-2)(SUM((CLOSE", "(20-2)*(SUM(MEAN(CLOSE"),
    180: ("7)):(-1*VOLUME)))", "7))):(-1*VOLUME))"),
    181: ("^3)", "^3,20)"),
    183: ("24)))", "24),24),24)"),
}


@cache
def printed(library: str) -> dict[int, str]:
    """The text of each formula of `alpha101` or `alpha191`, by its number."""
    text = files(__package__).joinpath(f"{library}.txt").read_text("utf-8")
    return {int(entry.label.removeprefix("Alpha")): entry.text for entry in entries(text, r"Alpha\d+:", False)}


def corrected(text: str) -> str:
    """The text, or if it is one of Alpha191's, that formula without its misprint.

    Spaces don't count in the match, since the report's table breaks its lines within words.
    """
    return _corrections().get(_squeezed(text), text)


@cache
def _corrections() -> dict[str, str]:
    corrections = {}
    for number, text in printed("alpha191").items():
        corrections[_squeezed(text)] = _squeezed(text).replace(*ERRATA[number]) if number in ERRATA else text
    return corrections


def _squeezed(text: str) -> str:
    return "".join(text.split()).upper().rstrip(";")
