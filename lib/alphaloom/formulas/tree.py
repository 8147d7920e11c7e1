"""A formula is an immutable tree. Its text, look-back and power follow from its shape."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from alphaloom.formulas.operators import Operator
from alphaloom.market.panel import FIELD_POWERS

_GUARD = 1e-12
_SINCE_LAST_BAR = ("returns", "market_returns")


@dataclass(frozen=True)
class Field:
    """A column of the bars, such as `$close`."""

    name: str

    depth = 0

    def __str__(self) -> str:
        return f"${self.name}"

    @property
    def lookback(self) -> int:
        return 1 if self.name in _SINCE_LAST_BAR else 0

    @property
    def fields(self) -> frozenset[str]:
        return frozenset([self.name])

    @property
    def groups(self) -> frozenset[str]:
        return frozenset()

    @property
    def power(self) -> int:
        return FIELD_POWERS.get(self.name, 0)


@dataclass(frozen=True)
class Group(Field):
    """Each stock's group on each day, at one of the `GROUP_LEVELS`. Only a group operator takes it."""

    def __str__(self) -> str:
        return self.name

    @property
    def fields(self) -> frozenset[str]:
        return frozenset()

    @property
    def groups(self) -> frozenset[str]:
        return frozenset([self.name])


@dataclass(frozen=True)
class Constant:
    """A number, the same for every stock and day."""

    value: float

    lookback = 0
    depth = 0
    power = 0
    fields = frozenset[str]()
    groups = frozenset[str]()

    def __str__(self) -> str:
        return repr(float(self.value))


@dataclass(frozen=True)
class Call:
    """An operator applied to formulas, with its window or lag in `days` and any quantile in `level`."""

    operator: Operator
    operands: tuple[Formula, ...]
    days: int = 0
    level: float = 0.0

    def __str__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)

    @cached_property
    def text(self) -> str:
        """Its one spelling, which `parse` reads back."""
        return f"{self.operator.name}({','.join([*map(str, self.operands), *self.parameters])})"

    @property
    def parameters(self) -> list[str]:
        """The texts that follow its operands: any window, then any level."""
        texts = [f"{self.days}d"] if self.operator.takes_days else []
        return [*texts, repr(self.level)] if self.operator.takes_level else texts

    @cached_property
    def lookback(self) -> int:
        """How many of a stock's bars before today's the value depends on."""
        return self.operator.lookback(self.days) + max(operand.lookback for operand in self.operands)

    @cached_property
    def depth(self) -> int:
        """The most calls on a path from it to a leaf."""
        return 1 + max(operand.depth for operand in self.operands)

    @cached_property
    def fields(self) -> frozenset[str]:
        """The names of the fields that it reads."""
        return frozenset[str]().union(*(operand.fields for operand in self.operands))

    @cached_property
    def groups(self) -> frozenset[str]:
        """The levels of groups that it reads."""
        return frozenset[str]().union(*(operand.groups for operand in self.operands))

    @cached_property
    def power(self) -> float | None:
        """0 if the value ignores each stock's price level, where every extra field is a ratio; see `powers`."""
        return call_power(self, [operand.power for operand in self.operands])


Formula = Field | Constant | Call


def call_power(call: Call, powers: Sequence[float | None]) -> float | None:
    """The call's power if its operands have those."""
    # Zero, or a guard against dividing by it, is the same on any scale.
    zeros = [isinstance(operand, Constant) and abs(operand.value) <= _GUARD for operand in call.operands]
    if any(zeros) and not all(zeros) and not call.operator.exponents:
        other = [power for power, zero in zip(powers, zeros, strict=True) if not zero][-1]
        powers = [other if zero else power for power, zero in zip(powers, zeros, strict=True)]
    return None if None in powers else call.operator.power(*powers)


def subformulas(formula: Formula) -> Iterator[Formula]:
    """Every node of the tree: itself first, then each operand's in turn."""
    yield formula
    for operand in formula.operands if isinstance(formula, Call) else ():
        yield from subformulas(operand)


def canonical(formula: Formula) -> Formula:
    """One spelling for formulas that differ only in the order of operands that commute."""
    if not isinstance(formula, Call):
        return formula
    operands = [canonical(operand) for operand in formula.operands]
    if formula.operator.commutes:
        operands.sort(key=lambda operand: (isinstance(operand, Constant), str(operand)))
    return Call(formula.operator, tuple(operands), formula.days, formula.level)
