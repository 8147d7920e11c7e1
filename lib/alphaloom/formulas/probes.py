"""The quick trial that an operator must pass, for faults that would give wrong values with no error."""

from collections.abc import Sequence

import numpy as np

from alphaloom.formulas.operators import Operator
from alphaloom.types import Floats

QUANTILE = 0.8  # for an operator that takes one
_WINDOW = 10
_SHAPE = (24, 8)
# Each stock's factor. Powers of two scale without rounding.
_FACTORS = np.float32(2) ** np.array([-20, -9, -3, 0, 1, 4, 11, 20], np.float32)


def find_fault(operator: Operator) -> str:
    """What is wrong with the operator; empty if nothing was found."""
    rng = np.random.default_rng(0)
    signed = rng.standard_t(3, (operator.arity, *_SHAPE)).astype(np.float32)
    samples = [signed, np.abs(signed), np.abs(signed) + 1, np.tanh(signed)]  # some functions have a narrow domain
    if operator.takes_group:
        for operands in samples:
            operands[-1] = rng.integers(2, size=_SHAPE)
    if all(np.isnan(_values(operator, operands)).all() for operands in samples):
        return "it gave no finite value"
    for operands in samples:
        if fault := _mixing(operator, operands) or _wrong_unit(operator, operands):
            return fault
    return ""


def _mixing(operator: Operator, operands: Floats) -> str:
    whole = _values(operator, operands)
    if not np.array_equal(_values(operator, operands), whole, equal_nan=True):
        return "it gives other values each time"
    if operator.axis == "stocks":
        if not _agree(_values(operator, operands[..., ::-1])[:, ::-1], whole):
            return "its values depend on the order of the stocks"
        return ""
    needed = _SHAPE[0] - len(whole) + 1
    for day, stock in ((0, 0), (5, 3), (9, 1), (len(whole) - 1, _SHAPE[1] - 1)):
        alone = _values(operator, operands[:, day : day + needed, stock : stock + 1])
        if not _agree(alone, whole[day, stock]):
            return f"a value depends on more than its own {operator.axis}, so it could see other stocks or later days"
    return ""


def _wrong_unit(operator: Operator, operands: Floats) -> str:
    whole = _values(operator, operands)
    for operand_powers in np.ndindex((2,) * operator.arity):
        power = operator.power(*operand_powers)
        if power is None:
            continue
        scaled = [values * _FACTORS**own for values, own in zip(operands, operand_powers, strict=True)]
        if not _agree(_values(operator, scaled) / _FACTORS**power, whole):
            return "its values don't follow its operands' scale as its unit says"
    return ""


def _values(operator: Operator, operands: Sequence[Floats] | Floats) -> Floats:
    days = _WINDOW if operator.takes_days else 0
    rows, stocks = operands[0].shape
    out = np.empty((rows - operator.lookback(days), stocks), np.float32)
    with np.errstate(all="ignore"):
        contiguous = [np.ascontiguousarray(values) for values in operands]
        operator.compute(contiguous, out, days, QUANTILE, np.ones(out.shape, bool))
    return out


def _agree(values: Floats, expected: Floats) -> bool:
    return np.allclose(values, expected, rtol=1e-4, atol=1e-5, equal_nan=True)
