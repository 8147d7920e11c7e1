"""A call's arguments as its translation takes them. A parameter's name says what it takes.

| name | takes |
| --- | --- |
| `d`, `lookback` | a window, which is floored, as Alpha101 says |
| `lag` | the same, but it may be 0 |
| `x`, `y`, `z`, `more`, `condition`, `weight` | a formula |
| `response`, `regressor` | a formula, or a helper's result |
| `group` | a level of the sectors, `market`, or a formula whose equal values make a group |
| `driver`, `ignore`, `range`, `buckets` | text, which is put in lower case |
| any other | a number |
"""

import inspect
import math
from collections.abc import Mapping, Sequence
from typing import Any

from alphaloom.errors import InputError
from alphaloom.formulas.published.vocabulary import DayCount, Filtered, Function
from alphaloom.formulas.syntax import MAX_LOOKBACK
from alphaloom.formulas.tree import Constant, Field, Formula, Group
from alphaloom.market.panel import GROUP_LEVELS

Argument = Formula | DayCount | Filtered | str


def apply(name: str, function: Function, positional: Sequence[Argument], keywords: Mapping[str, Argument]) -> Any:
    """The function's result for these arguments, or an `InputError` that says which doesn't fit."""
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*positional, **keywords)
    except TypeError as error:
        raise InputError(f"{error}, as in {name}({', '.join(signature.parameters)})") from None
    for parameter, given in bound.arguments.items():
        if isinstance(given, tuple):
            bound.arguments[parameter] = [_converted(name, parameter, argument) for argument in given]
        else:
            bound.arguments[parameter] = _converted(name, parameter, given)
    return function(*bound.args, **bound.kwargs)


def _converted(function: str, parameter: str, argument: Argument) -> object:
    if parameter in ("driver", "ignore", "range", "buckets"):
        return argument.name if isinstance(argument, Field) else str(argument).lower()
    if isinstance(argument, str):
        raise InputError(f"{function}'s {parameter} can't be text in quotes")
    if parameter in ("response", "regressor"):
        return argument
    if isinstance(argument, DayCount | Filtered):
        raise InputError(f"a count of days or a filter can only go into a regression, not into {function}")
    if parameter in ("x", "y", "z", "more", "condition", "weight"):
        return argument
    if parameter == "group":
        return _group(argument)
    if not isinstance(argument, Constant):
        raise InputError(f"{function}'s {parameter} should be a number")
    return _days(argument.value, parameter) if parameter in ("d", "lookback", "lag") else argument.value


def _group(formula: Formula) -> Formula:
    if formula == Field("market"):
        return Constant(1.0)
    return Group(formula.name) if isinstance(formula, Field) and formula.name in GROUP_LEVELS else formula


def _days(number: float, parameter: str) -> int:
    if number < 0:
        raise InputError("a negative number of days would look ahead into the future")
    if number < 1 and parameter != "lag":
        raise InputError("a window holds at least 1 day")
    if number > MAX_LOOKBACK + 1:
        raise InputError(f"it looks back {number:,.0f} days, and the limit is {MAX_LOOKBACK:,}")
    return math.floor(number)
