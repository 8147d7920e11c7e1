"""Long tables in order of symbol and date, seen as arrays."""

import numpy as np
import pandas as pd

from alphaloom.market.symbols import symbol_key
from alphaloom.types import Flags, Floats, Integers


def by_symbol_and_date(table: pd.DataFrame) -> pd.DataFrame:
    """One spelling for each stock, in an order that doesn't depend on the file's."""
    spellings = table["symbol"].cat.categories
    chosen = {symbol_key(symbol): symbol for symbol in sorted(spellings, reverse=True)}
    stocks = pd.Categorical([chosen[symbol_key(symbol)] for symbol in spellings])
    table["symbol"] = pd.Categorical.from_codes(stocks.codes[stock_codes(table)], stocks.categories)
    keys = row_keys(table)
    if not (keys[1:] >= keys[:-1]).all():
        order = np.argsort(keys, kind="stable")
        for name in table.columns:  # one at a time, so that the table is never in memory twice
            table[name] = table[name].array.take(order)
    return table


def stock_codes(bars: pd.DataFrame) -> Integers:
    return bars["symbol"].array.codes


def day_numbers(bars: pd.DataFrame) -> Integers:
    seconds = bars["date"].to_numpy("datetime64[s]").view(np.int64)
    return np.floor_divide(seconds, 86_400, out=np.empty(len(bars), np.int32), casting="unsafe")


def row_keys(bars: pd.DataFrame, stocks: Integers | None = None) -> Integers:
    """A number for each row that sorts by stock and then by date. `stocks` stand in for the table's own codes."""
    return ((stock_codes(bars) if stocks is None else stocks).astype(np.int64) << 32) + day_numbers(bars)


def calendar_positions(day: Integers, counted: Flags | Integers | slice = slice(None)) -> Integers:
    """Each row's place among the dates that the `counted` rows have."""
    offset = day - day.min()
    return (np.cumsum(np.bincount(offset[counted], minlength=offset.max() + 1) > 0, dtype=np.int32) - 1)[offset]


def starts_stock(stock: Integers) -> Flags:
    return np.append(np.ones(min(1, len(stock)), bool), stock[1:] != stock[:-1])


def repeats_a_row(stock: Integers, day: Integers) -> Flags:
    return ~starts_stock(stock) & (day == np.roll(day, 1))


def range_excess(bars: pd.DataFrame, price: Floats) -> Floats:
    """How far a price lies outside its bar's low..high, as a share of the close."""
    low, high, close = (bars[name].to_numpy() for name in ("low", "high", "close"))
    excess = low - price
    np.maximum(excess, price - high, out=excess)
    return np.divide(np.maximum(excess, 0, out=excess), close, out=excess)


def example(bars: pd.DataFrame, row: int) -> str:
    return f"{bars['symbol'].iloc[row]} on {bars['date'].iloc[row]:%Y-%m-%d}"


def few_stocks(count: int) -> int:
    """How many of `count` stocks may share a fault before it counts as the whole file's."""
    return min(max(3, count // 20), (count - 1) // 2)


def count_stocks(bars: pd.DataFrame, rows: Integers | Flags | slice = slice(None)) -> int:
    return int(np.count_nonzero(starts_stock(stock_codes(bars)[rows])))


def rows_of(bars: pd.DataFrame, kept: Flags) -> pd.DataFrame:
    """The flagged rows. It empties `bars` a column at a time, so that the table is never in memory twice."""
    chosen = slice(None) if kept.all() else kept
    return pd.DataFrame({name: bars.pop(name).array[chosen] for name in list(bars)}, copy=False)


def without_unused_symbols(bars: pd.DataFrame) -> pd.Categorical:
    """As pandas' `remove_unused_categories`, which would sort every row."""
    stock, symbols = stock_codes(bars), bars["symbol"].cat.categories
    present = np.isin(np.arange(len(symbols)), stock[starts_stock(stock)])
    return pd.Categorical.from_codes((present.cumsum() - 1).astype(stock.dtype)[stock], symbols[present])
