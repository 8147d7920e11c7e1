"""A formula is an immutable tree. Its text, look-back and power follow from its shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from alphaloom.formulas.operators import Operator
from alphaloom.market.panel import FIELD_POWERS

_GUARD = 1e-12


@dataclass(frozen=True)
class Field:
    name: str

    lookback = 0
    depth = 0

    def __str__(self) -> str:
        return f"${self.name}"

    @property
    def fields(self) -> frozenset[str]:
        return frozenset([self.name])

    @property
    def power(self) -> int:
        return FIELD_POWERS.get(self.name, 0)


@dataclass(frozen=True)
class Constant:
    value: float

    lookback = 0
    depth = 0
    power = 0
    fields = frozenset[str]()

    def __str__(self) -> str:
        return repr(float(self.value))


@dataclass(frozen=True)
class Call:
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
        window = [f"{self.days}d"] if self.operator.takes_days else []
        window += [repr(self.level)] * self.operator.takes_level
        return f"{self.operator.name}({','.join([*map(str, self.operands), *window])})"

    @cached_property
    def lookback(self) -> int:
        """How many days before today the value depends on."""
        return self.operator.lookback(self.days) + max(operand.lookback for operand in self.operands)

    @cached_property
    def depth(self) -> int:
        return 1 + max(operand.depth for operand in self.operands)

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset[str]().union(*(operand.fields for operand in self.operands))

    @cached_property
    def power(self) -> int | None:
        """0 if the value ignores each stock's price level; see `operators.PowerRule`."""
        powers = [operand.power for operand in self.operands]
        # Zero, or a guard against dividing by it, is the same on any scale.
        zeros = [isinstance(operand, Constant) and abs(operand.value) <= _GUARD for operand in self.operands]
        if any(zeros) and not all(zeros):
            other = [power for power, zero in zip(powers, zeros, strict=True) if not zero][-1]
            adapts = self.operator.name not in ("Mul", "Div")
            powers = [other if zero and adapts else power for power, zero in zip(powers, zeros, strict=True)]
        return None if None in powers else self.operator.power(*powers)


Formula = Field | Constant | Call


def subformulas(formula: Formula) -> Iterator[Formula]:
    """Itself first, then each operand's in turn."""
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
