"""Checks of an operator, run through the engine as any formula is."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from alphaloom.formulas import Call, Field, Operator, evaluate
from alphaloom.formulas.engine import SLAB_DAYS
from alphaloom.formulas.operators import operator_named
from alphaloom.formulas.probes import QUANTILE, find_fault
from alphaloom.market import Panel
from alphaloom.types import Flags, Floats

Twin = Callable[..., Any]
_WINDOW = 7


def check_operator(
    operator: Operator | str, twin: Twin | None = None, windows: Sequence[int] = (1, 2, 3, 4, 5, 20)
) -> None:
    """Raise an `AssertionError` unless the operator is sound.

    It must follow its declared unit, see no later day, need no more than its look-back, and give a
    stock with gaps the values of its own bars. `twin` is the same thing written plainly, which it
    must match at each of the `windows`, through ties, missing values and extreme scales. A twin takes
    one number, one window or one day's stocks for each operand, or for a lag the earlier value and today's.

        check_operator("Range", twin=lambda window: max(window) - min(window))
    """
    if isinstance(operator, str):
        operator = operator_named(operator)
    if fault := find_fault(operator):
        raise AssertionError(f"{operator.name}: {fault}")
    _check_no_look_ahead(operator)
    _check_lookback(operator)
    if operator.axis != "stocks":
        _check_gaps(operator)
    if twin is None:
        return
    for days in windows if operator.takes_days else [0]:
        check_twin(operator, twin, messy_operands(days, shape=(days + 25, 19)), days)  # a vector of stocks, and a part
    for seed, (scale, offset) in enumerate(product([1e-12, 1, 1e9], [0, 1e3])):
        days = windows[-1 - seed % len(windows)]
        check_twin(operator, twin, messy_operands(seed, scale, offset, shape=(days + 30, 3)), days)


def check_twin(operator: Operator, twin: Twin, operands: Floats, days: int) -> None:
    """Compare an operator with its twin on operands x days x stocks values."""
    expected = twin_values(operator, twin, operands[: operator.arity], days)
    # Where terms cancel to nothing, float64 leaves a residue that is tiny beside the other values.
    floor = 1e-9 * np.abs(np.nan_to_num(expected)).max() + 1e-37
    problem = f"{operator.name} differs from its twin" + (f" over {days} days" if operator.takes_days else "")
    np.testing.assert_allclose(values_of(operator, operands, days), expected, rtol=2e-6, atol=floor, err_msg=problem)


def twin_values(operator: Operator, twin: Twin, operands: Sequence[Floats] | Floats, days: int) -> Floats:
    """The twin's days x stocks values, each from its own float64 inputs."""
    grids = np.array(operands, np.float64)
    rows, stocks = operands[0].shape
    out = np.full((rows, stocks), np.nan)
    with np.errstate(all="ignore"):
        if operator.axis == "stocks":
            for day, known in enumerate(np.logical_and.reduce(np.isfinite(grids))):
                if known.any():
                    out[day, known] = twin(*grids[:, day, known])
        else:
            first = operator.lookback(days) if operator.takes_days else 0
            for day, stock in product(range(first, rows), range(stocks)):
                if operator.axis == "window":
                    inputs = grids[:, day - first : day + 1, stock]
                elif operator.axis == "lag":
                    inputs = grids[0, [day - first, day], stock]
                else:
                    inputs = grids[:, day, stock]
                if np.isfinite(inputs).all() or not operator.spreads_missing:
                    out[day, stock] = twin(*inputs)
        return np.where(np.isfinite(out.astype(np.float32)), out, np.nan)


def messy_operands(
    seed: int, scale: float = 1.0, offset: float = 0.0, missing: float = 0.02, shape: tuple[int, int] = (45, 3)
) -> Floats:
    """Three days x stocks operands with heavy tails, ties, a constant stretch and that share of missing values."""
    rng = np.random.default_rng(seed)
    values = offset + np.round(rng.standard_t(3, (3, *shape)), 1)
    values[:, 20:30, 0] = values[:, 20:21, 0]
    values[rng.random(values.shape) < missing] = np.nan
    return (values * scale).astype(np.float32)


def values_of(operator: Operator, operands: Floats, days: int = _WINDOW, traded: Flags | None = None) -> Floats:
    """The engine's values of the operator, on a market where every stock is a member."""
    rows, stocks = operands.shape[1:]
    traded = np.ones((rows, stocks), bool) if traded is None else traded
    fields = {name: np.where(traded, values, np.float32(np.nan)) for name, values in zip("xyz", operands, strict=True)}
    fields["close"] = np.where(traded, np.float32(1), np.float32(np.nan))
    dates = np.datetime64("2020-01-01") + np.arange(rows)
    panel = Panel(dates, tuple(map(str, range(stocks))), fields, np.ones_like(traded), synthetic=True)
    arguments = tuple(map(Field, "xyz"[: operator.arity]))
    return evaluate(Call(operator, arguments, days if operator.takes_days else 0, QUANTILE), panel)


def _check_no_look_ahead(operator: Operator) -> None:
    operands = messy_operands(1, shape=(SLAB_DAYS + 44, 5))
    whole = values_of(operator, operands)
    if np.isinf(whole).any():
        raise AssertionError(f"{operator.name} gives infinite values, which should be missing")
    for stop in (3, 40, SLAB_DAYS + 1):
        problem = f"later days change {operator.name}'s earlier values"
        np.testing.assert_array_equal(values_of(operator, operands[:, :stop]), whole[:stop], problem)


def _check_lookback(operator: Operator) -> None:
    operands = messy_operands(2, offset=1e3, missing=0, shape=(SLAB_DAYS + 44, 5))
    needed = operator.lookback(_WINDOW) + 1 if operator.takes_days else 1
    problem = f"{operator.name} depends on bars before its look-back"
    last = values_of(operator, operands[:, -needed:])[-1]
    np.testing.assert_allclose(last, values_of(operator, operands)[-1], rtol=2e-7, err_msg=problem)


def _check_gaps(operator: Operator) -> None:
    operands = messy_operands(3, shape=(SLAB_DAYS + 44, 3))
    traded = np.random.default_rng(3).random(operands.shape[1:]) > 0.1
    expected = np.full(traded.shape, np.nan, np.float32)
    for stock, bars in enumerate(traded.T):
        expected[bars, stock] = values_of(operator, operands[:, bars, stock, None])[:, 0]
    problem = f"{operator.name} doesn't skip the days on which a stock didn't trade"
    np.testing.assert_allclose(values_of(operator, operands, traded=traded), expected, 2e-6, 1e-9, err_msg=problem)
