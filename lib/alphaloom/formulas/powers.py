"""How an operator's result changes with its operands' scale.

If one stock's prices are multiplied by c and its volume divided by c, a value of power p is
multiplied by c**p. A rule gives the result's power from its operands', or None if it has none.
"""

from collections.abc import Callable

PowerRule = Callable[..., int | None]


def kept(*powers: int) -> int | None:
    """The result is in the unit that the operands share, as a sum or a mean is."""
    return powers[0] if len(set(powers)) == 1 else None


def doubled(power: int) -> int:
    """As a variance's."""
    return 2 * power


def added(left: int, right: int) -> int:
    """As a product's."""
    return left + right


def subtracted(left: int, right: int) -> int:
    """As a quotient's."""
    return left - right


def compared(left: int, right: int) -> int | None:
    """The result has no unit, if the operands share one."""
    return 0 if left == right else None


def chosen(condition: int, left: int, right: int) -> int | None:
    """The result is in the unit that both branches share."""
    return kept(left, right)


def first(power: int, *others: int) -> int:
    """The result is in the first operand's unit, as a residual is."""
    return power


def second(condition: int, power: int, other_condition: int) -> int:
    """The result is in the second operand's unit, and only the others' signs matter."""
    return power


def erased(*powers: int) -> int:
    """The result has no unit whatever the operands' are, as a correlation has none."""
    return 0


def unitless(*powers: int) -> int | None:
    """The operands must have no unit, as a logarithm's, and the result has none."""
    return None if any(powers) else 0
