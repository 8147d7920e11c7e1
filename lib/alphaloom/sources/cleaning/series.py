"""Each stock's adjusted series, read off a table of the bars that traded.

While it is being cleaned, the table has two columns of its own. `step` is the log change of the stock's factor since
its last bar: 0.69 on the day of a 2-for-1 split. `announced` is the step that a column spoke of, applied or not.
"""

import numpy as np
import pandas as pd

from alphaloom.compute.compiled import inlined, kernel
from alphaloom.sources.rows import fill_by_blocks, set_column, starts_stock, stock_codes, stock_edges
from alphaloom.types import Flags, Floats, Integers

HISTORY = 20  # bars that say what is usual for a stock


def first_bars(bars: pd.DataFrame) -> Flags:
    return starts_stock(stock_codes(bars))


def log_moves(bars: pd.DataFrame, price: str) -> Floats:
    """From each stock's last close to this bar's `price`, adjusted by the steps so far; NaN on its first bar."""
    now, before, steps = bars[price].to_numpy()[1:], bars["close"].to_numpy(), bars["step"].to_numpy()[1:]
    moves = np.empty(len(bars), np.float32)
    fill_by_blocks(moves[1:], lambda rows: np.log(now[rows] / before[rows]) + steps[rows])
    moves[first_bars(bars)] = np.nan
    return moves


def start_steps(bars: pd.DataFrame) -> None:
    """Give the bars their `step` and `announced`, with no event yet."""
    set_column(bars, "step", np.zeros(len(bars)))
    set_column(bars, "announced", np.zeros(len(bars), np.float32))


def add_steps(bars: pd.DataFrame, name: str, rows: Integers, sizes: Floats) -> None:
    """Add to the column `step` or `announced` at these rows, which may repeat."""
    rows, place = np.unique(rows, return_inverse=True)
    values = bars[name].to_numpy()[rows]
    np.add(values, np.bincount(place, sizes, len(rows)), out=values, casting="unsafe")
    bars.iloc[rows, bars.columns.get_loc(name)] = values


def neighbours(bars: pd.DataFrame, values: Floats, rows: Integers, offsets: Integers) -> Floats:
    """Rows x offsets: the values that many bars from each row, and NaN past either end of its stock."""
    stock, edges = stock_codes(bars)[rows, None], stock_edges(bars)
    wanted = rows[:, None] + offsets
    found = values.take(wanted, mode="clip")
    found[(wanted < edges[stock]) | (wanted >= edges[1:][stock])] = np.nan
    return found


def history(bars: pd.DataFrame, values: Floats, rows: Integers) -> Floats:
    """Rows x `HISTORY`: the values of the bars before each row, the latest first."""
    return neighbours(bars, values, rows, -1 - np.arange(HISTORY))


def next_values(bars: pd.DataFrame, values: Floats, rows: Integers) -> Floats:
    return neighbours(bars, values, rows, np.array([1]))[:, 0]


def medians(windows: Floats) -> Floats:
    """Of each row's known values; NaN if it has none."""
    known = np.count_nonzero(~np.isnan(windows), axis=1)
    middle = np.stack([(known - 1) // 2, known // 2], axis=1).clip(0)
    return np.take_along_axis(np.sort(windows, axis=1), middle, axis=1).mean(axis=1)


def days_since_last_bar(bars: pd.DataFrame, rows: Integers) -> Integers:
    """In weekdays, so that it doesn't depend on which other stocks the file holds."""
    dates = bars["date"].to_numpy()
    return np.busday_count(dates[rows - 1].astype("datetime64[D]"), dates[rows].astype("datetime64[D]")).clip(1)


def compounded(bars: pd.DataFrame, steps: Floats) -> Floats:
    """Each stock's product of its steps so far, which is 1 on its first bar."""
    return _compounded(steps, first_bars(bars), np.ones(len(bars), np.float32))


def rebased_factor(bars: pd.DataFrame) -> Floats:
    """The factor that makes each stock's first close 1. A vendor's own level knows of later splits."""
    return _compounded(bars["step"].to_numpy(), first_bars(bars), bars["close"].to_numpy())


@kernel
def _compounded(steps: Floats, first: Flags, base: Floats) -> Floats:
    factor, level = np.empty(len(steps)), 1.0
    for row in range(len(steps)):
        if first[row]:
            level = 1.0 / base[row]
        elif steps[row] != 0:
            level *= np.exp(steps[row])
        factor[row] = level
    return factor


@kernel
def traded_prices(prices: Floats, scale: Floats) -> Floats:
    """The `traded_price` of each."""
    raw = np.empty(len(prices), np.float32)
    for row in range(len(prices)):
        raw[row] = traded_price(prices[row], scale[row])
    return raw


@inlined
def traded_price(adjusted: float, scale: float) -> float:
    """An adjusted price times its scale, less float32's rounding, so that price limits can be judged in cents."""
    price = np.float64(adjusted) * scale
    cents = np.rint(price * 100) / 100
    return cents if abs(cents - price) < 3e-7 * price else price
