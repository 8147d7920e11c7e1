"""Formulas as people read them, with signs between their operands."""

from alphaloom.formulas.syntax import COMPARISONS, INFIX
from alphaloom.formulas.tree import Call, Constant, Formula

_SIGNS = {name: (sign, tightness) for sign, (name, tightness) in INFIX.items()}
_TIGHTEST_SIGN = max(tightness for _, tightness in INFIX.values())
_NEGATION, _POWER, _ATOM = range(_TIGHTEST_SIGN + 1, _TIGHTEST_SIGN + 4)


def infix(formula: Formula) -> str:
    """The formula for people, such as `$close / Mean($close, 20) - 1`. `parse` reads it back to the same tree.

    Models store `str(formula)` instead.
    """
    return _printed(formula)[0]


def _printed(formula: Formula) -> tuple[str, int]:
    """The text, and how tightly its loosest sign binds."""
    if isinstance(formula, Constant):
        text = str(formula).removesuffix(".0")
        return text, _NEGATION if text.startswith("-") else _ATOM
    if not isinstance(formula, Call):
        return str(formula), _ATOM
    name, operands = formula.operator.name, formula.operands
    if _is_negation(formula) and not _is_negation(operands[0]):
        return f"-{_operand(operands[0], _NEGATION)}", _NEGATION
    if name == "Pow":
        return f"{_operand(operands[0], _ATOM)} ^ {_operand(operands[1], _NEGATION)}", _POWER
    if name in _SIGNS:
        sign, tightness = _SIGNS[name]
        left = _operand(operands[0], tightness + 1 if sign in COMPARISONS else tightness)
        return f"{left} {sign} {_operand(operands[1], tightness + 1)}", tightness
    arguments = [*map(infix, operands), *(text.removesuffix("d") for text in formula.parameters)]
    return f"{name}({', '.join(arguments)})", _ATOM


def _operand(formula: Formula, least_tightness: int) -> str:
    text, tightness = _printed(formula)
    return text if tightness >= least_tightness else f"({text})"


def _is_negation(formula: Formula) -> bool:
    """Whether it is what the parser makes of a leading minus."""
    if not isinstance(formula, Call) or formula.operator.name != "Mul":
        return False
    return formula.operands[1] == Constant(-1.0) and not isinstance(formula.operands[0], Constant)
