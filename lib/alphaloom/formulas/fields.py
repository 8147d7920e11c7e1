"""The fields that formulas read: those that a panel holds, and those that are derived from them."""

from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np

from alphaloom.compute.compiled import kernel
from alphaloom.formulas.levels import PRICE_BASIS, SHARE_BASIS
from alphaloom.formulas.operators import OPERATORS
from alphaloom.formulas.tree import Call, Constant, Field, Formula, Group
from alphaloom.market.panel import Panel
from alphaloom.market.units import SPLITS, as_quoted
from alphaloom.types import Floats

MARKET_FIELDS = ("market_returns", "market_intraday")
DERIVED_FIELDS = ("returns", "amount", *MARKET_FIELDS)  # which all data has

Gather = Callable[[np.ndarray, float], np.ndarray]  # some of a grid's cells, with a value for days before it starts
_CLOSE = Field("close")
_ROUNDING = 3e-7  # of a price that went through float32 four times


def expanded(formula: Formula, held: Container[str]) -> Formula:
    """The formula with `$returns`, `$amount` and `$cap` written out, unless the data holds a field of that name."""
    if isinstance(formula, Call):
        if all(name in held for name in formula.fields):
            return formula
        return replace(formula, operands=tuple(expanded(operand, held) for operand in formula.operands))
    if formula == Field("returns") and "returns" not in held:
        growth = Call(OPERATORS["Div"], (_CLOSE, Call(OPERATORS["Ref"], (_CLOSE,), 1)))
        return Call(OPERATORS["Sub"], (growth, Constant(1.0)))
    if formula == Field("amount") and "amount" not in held:
        return Call(OPERATORS["Mul"], (Field("vwap") if "vwap" in held else _CLOSE, Field("volume")))
    if formula == Field("cap") and "cap" not in held and "shares" in held:
        return Call(OPERATORS["Mul"], (_CLOSE, Field("shares")))
    return formula


def read_field(field: Field, panel: Panel, gather: Gather) -> Floats:
    """Some cells of a leaf of a restated formula."""

    def cells(grid: Floats) -> Floats:
        return gather(grid, np.nan)

    name = field.name
    if isinstance(field, Group):
        codes = gather(panel.groups[name], -1)
        return np.where(codes < 0, np.float32(np.nan), codes.astype(np.float32))
    if name in panel.fields:
        return cells(panel.fields[name])
    if name in MARKET_FIELDS:
        return cells(panel.market_returns if name == "market_returns" else panel.market_intraday)
    if name in panel.quotes:
        return cells(panel.quotes[name])
    if field == SHARE_BASIS:
        return 1 / cells(panel.quotes[SPLITS])
    if field == PRICE_BASIS:
        return cells(panel.quotes["close"]) / cells(panel.fields["close"])
    name = name.removeprefix(as_quoted(""))
    adjusted = cells(panel.fields[name])
    if name in panel.quotes:
        return np.where(np.isnan(adjusted), adjusted, cells(panel.quotes[name]))
    return _quoted_prices(adjusted, cells(panel.fields["close"]), cells(panel.quotes["close"]), name != "vwap")


@kernel
def _quoted_prices(prices: Floats, close: Floats, quoted_close: Floats, has_ticks: bool) -> Floats:
    """A bar's other prices as they were quoted. Each goes back on its tick, so that equal prices tie."""
    out = np.empty_like(prices)
    for t in range(len(out)):
        for s in range(out.shape[1]):
            price = np.float64(prices[t, s]) / close[t, s] * quoted_close[t, s]
            ticks = 100.0 if price > 100 else 10_000.0
            on_tick = np.rint(price * ticks) / ticks
            is_near = has_ticks & (prices[t, s] != close[t, s]) & (abs(on_tick - price) < _ROUNDING * price)
            out[t, s] = on_tick if is_near else price
    return out
