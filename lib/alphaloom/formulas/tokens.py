"""Formulas in reverse Polish notation: `Mean($close,20d)` is `$close 20d Mean`."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from alphaloom.errors import InputError
from alphaloom.formulas.operators import Operator
from alphaloom.formulas.tree import Call, Formula


@dataclass(frozen=True)
class Days:
    """The token for a window or lag, which comes just before its operator."""

    count: int
    level: float = 0.0  # a quantile's

    def __str__(self) -> str:
        return f"{self.count}d"


Token = Formula | Days | Operator  # a formula is a field, a constant, or a call that is taken whole


def to_tokens(formula: Formula, whole: Container[Formula] = ()) -> list[Token]:
    """A formula's tokens, operands first. A subformula that is among the `whole` ones is a single token."""
    if not isinstance(formula, Call) or formula in whole:
        return [formula]
    tokens = [token for operand in formula.operands for token in to_tokens(operand, whole)]
    window: list[Token] = [Days(formula.days, formula.level)] if formula.operator.takes_days else []
    return [*tokens, *window, formula.operator]


def from_tokens(tokens: Iterable[Token]) -> Formula:
    """The formula that the tokens spell, or an error if they spell none."""
    stack: list[Formula] = []
    window: Days | None = None
    for token in tokens:
        if (window is not None) != (isinstance(token, Operator) and token.takes_days):
            raise InputError("a window must come directly before each rolling operator, and nowhere else")
        if isinstance(token, Operator):
            if len(stack) < token.arity:
                raise InputError(f"{token.usage} lacks an operand")
            operands = tuple(stack[-token.arity :])
            stack[-token.arity :] = [
                Call(token, operands, window.count, window.level) if window else Call(token, operands)
            ]
            window = None
        elif isinstance(token, Days):
            window = token
        else:
            stack.append(token)
    if len(stack) != 1 or window is not None:
        raise InputError("the tokens don't make exactly one formula")
    return stack[0]
