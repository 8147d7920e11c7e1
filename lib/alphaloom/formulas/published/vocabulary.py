"""What a published dialect's words mean, and the translations that both dialects use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from alphaloom.formulas.dialects import call
from alphaloom.formulas.tree import Formula

Function = Callable[..., Any]


class Untranslatable(Exception):
    """Why a call, with the arguments that it was given, has no equal here."""


@dataclass(frozen=True)
class Vocabulary:
    """A dialect's words, in lower case.

    Each of its `functions` takes the dialect's own arguments, and gives a formula. A parameter's name says what it
    takes (see `arguments`). `variable` gives the formula of a bare name. `helpers` are functions whose results only
    a regression takes. `refusals` say why a name has no equal. `over_days` names the function that `min` or `max`
    stands for when its second argument is a number of days, and beside any of the `later_names` that reading is in
    doubt. `prepare` mends the text before it is read, and `finish` the tree afterwards.
    """

    name: str
    label: str  # the pattern of a formula's number, as the paper prints it
    signs: Mapping[str, str]
    variable: Callable[[str], Formula]
    functions: Mapping[str, Function]
    helpers: Mapping[str, Function]
    refusals: Mapping[str, str]
    over_days: Mapping[str, str]
    later_names: frozenset[str] = field(default_factory=frozenset)
    prepare: Callable[[str], str] = lambda text: text
    finish: Callable[[Formula], Formula] = lambda formula: formula

    @property
    def has_assignments(self) -> bool:
        """Whether `=` names a value or an argument, and isn't a comparison."""
        return "=" not in self.signs


@dataclass(frozen=True)
class DayCount:
    """1, 2, 3 and so on, as the regressor of a trend. It may give the window too."""

    days: int | None = None


@dataclass(frozen=True)
class Filtered:
    """A series on just the days when a condition holds."""

    values: Formula
    condition: Formula


def of_one(operator: str) -> Function:
    return lambda x: call(operator, x)


def of_two(operator: str) -> Function:
    return lambda x, y: call(operator, x, y)


def over_window(operator: str) -> Function:
    return lambda x, d: call(operator, x, days=d)


def of_two_over_window(operator: str) -> Function:
    return lambda x, y, d: call(operator, x, y, days=d)


def over_lag(operator: str) -> Function:
    return lambda x, lag: call(operator, x, days=lag)


def days_since(position_operator: str) -> Function:
    """How many days ago a window's extreme was: 0 if it is today's."""
    return lambda x, d: call("Sub", d, call(position_operator, x, days=d))
