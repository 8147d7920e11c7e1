"""From screened long bars to the panel and its labels."""

import os
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow

from alphaloom.errors import InputError
from alphaloom.market import Dataset, Panel
from alphaloom.market.delisting import DELISTING_RETURN
from alphaloom.market.levels import Anchors
from alphaloom.market.panel import FIELD_POWERS, GROUP_LEVELS, Dates
from alphaloom.market.splits import resolve_split
from alphaloom.market.symbols import match_symbols
from alphaloom.market.weights import INDEX_WEIGHT, drifted
from alphaloom.params import LabelParams, SplitParams
from alphaloom.sources.columns import LIMITS
from alphaloom.sources.extra_fields import ExtraFields
from alphaloom.sources.market import Market
from alphaloom.sources.rows import calendar_positions, day_numbers, starts_stock, stock_codes
from alphaloom.types import Flags, Floats, Integers

MAX_CELLS = 250_000_000


def build_dataset(market: Market, split: SplitParams, label: LabelParams) -> Dataset:
    panel = build_panel(market)
    resolved = resolve_split(split, panel, label)
    anchors = anchors_of(market.bars, resolved.windows["valid"][1])
    del market  # its bars can be gigabytes, and Arrow keeps what they free until it is told
    pyarrow.default_memory_pool().release_unused()
    return Dataset.labelled(panel, resolved, label, anchors)


def build_panel(market: Market) -> Panel:
    """Stocks that never traded as members are left out."""
    bars, symbols = market.bars, list(market.bars["symbol"].cat.categories)
    day, stock = day_numbers(bars), stock_codes(bars)
    in_calendar = np.bincount(day - day.min()) > 0
    dates = (np.flatnonzero(in_calendar) + day.min()).astype("datetime64[D]")
    _require_room(len(dates), len(symbols), grids=len(bars.columns) + len(market.units))
    row = calendar_positions(day)
    member = np.arange(len(dates))[:, None] >= row[starts_stock(stock)]
    weights = market.reference.get("weights")
    if market.members is not None or weights is not None:
        member &= _membership(market.members, weights, dates, symbols)
    wanted = np.bincount(stock[member[row, stock]], minlength=len(symbols)) > 0
    if not wanted.any():
        raise InputError(f"no stock is a member on a day that it traded; the bars run from {dates[0]} to {dates[-1]}")
    symbols = [symbol for symbol, keep in zip(symbols, wanted, strict=True) if keep]
    member = member if wanted.all() else member.compress(wanted, axis=1)
    # Each bar's cell. Those of the stocks that are left out share a spare one, after the last.
    cell = np.where(wanted[stock], row * np.int64(len(symbols)) + (wanted.cumsum() - 1)[stock], member.size)
    del day, row
    staged = np.empty(len(bars), np.float32)

    def placed(values: Floats) -> Floats:
        cells = np.full(member.size + 1, np.nan, np.float32)
        cells[cell] = values
        return cells[:-1].reshape(member.shape)

    def grid(name: str, power: int = 0) -> Floats:
        values, factor = bars[name].to_numpy(), bars["factor"].to_numpy()
        (np.divide if power < 0 else np.multiply)(values, factor if power else 1, out=staged, casting="unsafe")
        return placed(staged)

    quotes = {name: grid(name) for name in ("close", "volume", *LIMITS) if name in bars}
    if market.suspensions is not None:
        _mark_suspensions(quotes["volume"], market.suspensions, dates, symbols)
    if "delistings" in market.reference:
        quotes[DELISTING_RETURN] = _mark_delistings(quotes["volume"], market.reference["delistings"], dates, symbols)
    fields = {name: grid(name, power) for name, power in FIELD_POWERS.items() if name in bars}
    for name, values in ExtraFields(market).values():
        with np.errstate(over="ignore"):
            staged[:] = values
        staged[np.isinf(staged)] = np.nan
        (fields if name in market.units else quotes)[name] = placed(staged)
    groups, group_names = _groups(market.reference.get("sectors"), dates, symbols)
    panel = Panel(
        dates=dates,
        symbols=tuple(symbols),
        fields=fields,
        member=member,
        quotes=quotes,
        raw_prices=market.raw_prices,
        synthetic=market.synthetic,
        rules=market.rules,
        units=market.units,
        rebased=market.rebased,
        groups=groups,
        group_names=group_names,
    )
    if weights is None:
        return panel
    index_weights = drifted(*_snapshots(weights, dates, symbols), panel.carried(fields["close"], slice(None)))
    return replace(panel, quotes=quotes | {INDEX_WEIGHT: index_weights})


def _require_room(days: int, stocks: int, grids: int) -> None:
    """Refuse a panel that is past the limit, or whose float32 grids this machine can't hold."""
    size = f"the bars span {days:,} days x {stocks:,} stocks"
    if days * stocks > MAX_CELLS:
        raise InputError(f"{size}; the limit is {MAX_CELLS:,} cells")
    needed = 4 * days * stocks * grids
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else needed
    if needed > memory:
        raise InputError(
            f"{size}, which needs over {needed / 1e9:,.3g} GB, and this machine has {memory / 1e9:,.3g}: "
            "give fewer stocks, years or fields"
        )


def _stocks_of(table: pd.DataFrame, symbols: list[str]) -> Integers:
    """Each row's place among the symbols, or -1."""
    return match_symbols(table["symbol"].cat.categories, symbols)[stock_codes(table)]


def _matched(table: pd.DataFrame, symbols: list[str], key: str) -> Integers:
    stocks = _stocks_of(table, symbols)
    if (stocks < 0).all():
        raise InputError(f"no stock of data.{key} has bars, where symbols are spelt like {symbols[0]}")
    return stocks


def _groups(
    table: pd.DataFrame | None, dates: Dates, symbols: list[str]
) -> tuple[dict[str, Integers], dict[str, tuple[str, ...]]]:
    """Each level's days x stocks codes, and its names. A row holds from its start until the stock's next."""
    if table is None:
        return {}, {}
    table = table.sort_values("start", na_position="first", kind="stable") if "start" in table else table
    stock = _matched(table, symbols, "sectors")
    starts = table["start"].fillna(pd.Timestamp(dates[0])) if "start" in table else pd.Series(dates[0], table.index)
    row = np.searchsorted(dates, starts.to_numpy().astype("datetime64[D]"))
    placed = np.flatnonzero((stock >= 0) & (row < len(dates)))
    source = np.full((len(dates), len(symbols)), -1, np.int32)  # -1 is the code of no group, appended below
    np.maximum.at(source, (row[placed], stock[placed]), placed.astype(np.int32))
    np.maximum.accumulate(source, axis=0, out=source)
    groups: dict[str, Integers] = {}
    names: dict[str, tuple[str, ...]] = {}
    for level in table.columns.intersection(GROUP_LEVELS):
        codes, found = pd.factorize(table[level].astype("string").str.strip().str.casefold(), sort=True)
        groups[level] = np.append(codes, -1).astype(np.int32)[source]
        names[level] = tuple(found)
    return groups, names


def _snapshots(table: pd.DataFrame, dates: Dates, symbols: list[str]) -> tuple[Floats, Integers]:
    """An index's weights by stock, for each day on which new ones are first known, and those days."""
    stock, day = _matched(table, symbols, "weights"), table["date"].to_numpy().astype("datetime64[D]")
    given = np.unique(day)
    rows = np.searchsorted(dates, given)
    is_used = (rows < len(dates)) & (np.diff(rows, append=len(dates)) > 0)  # of several for one day, the last
    if not is_used.any():
        raise InputError(f"data.weights starts on {given[0]}, after the bars end on {dates[-1]}")
    snapshots = np.zeros((len(given), len(symbols)))
    snapshots[np.searchsorted(given, day[stock >= 0]), stock[stock >= 0]] = table["weight"].to_numpy()[stock >= 0]
    return snapshots[is_used], rows[is_used]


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


def _membership(spans: pd.DataFrame | None, weights: pd.DataFrame | None, dates: Dates, symbols: list[str]) -> Flags:
    """A stock is a member within its spans, and while it has a weight."""
    member = np.zeros((len(dates), len(symbols)), bool) if spans is None else _within_spans(spans, dates, symbols)
    if weights is not None:
        snapshots, rows = _snapshots(weights, dates, symbols)
        member[rows[0] :] |= np.repeat(snapshots > 0, np.diff(rows, append=len(dates)), axis=0)
    return member


def _within_spans(spans: pd.DataFrame, dates: Dates, symbols: list[str]) -> Flags:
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
