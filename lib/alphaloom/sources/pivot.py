"""From screened long bars to the panel and its labels."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow
from numpy.lib.stride_tricks import sliding_window_view

from alphaloom.compute.compiled import kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.errors import InputError
from alphaloom.market import Dataset, Panel
from alphaloom.market.delisting import DELISTING_RETURN
from alphaloom.market.levels import Anchors
from alphaloom.market.panel import FIELD_POWERS, GROUP_LEVELS, Dates, Outsiders
from alphaloom.market.splits import resolve_split
from alphaloom.market.symbols import match_symbols
from alphaloom.market.weights import INDEX_WEIGHT, drifted
from alphaloom.params import LabelParams, SplitParams
from alphaloom.sources.columns import LIMITS
from alphaloom.sources.extra_fields import ExtraFields
from alphaloom.sources.market import Market
from alphaloom.sources.rows import calendar_positions, day_numbers, rows_by_day, starts_stock, stock_codes, stock_edges
from alphaloom.types import Flags, Floats, Integers

MAX_CELLS = 250_000_000


def build_dataset(market: Market, split: SplitParams, label: LabelParams) -> Dataset:
    """The panel of a market, with its split and labels."""
    closes = market.bars[["date", "symbol", "close", "factor"]]
    market = replace(market, bars=market.bars.copy(deep=False))  # unless the caller keeps them, they can be freed
    return dataset_of(pivot(market), split, label, partial(anchors_of, closes))


def dataset_of(panel: Panel, split: SplitParams, label: LabelParams, anchors: Callable[[date], Anchors]) -> Dataset:
    """The panel with its split and purged labels. `anchors` gives the levels as they stood on a day."""
    resolved = resolve_split(split, panel, label)
    return Dataset.labelled(panel, resolved, label, anchors(resolved.windows["valid"][1]))


def build_panel(market: Market) -> Panel:
    """The panel of a market. Stocks that never traded as members are left out, unless it keeps outsiders."""
    return pivot(replace(market, bars=market.bars.copy(deep=False)))


def pivot(market: Market) -> Panel:
    """Like `build_panel`, but it uses up the market's bars, so that they and the panel are never both in memory."""
    bars, symbols = market.bars, list(market.bars["symbol"].cat.categories)
    day = day_numbers(bars)
    calendar = rows_by_day(day).index.to_numpy()
    dates = calendar.astype("datetime64[D]")
    _require_room(len(dates), len(symbols), grids=len(bars.columns) + len(market.units))
    row = calendar_positions(day, calendar)
    del day
    spans = sliding_window_view(stock_edges(bars), 2).copy()  # of each stock's rows
    firsts = spans[:, 0]
    member = np.arange(len(dates), dtype=row.dtype)[:, None] >= row[firsts]
    weights = market.reference.get("weights")
    outsiders: Outsiders = "none"
    if market.members is not None or weights is not None:
        outsiders = "kept" if market.keeps_outsiders else "dropped"
        member &= _membership(market.members, weights, dates, symbols)
        wanted = np.logical_or.reduceat(member[row, stock_codes(bars)], firsts)
        if not wanted.any():
            period = f"{dates[0]} to {dates[-1]}"
            raise InputError(f"no stock is a member on a day that it traded; the bars run from {period}")
        wanted |= market.keeps_outsiders
        symbols = [symbol for symbol, keep in zip(symbols, wanted, strict=True) if keep]
        member, spans = member.compress(wanted, axis=1), spans[wanted]

    def placed(values: Floats) -> Floats:
        grid = np.full(member.shape, np.nan, np.float32)
        _place(values, row, spans, grid)
        return grid

    extras = {name: placed(_as_float32(values)) for name, values in ExtraFields(market).values()}
    factor = bars["factor"].to_numpy()
    columns = {name: bars[name].to_numpy() for name in (*FIELD_POWERS, *LIMITS) if name in bars}
    for name in list(bars):
        del bars[name]

    def adjusted(name: str) -> Floats:
        adjust = np.divide if FIELD_POWERS[name] < 0 else np.multiply
        values = adjust(columns.pop(name), factor, out=np.empty(len(factor), np.float32), casting="unsafe")
        pyarrow.default_memory_pool().release_unused()  # Arrow keeps what is freed until it is told
        return placed(values)

    quoted = [name for name in ("close", "volume", *LIMITS) if name in columns]
    quotes = _each(quoted, lambda name: placed(columns[name]))
    fields = _each([name for name in FIELD_POWERS if name in columns], adjusted)
    if market.suspensions is not None:
        _mark_suspensions(quotes["volume"], market.suspensions, dates, symbols)
    if "delistings" in market.reference:
        quotes[DELISTING_RETURN] = _mark_delistings(quotes["volume"], market.reference["delistings"], dates, symbols)
    for name, grid in extras.items():
        (fields if name in market.units else quotes)[name] = grid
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
        outsiders=outsiders,
        groups=groups,
        group_names=group_names,
    )
    if weights is None:
        return panel
    index_weights = drifted(*_snapshots(weights, dates, symbols), panel.carried(fields["close"], slice(None)))
    return replace(panel, quotes=quotes | {INDEX_WEIGHT: index_weights})


def _each(names: list[str], grid_of: Callable[[str], Floats]) -> dict[str, Floats]:
    return dict(zip(names, parallel_map(grid_of, names), strict=True))


@kernel
def _place(values: Floats, row: Integers, spans: Integers, grid: Floats) -> None:
    """Put each stock's span of the bars in its column."""
    for stock in range(len(spans)):
        for bar in range(spans[stock, 0], spans[stock, 1]):
            grid[row[bar], stock] = values[bar]


def _as_float32(values: Floats) -> Floats:
    """With NaN for what is too large."""
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    values[np.isinf(values)] = np.nan
    return values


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
    known = bars["date"].to_numpy() <= last
    goes_on = np.append(known[1:] & ~starts_stock(stock_codes(bars))[1:], False)
    latest = bars[known & ~goes_on]
    closes = (latest["close"] * latest["factor"]).to_numpy(np.float32)
    levels = {
        symbol: (f"{day:%Y-%m-%d}", float(close))
        for symbol, day, close in zip(latest["symbol"], latest["date"], closes, strict=True)
    }
    return Anchors(f"{bars['date'].min():%Y-%m-%d}", str(last), levels)
