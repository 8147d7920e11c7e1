"""From a vendor's columns to raw prices with one factor, rebased so that no later split shows in it."""

import numpy as np
import pandas as pd

from alphaloom.market.symbols import symbol_key
from alphaloom.runtime.compiled import Flags, Floats, Integers
from alphaloom.sources.columns import LIMITS, PRICES

VWAP_SLACK = 0.01  # amounts are rounded, and can include after-hours trades
_AGREEING_SHARE = 0.98
# amount / volume / price: what it is when the file's units are (shares a unit of volume, currency a unit of amount)
_UNITS = {
    1.0: (1, 1),
    100.0: (100, 1),
    1e-3: (1, 1000),
    0.1: (100, 1000),
    1e-4: (1, 10_000),
    0.01: (100, 10_000),
}


def adjust(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Bars sorted by symbol and date, with a `factor` and perhaps a `vwap`, and notes on what was inferred."""
    table = by_symbol_and_date(table)
    bars = table[["date", "symbol"]].copy()
    with np.errstate(all="ignore"):
        for name in (*PRICES, "volume", "vwap", *LIMITS):
            if name in table:
                bars[name] = table[name].to_numpy(np.float32)
        if "adj_factor" in table:
            factor = table["adj_factor"].to_numpy(np.float64)
        elif "adj_close" in table:
            factor = table["adj_close"].to_numpy(np.float64) / bars["close"].to_numpy()
        else:
            factor = np.ones(len(bars))
        notes = _settle_vwap(bars, table["amount"].to_numpy(np.float64) if "amount" in table else None)
        bars["factor"] = factor
        bars["factor"] = rebased_factor(bars)
    return bars, notes


def rebased_factor(bars: pd.DataFrame) -> Floats:
    """The factor that makes each stock's first traded close 1. A vendor's level knows of later splits."""
    stock, factor = stock_codes(bars), bars["factor"].to_numpy()
    adjusted = bars["close"].to_numpy() * factor
    usable = np.flatnonzero((bars["volume"].to_numpy() > 0) & (factor > 0) & (adjusted > 0) & np.isfinite(adjusted))
    firsts = usable[starts_stock(stock[usable])]
    base = np.ones(len(bars["symbol"].cat.categories))
    base[stock[firsts]] = adjusted[firsts]
    return factor / base[stock]


def stock_codes(bars: pd.DataFrame) -> Integers:
    return bars["symbol"].cat.codes.to_numpy()


def day_numbers(bars: pd.DataFrame) -> Integers:
    return bars["date"].to_numpy().astype("datetime64[D]").astype(np.int64)


def starts_stock(stock: Integers) -> Flags:
    return np.diff(stock, prepend=-1) != 0


def range_excess(bars: pd.DataFrame, price: Floats) -> Floats:
    """How far a price lies outside its bar's low..high, as a share of the close."""
    low, high, close = (bars[name].to_numpy() for name in ("low", "high", "close"))
    return np.maximum(np.maximum(low - price, price - high), 0) / close


def by_symbol_and_date(table: pd.DataFrame) -> pd.DataFrame:
    """One spelling for each stock, in an order that doesn't depend on the file's."""
    spellings = table["symbol"].cat.categories
    chosen = {symbol_key(symbol): symbol for symbol in sorted(spellings, reverse=True)}
    stocks = pd.Categorical([chosen[symbol_key(symbol)] for symbol in spellings])
    table = table.assign(symbol=pd.Categorical.from_codes(stocks.codes[stock_codes(table)], stocks.categories))
    order = (stock_codes(table).astype(np.int64) << 32) + day_numbers(table)
    if (np.diff(order) >= 0).all():
        return table
    return table.take(np.argsort(order, kind="stable")).reset_index(drop=True)


def _settle_vwap(bars: pd.DataFrame, amount: Floats | None) -> list[str]:
    """Keep a vwap only if it lies within the bars. That also exposes volume in lots and amounts in thousands."""
    volume = bars["volume"].to_numpy()
    given = bars.pop("vwap").to_numpy() if "vwap" in bars else None
    if given is not None and _fits_bars(bars, given):
        bars["vwap"] = given
        return []
    if amount is not None:
        per_unit = amount / volume
        for ratio, (shares, currency) in _UNITS.items():
            vwap = (per_unit / ratio).astype(np.float32)
            if _fits_bars(bars, vwap):
                bars["vwap"], bars["volume"] = vwap, volume * np.float32(shares)
                units = [f"volume in lots of {shares}"] * (shares > 1) + [f"amount in {currency:,}s"] * (currency > 1)
                return [f"Read {' and '.join(units)}: only then does amount / volume lie within the bars."] * bool(
                    units
                )
    if given is None and amount is None:
        return ["There is no amount or vwap column, so $vwap is left out."]
    source = "amount / volume" if given is None else "The vwap"
    return [f"{source} does not lie within low..high, so it is not on the prices' basis and $vwap is left out."]


def _fits_bars(bars: pd.DataFrame, vwap: Floats) -> bool:
    excess = range_excess(bars, vwap)[(bars["volume"].to_numpy() > 0) & (vwap > 0)]
    excess = excess[~np.isnan(excess)]
    outside = int(np.count_nonzero(excess > VWAP_SLACK))
    return outside < len(excess) / 2 and outside <= max(1, (1 - _AGREEING_SHARE) * len(excess))
