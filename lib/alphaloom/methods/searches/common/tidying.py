"""Searches pad formulas with steps that change nothing, such as `Mul(x,2.0)` or `Div(x,Div(x,y))`. Remove them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from alphaloom.formulas import OPERATORS, Call, Constant, Formula, to_tokens
from alphaloom.formulas.levels import Levels
from alphaloom.types import Floats

SAME_ALPHA = 0.9995


def tidy(formula: Formula, vector_of: Callable[[Formula], Floats]) -> Formula:
    """The shortest form found whose z-scores, as `vector_of` gives them, are the formula's own, up to sign."""
    original = vector_of(formula)
    while True:
        for variant in sorted(dict.fromkeys(_variants(formula)), key=_length):
            is_simpler = _length(variant) < _length(formula) and _needs_no_more(variant, formula)
            if is_simpler and _same_alpha(vector_of(variant), original):
                formula = variant
                break
        else:
            return formula


def cancels_out(formula: Formula) -> bool:
    """Whether some part of it, such as `Div(x,x)`, is a constant in disguise."""
    if not isinstance(formula, Call):
        return False
    same_twice = formula.operator.constant_on_equal_operands and formula.operands[0] == formula.operands[1]
    return same_twice or any(map(cancels_out, formula.operands))


def _needs_no_more(variant: Formula, formula: Formula) -> bool:
    """Whether it stays as free of price levels as the formula is. Adjusted bars can't evaluate one that doesn't."""
    depends = Levels({}).matter_to
    return (variant.power == 0 or formula.power != 0) and (depends(formula) or not depends(variant))


def _length(formula: Formula) -> int:
    return len(to_tokens(formula))


def _same_alpha(one: Floats, other: Floats) -> bool:
    return bool(abs(one @ other) > SAME_ALPHA * np.sqrt((one @ one) * (other @ other)))


def _variants(formula: Formula) -> Iterator[Formula]:
    """Each has one step removed, or one chain of products regrouped. Whether it is the same alpha is for the data."""
    if not isinstance(formula, Call):
        return
    yield from _regrouped(formula)
    for position, operand in enumerate(formula.operands):
        if not isinstance(operand, Constant):
            yield operand
        for variant in _variants(operand):
            operands = (*formula.operands[:position], variant, *formula.operands[position + 1 :])
            yield replace(formula, operands=operands)


def _regrouped(formula: Call) -> Iterator[Formula]:
    """As one fraction, with common factors cancelled and no constants."""
    powers = _factors(formula)
    above, below = (
        [factor for factor in side.elements() if not isinstance(factor, Constant)] for side in (+powers, -powers)
    )
    if above and not below:
        yield _product(above)
    elif below:
        yield Call(OPERATORS["Div"], (_product(above or [Constant(1.0)]), _product(below)))


def _factors(formula: Formula) -> Counter[Formula]:
    if not (isinstance(formula, Call) and formula.operator.exponents):
        return Counter([formula])
    powers, right = map(_factors, formula.operands)
    (powers.update if formula.operator.exponents[1] > 0 else powers.subtract)(right)
    return powers


def _product(factors: Sequence[Formula]) -> Formula:
    return reduce(lambda left, right: Call(OPERATORS["Mul"], (left, right)), factors)
