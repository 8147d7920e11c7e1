"""From a vendor's columns to prices with one factor, rebased so that no later split shows in it."""

import numpy as np
import pandas as pd

from alphaloom.params import DataParams
from alphaloom.runtime.compiled import Floats
from alphaloom.sources.columns import ADJUSTERS, SPLIT_VOLUME
from alphaloom.sources.diagnosis import refuse_subtracted, refuse_unadjusted
from alphaloom.sources.rows import by_symbol_and_date, calendar_positions, day_numbers, starts_stock, stock_codes
from alphaloom.sources.turnover import settle_vwap, split_response

_HALF_A_CENT = 0.0051
_BEYOND_ANY_DAY = 0.25


def adjust(table: pd.DataFrame, options: DataParams) -> tuple[pd.DataFrame, bool, list[str]]:
    """Sorted bars with a `factor` and perhaps a `vwap`, whether their prices are raw, and notes. It uses up `table`."""
    bars = by_symbol_and_date(table)
    given = {name: bars.pop(name).to_numpy() for name in (*ADJUSTERS, "amount", SPLIT_VOLUME) if name in bars}
    with np.errstate(all="ignore"):
        if "adj_factor" in given:
            factor = given.pop("adj_factor")
        elif "adj_close" in given:
            factor = given.pop("adj_close") / bars["close"].to_numpy()
        else:
            factor = None
        raw_prices = factor is not None
        if factor is None:
            factor = _from_previous_close(bars, given["pre_close"]) if "pre_close" in given else np.ones(len(bars))
        steps = np.flatnonzero((factor[1:] != factor[:-1]) & ~starts_stock(stock_codes(bars))[1:])
        adjusts = bool((np.abs(factor[steps + 1] / factor[steps] - 1) > 1e-3).any())
        if given.pop(SPLIT_VOLUME, None) is not None:
            _undo_splits_in_volume(bars, factor)
        notes = []
        if not adjusts and options.check_adjustment:
            refuse_subtracted(bars, given.get("amount"))
            notes += [] if "pre_close" in given else refuse_unadjusted(bars)
        notes += settle_vwap(bars, given.get("amount"), raw_prices)
        if "pre_close" in given and not raw_prices:
            raw_prices = "vwap" in bars if "amount" in given else adjusts
        bars["factor"] = factor
        bars["factor"] = rebased_factor(bars)
    return bars, raw_prices, notes


def rebased_factor(bars: pd.DataFrame) -> Floats:
    """The factor that makes each stock's first traded close 1. A vendor's level knows of later splits."""
    stock, factor, close = stock_codes(bars), bars["factor"].to_numpy(), bars["close"].to_numpy()
    usable = (bars["volume"].to_numpy() > 0) & (factor > 0) & (close > 0) & np.isfinite(close) & np.isfinite(factor)
    candidates = np.flatnonzero(usable & (starts_stock(stock) | ~np.roll(usable, 1)))
    firsts = candidates[starts_stock(stock[candidates])]
    base = np.ones(len(bars["symbol"].cat.categories))
    base[stock[firsts]] = close[firsts] * factor[firsts]
    bases = base[stock]
    return np.divide(factor, bases, out=bases)


def _undo_splits_in_volume(bars: pd.DataFrame, factor: Floats) -> None:
    """Yahoo's old files hold raw prices beside a volume that is already adjusted for splits."""
    stock = stock_codes(bars)
    jumps = np.where(starts_stock(stock), 0, np.diff(np.log(factor), prepend=0))
    splits = pd.Series(np.where(np.abs(jumps) > 0.2, jumps, 0))
    if splits.any() and split_response(bars["volume"], splits) < 0:
        by_stock = splits.groupby(stock)
        bars["volume"] *= np.exp(by_stock.cumsum() - by_stock.transform("sum")).to_numpy(np.float32)


def _from_previous_close(bars: pd.DataFrame, quoted: Floats) -> Floats:
    """On an ex-date the exchange quotes a previous close below the real one, and their ratio is the adjustment.

    The two also differ after a missing row, so there only a change that no day's move could make is believed.
    """
    stock, close, day = stock_codes(bars), bars["close"].to_numpy(), calendar_positions(day_numbers(bars))
    previous = np.roll(close, 1)
    step = np.log(previous / quoted, dtype=np.float64)
    differs = ~starts_stock(stock) & (np.abs(previous - quoted) > _HALF_A_CENT) & np.isfinite(step)
    elapsed = np.diff(day, prepend=0)
    # Where most stocks differ at once, the whole market's previous day is missing.
    crowded = np.bincount(day, differs) > np.maximum(2, np.bincount(day) / 2)
    is_ex_date = (elapsed == 1) & ~crowded[day] & (step > 0) | (elapsed > 0) & (np.abs(step) > _BEYOND_ANY_DAY)
    return np.exp(pd.Series(np.where(differs & is_ex_date, step, 0)).groupby(stock).cumsum().to_numpy())
