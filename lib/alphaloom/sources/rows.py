"""Long tables in order of symbol and date, seen as arrays."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alphaloom.compute.compiled import kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.market.symbols import symbol_key
from alphaloom.types import Flags, Floats, Integers

_DAY = 86_400
_BLOCK = 1 << 18  # rows whose intermediate values stay in the processor's cache


def by_symbol_and_date(table: pd.DataFrame) -> pd.DataFrame:
    """One spelling for each stock, in an order that doesn't depend on the file's."""
    spellings = table["symbol"].cat.categories
    chosen = {symbol_key(symbol): symbol for symbol in sorted(spellings, reverse=True)}
    stocks = pd.Categorical([chosen[symbol_key(symbol)] for symbol in spellings])
    if not stocks.categories.equals(spellings):
        table["symbol"] = pd.Categorical.from_codes(stocks.codes[stock_codes(table)], stocks.categories)
    stock, dates = stock_codes(table), table["date"].to_numpy()
    if not ((stock[1:] > stock[:-1]) | (stock[1:] == stock[:-1]) & (dates[1:] >= dates[:-1])).all():
        order = np.argsort(row_keys(table), kind="stable")
        for name in table.columns:  # one at a time, so that the table is never in memory twice
            set_column(table, name, table[name].array.take(order))
    return table


def set_column(table: pd.DataFrame, name: str, values: ArrayLike) -> None:
    """Hand an array over to the table. A plain assignment would copy it."""
    table[name] = pd.Series(values, table.index, copy=False)


def stock_codes(bars: pd.DataFrame) -> Integers:
    return bars["symbol"].array.codes


def stock_edges(bars: pd.DataFrame) -> Integers:
    """The row at which each symbol's rows start, and then the number of rows."""
    stock = stock_codes(bars)
    return np.searchsorted(stock, np.arange(len(bars["symbol"].cat.categories) + 1, dtype=stock.dtype))


def day_numbers(bars: pd.DataFrame) -> Integers:
    seconds = bars["date"].to_numpy("datetime64[s]").view(np.int64)
    return np.floor_divide(seconds, _DAY, out=np.empty(len(bars), np.int32), casting="unsafe")


def row_keys(bars: pd.DataFrame, stocks: Integers | None = None) -> Integers:
    """A number for each row that sorts by stock and then by date. `stocks` stand in for the table's own codes."""
    return ((stock_codes(bars) if stocks is None else stocks).astype(np.int64) << 32) + day_numbers(bars)


def rows_by_day(day: Integers, counted: Flags | None = None) -> pd.Series:
    """How many rows, or `counted` rows, each day number has. Days with none are left out."""
    first = day.min()
    counts = np.zeros(day.max() - first + 1, np.int64)
    _count(day, first, np.ones(len(day), bool) if counted is None else counted, counts)
    return pd.Series(counts[counts > 0], first + np.flatnonzero(counts))


@kernel
def _count(day: Integers, first: int, counted: Flags, counts: Integers) -> None:
    for row in range(len(day)):
        counts[day[row] - first] += counted[row]


def calendar_positions(day: Integers, calendar: Integers) -> Integers:
    """Each row's place among the day numbers of the `calendar`, which has them all."""
    positions = np.searchsorted(calendar, np.arange(calendar[0], calendar[-1] + 1)).astype(np.int32)
    return positions[day - day.dtype.type(calendar[0])]


def starts_stock(stock: Integers) -> Flags:
    return np.append(np.ones(min(1, len(stock)), bool), stock[1:] != stock[:-1])


def repeats_a_row(table: pd.DataFrame) -> Flags:
    """Which rows have the symbol and date of the one before."""
    dates = table["date"].to_numpy()
    repeats = ~starts_stock(stock_codes(table))
    repeats[1:] &= dates[1:] == dates[:-1]
    return repeats


def range_excess(bars: pd.DataFrame, price: Floats) -> Floats:
    """How far a price lies outside its bar's low..high, as a share of the close."""
    low, high, close = (bars[name].to_numpy() for name in ("low", "high", "close"))

    def excess(rows: slice) -> Floats:
        return np.maximum(low[rows] - price[rows], price[rows] - high[rows]).clip(0) / close[rows]

    return fill_by_blocks(np.empty(len(bars), np.result_type(low, price)), excess)


def fill_by_blocks(column: Floats, values_of: Callable[[slice], Floats]) -> Floats:
    """The column, with the `values_of` each block of its rows. All threads share the work."""

    def fill(start: int) -> None:
        rows = slice(start, min(start + _BLOCK, len(column)))
        with np.errstate(all="ignore"):
            column[rows] = values_of(rows)

    parallel_map(fill, range(0, len(column), _BLOCK))
    return column


def example(bars: pd.DataFrame, row: int) -> str:
    return f"{bars['symbol'].iloc[row]} on {bars['date'].iloc[row]:%Y-%m-%d}"


def few_stocks(count: int) -> int:
    """How many of `count` stocks may share a fault before it counts as the whole file's."""
    return min(max(3, count // 20), (count - 1) // 2)


def count_stocks(bars: pd.DataFrame, rows: Integers | Flags | slice = slice(None)) -> int:
    return int(np.count_nonzero(starts_stock(stock_codes(bars)[rows])))


def rows_of(bars: pd.DataFrame, kept: Flags) -> pd.DataFrame:
    """The flagged rows. It empties `bars` a column at a time, so that the table is never in memory twice."""
    columns = {name: bars.pop(name).array for name in list(bars)}

    def shorten(name: str) -> None:
        columns[name] = columns[name][kept]

    if not kept.all():
        parallel_map(shorten, list(columns))
    return pd.DataFrame(columns, copy=False)


def without_unused_symbols(bars: pd.DataFrame) -> pd.Categorical:
    """As pandas' `remove_unused_categories`, which would sort every row."""
    return only_symbols(bars, np.diff(stock_edges(bars)) > 0)


def only_symbols(bars: pd.DataFrame, kept: Flags) -> pd.Categorical:
    """The symbol column with only the flagged categories. No row has another."""
    if kept.all():
        return bars["symbol"].array
    stock, symbols = stock_codes(bars), bars["symbol"].cat.categories
    return pd.Categorical.from_codes((kept.cumsum() - 1).astype(stock.dtype)[stock], symbols[kept], validate=False)
