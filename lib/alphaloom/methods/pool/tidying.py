"""Searches pad formulas with steps that change nothing, such as `Mul(x,2.0)` or `Less(x,30.0)`. Remove them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from alphaloom.formulas import Call, Constant, Formula, to_tokens
from alphaloom.methods.pool.space import AlphaSpace
from alphaloom.runtime.compiled import Floats

SAME_ALPHA = 0.9995


def tidy(formula: Formula, space: AlphaSpace) -> Formula:
    """The shortest form found whose z-scores on the training days are the formula's own, up to sign."""
    original = space.vector(formula)
    while True:
        shorter = sorted(_without_one_step(formula), key=lambda variant: len(to_tokens(variant)))
        for variant in shorter:
            stays_scale_free = variant.power == 0 or formula.power != 0
            if stays_scale_free and _same_alpha(space.vector(variant), original):
                formula = variant
                break
        else:
            return formula


def _same_alpha(one: Floats, other: Floats) -> bool:
    return bool(abs(one @ other) > SAME_ALPHA * np.sqrt((one @ one) * (other @ other)))


def cancels_out(formula: Formula) -> bool:
    """Whether some part of it, such as `Div(x,x)`, is a constant in disguise."""
    if not isinstance(formula, Call):
        return False
    same_twice = formula.operator.name in ("Sub", "Div", "Corr") and formula.operands[0] == formula.operands[1]
    return same_twice or any(map(cancels_out, formula.operands))


def _without_one_step(formula: Formula) -> Iterator[Formula]:
    if not isinstance(formula, Call):
        return
    for position, operand in enumerate(formula.operands):
        if not isinstance(operand, Constant):
            yield operand
        for variant in _without_one_step(operand):
            operands = (*formula.operands[:position], variant, *formula.operands[position + 1 :])
            yield replace(formula, operands=operands)
