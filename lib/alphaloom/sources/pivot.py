"""From screened long bars to the panel and its labels."""

from datetime import date

import numpy as np
import pandas as pd

from alphaloom.market import Dataset, Panel
from alphaloom.market.delisting import DELISTING_RETURN
from alphaloom.market.levels import Anchors
from alphaloom.market.panel import FIELD_POWERS, Dates
from alphaloom.market.splits import resolve_split
from alphaloom.market.symbols import match_symbols
from alphaloom.params import LabelParams, SplitParams
from alphaloom.runtime.compiled import Flags, Floats, Integers
from alphaloom.runtime.errors import InputError
from alphaloom.sources.columns import FIELD_PREFIX, LIMITS
from alphaloom.sources.market import Market
from alphaloom.sources.rows import calendar_positions, day_numbers, starts_stock, stock_codes

MAX_CELLS = 100_000_000


def build_dataset(market: Market, split: SplitParams, label: LabelParams) -> Dataset:
    panel = build_panel(market)
    resolved = resolve_split(split, panel, label)
    return Dataset.labelled(panel, resolved, label, anchors_of(market.bars, resolved.windows["valid"][1]))


def build_panel(market: Market) -> Panel:
    """Stocks that never traded as members are left out."""
    bars, symbols = market.bars, list(market.bars["symbol"].cat.categories)
    day, stock = day_numbers(bars), stock_codes(bars)
    in_calendar = np.bincount(day - day.min()) > 0
    dates = (np.flatnonzero(in_calendar) + day.min()).astype("datetime64[D]")
    if len(dates) * len(symbols) > MAX_CELLS:
        raise InputError(
            f"the bars span {len(dates):,} days x {len(symbols):,} stocks; the limit is {MAX_CELLS:,} cells"
        )
    row = calendar_positions(day)
    # Which bar each cell holds; -1 is the NaN that `grid` appends.
    source = np.full((len(dates), len(symbols)), -1, np.int64)
    source[row, stock] = np.arange(len(bars))

    member = np.arange(len(dates))[:, None] >= row[starts_stock(stock)]
    if market.members is not None:
        member &= _membership(market.members, dates, symbols)
    wanted: Flags = np.logical_or.reduce(member & (source >= 0))
    if not wanted.any():
        raise InputError(f"no stock is a member on a day that it traded; the bars run from {dates[0]} to {dates[-1]}")
    source = source if wanted.all() else source.compress(wanted, axis=1)
    staged = np.full(len(bars) + 1, np.nan, np.float32)

    def grid(name: str, power: int = 0) -> Floats:
        values, factor = bars[name].to_numpy(), bars["factor"].to_numpy()
        (np.divide if power < 0 else np.multiply)(values, factor if power else 1, out=staged[:-1], casting="unsafe")
        return staged.take(source)

    symbols = [symbol for symbol, keep in zip(symbols, wanted, strict=True) if keep]
    quotes = {name: grid(name) for name in ("close", "volume", *LIMITS) if name in bars}
    if market.suspensions is not None:
        _mark_suspensions(quotes["volume"], market.suspensions, dates, symbols)
    if "delistings" in market.reference:
        quotes[DELISTING_RETURN] = _mark_delistings(quotes["volume"], market.reference["delistings"], dates, symbols)
    fields = {name: grid(name, power) for name, power in FIELD_POWERS.items() if name in bars}
    for name in bars.columns[bars.columns.str.startswith(FIELD_PREFIX)]:
        fields[name.removeprefix(FIELD_PREFIX)] = np.nan_to_num(grid(name), nan=np.nan, posinf=np.nan, neginf=np.nan)
    return Panel(
        dates=dates,
        symbols=tuple(symbols),
        fields=fields,
        member=np.ascontiguousarray(member[:, wanted]),
        quotes=quotes,
        raw_prices=market.raw_prices,
        synthetic=market.synthetic,
        rules=market.rules,
        sectors=_sectors(market.reference["sectors"], symbols) if "sectors" in market.reference else {},
    )


def _stocks_of(table: pd.DataFrame, symbols: list[str]) -> Integers:
    """Each row's place among the symbols, or -1."""
    return match_symbols(table["symbol"].cat.categories, symbols)[stock_codes(table)]


def _sectors(table: pd.DataFrame, symbols: list[str]) -> dict[str, str]:
    stocks = _stocks_of(table, symbols)
    if (stocks < 0).all():
        raise InputError(f"no stock of data.sectors has bars, where symbols are spelt like {symbols[0]}")
    pairs = zip(stocks, table["sector"], strict=True)
    return {
        symbols[stock]: str(sector).strip().casefold() for stock, sector in pairs if stock >= 0 and pd.notna(sector)
    }


def _mark_suspensions(volume: Floats, rows: pd.DataFrame, dates: Dates, symbols: list[str]) -> None:
    """A volume of 0 says that the stock is still listed; a missing one, that the file has no row."""
    stock = _stocks_of(rows, symbols)
    days = rows["date"].to_numpy().astype("datetime64[D]")
    row = np.searchsorted(dates, days).clip(max=len(dates) - 1)
    placed = (stock >= 0) & (dates[row] == days)
    volume[row[placed], stock[placed]] = np.nan_to_num(volume[row[placed], stock[placed]])


def _mark_delistings(volume: Floats, table: pd.DataFrame, dates: Dates, symbols: list[str]) -> Floats:
    """Each delisting's return, on the first trading day from its date. Until then a stock with no rows is suspended."""
    stock, day = _stocks_of(table, symbols), table["date"].to_numpy().astype("datetime64[D]")
    row = np.searchsorted(dates, day)
    known = (stock >= 0) & (day >= dates[0])
    listed_until = np.zeros(len(symbols), np.int64)
    np.maximum.at(listed_until, stock[known], row[known])
    no_row = np.isnan(volume)
    has_listed = np.logical_or.accumulate(~no_row, axis=0)
    volume[no_row & has_listed & (np.arange(len(dates))[:, None] < listed_until)] = 0

    returns = np.full(volume.shape, np.nan, np.float32)
    known &= row < len(dates)
    returns[row[known], stock[known]] = table["return"].to_numpy()[known]
    return returns


def _membership(spans: pd.DataFrame, dates: Dates, symbols: list[str]) -> Flags:
    stocks = _stocks_of(spans, symbols)
    starts = np.searchsorted(dates, spans["start"].to_numpy().astype("datetime64[D]"))
    stops = np.searchsorted(dates, spans["end"].to_numpy().astype("datetime64[D]"), side="right")  # NaT sorts last
    member = np.zeros((len(dates), len(symbols)), bool)
    for stock, start, stop in zip(stocks, starts, stops, strict=True):
        if stock >= 0:
            member[start:stop, stock] = True
    return member


def anchors_of(bars: pd.DataFrame, until: date | None = None) -> Anchors:
    """From the bars, not the panel, so that a stock that joins the index later has a level too."""
    last = np.datetime64(until or bars["date"].max().date())
    known = np.flatnonzero(bars["date"].to_numpy() <= last)
    latest = bars.iloc[known[np.roll(starts_stock(stock_codes(bars)[known]), -1)]]
    closes = (latest["close"] * latest["factor"]).to_numpy(np.float32)
    levels = {
        symbol: (f"{day:%Y-%m-%d}", float(close))
        for symbol, day, close in zip(latest["symbol"], latest["date"], closes, strict=True)
    }
    return Anchors(f"{bars['date'].min():%Y-%m-%d}", str(last), levels)
