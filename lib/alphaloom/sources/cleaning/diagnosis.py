"""Signs that a whole file would mislead: prices not adjusted, or adjusted by subtraction; lost dates; survivors."""

import numpy as np
import pandas as pd

from alphaloom.compute.compiled import kernel
from alphaloom.errors import InputError
from alphaloom.market.a_shares import widest_limits
from alphaloom.sources.cleaning.findings import Findings
from alphaloom.sources.cleaning.series import first_bars
from alphaloom.sources.cleaning.volume import TradedValue
from alphaloom.sources.rows import count_stocks, day_numbers, example, few_stocks, rows_by_day, stock_codes
from alphaloom.types import Flags, Floats, Integers

_REMEDY = (
    "Give raw prices with an adj_factor, adj_close or pre_close column, or with dividend and split columns, or prices "
    "adjusted by multiplying. If they are right as they are, set data.check_adjustment to false"
)
_LONGEST_CLOSURE, _LONGEST_HOLIDAY = 62, 21  # in calendar days
_WITNESSES = 3  # stocks that trade on both sides of a hole in the dates
_MAGNIFIED_DAYS = 10


def refuse_negative_prices(table: pd.DataFrame) -> None:
    """In more than a few stocks, they come of subtracting dividends."""
    stock, high = stock_codes(table), table["high"].to_numpy()
    rows = np.flatnonzero(high[1:] < 0) + 1
    moved = (stock[rows] == stock[rows - 1]) & (high[rows] != high[rows - 1])  # a mark for "no price" never moves
    rows = rows[moved & (high[rows - 1] < 0) & (high[rows] >= table["low"].to_numpy()[rows])]
    if len(rows) and count_stocks(table, rows) > few_stocks(count_stocks(table)):
        raise _subtracted(f"they are negative ({example(table, rows[0] - 1)})")


def refuse_subtracted_adj_close(bars: pd.DataFrame, adjusted: Floats) -> None:
    """Between ex-dates it keeps its ratio to the close. After a subtraction it keeps its distance instead."""
    close, stock = bars["close"].to_numpy(), stock_codes(bars)
    rounding = 1e-4 + 0.01 / adjusted + 0.01 / close
    rows = np.flatnonzero((np.abs(bars["step"].to_numpy()) > rounding) & ~first_bars(bars))
    rows = rows[np.abs(close[rows] - adjusted[rows] - close[rows - 1] + adjusted[rows - 1]) < 0.011]
    if np.count_nonzero(np.bincount(stock[rows]) >= _MAGNIFIED_DAYS) > few_stocks(count_stocks(bars)):
        raise _subtracted(f"adj_close moves by as many cents as the raw close does ({example(bars, rows[0])})")


def refuse_subtracted_prices(bars: pd.DataFrame, value: TradedValue, market: str) -> None:
    """Subtracting later dividends from prices magnifies every earlier return, and tells of those dividends.

    Raw over adjusted price only ever steps down, at ex-dates, but after a subtraction it also rises when prices fall.
    The day's raw vwap lies within its raw bar, which pins that ratio between two bounds. An A-share that closes just
    past its limit, at a price below the raw one, is a sign too.
    """
    volume, low, high, close = (bars[name].to_numpy() for name in ("volume", "low", "high", "close"))
    raw, slack = value.raw_vwap(), np.float32(5e-4) + 1 / volume + np.float32(0.005) / low  # each was rounded
    rises = _rises(raw / high * (1 - slack), raw / low * (1 + slack), low, first_bars(bars))
    if value.forward_adjusted:
        market = "cn" if market == "auto" and value.lot == 100 else market  # bare codes, but China's lots
        limits = widest_limits(list(bars["symbol"].cat.categories), market)[stock_codes(bars)]
        excess = np.abs(close / np.roll(close, 1) - 1) - limits - np.float32(0.02) / close
        rows = np.flatnonzero((excess > 5e-4) & (excess < 0.02) & ~first_bars(bars))
        at_extreme = (close[rows] == high[rows]) | (close[rows] == low[rows])
        rises[rows[at_extreme & (raw[rows] > 1.01 * close[rows])]] = 1
    stock = stock_codes(bars)
    with_falls, others = (np.bincount(stock[rises == kind], minlength=stock.max() + 1) for kind in (1, 2))
    if np.count_nonzero((with_falls >= 2) & (with_falls > 3 * others)) > few_stocks(count_stocks(bars)):
        where = example(bars, np.flatnonzero((stock == with_falls.argmax()) & (rises == 1))[0])
        raise _subtracted(f"they move further than amount / volume does, or than price limits allow ({where})")


def refuse_unadjusted(bars: pd.DataFrame, findings: Findings) -> None:
    """For prices with no adjusting column. If more than a few stocks lack their splits, all lack their dividends."""
    kinds = {"missed_splits": "like a split", "gaps_past_limit": "past the daily price limit"}
    found = {kind: findings.acted_on(kind) for kind in kinds}
    if len({symbol for table in found.values() for symbol in table["symbol"]}) > few_stocks(count_stocks(bars)):
        kind = max(found, key=lambda kind: len(found[kind]))
        raise InputError(
            "the prices look unadjusted, so splits and dividends would count as returns; overnight gaps "
            f"{kinds[kind]}: {len(found[kind]):,} ({findings.examples(kind)}). {_REMEDY}. "
            "If only their splits are missing, set data.prices to adjusted, and those are mended"
        )


def check_calendar(bars: pd.DataFrame) -> list[str]:
    """Refuse bars that lack months on end, whose move would count as one day's. A shorter hole gets a note."""
    day = day_numbers(bars)
    days = rows_by_day(day).index.to_numpy()
    notes = []
    for at in np.flatnonzero(np.diff(days) > _LONGEST_HOLIDAY):
        last, next_ = days[at : at + 2]
        across = np.count_nonzero((day[:-1] == last) & (day[1:] == next_) & ~first_bars(bars)[1:])
        hole = f"between {last.astype('datetime64[D]')} and {next_.astype('datetime64[D]')}"
        if across >= _WITNESSES and next_ - last > _LONGEST_CLOSURE:
            raise InputError(f"the bars have no dates {hole}: add the missing ones, or leave out those before them")
        if across >= _WITNESSES:
            notes.append(f"The bars have no dates {hole}, so the move across them counts as one day's.")
    return notes


def survivorship_note(bars: pd.DataFrame) -> list[str]:
    """A real market loses a few percent of its stocks every year."""
    first = first_bars(bars)
    first_days, last_days = day_numbers(bars[first]), day_numbers(bars[np.roll(first, -1)])
    years = (last_days.max() - first_days.min()) / 365
    ended = np.count_nonzero(last_days < last_days.max() - 60)
    if years < 2 or len(last_days) * years < 100 or ended > 0.001 * years * len(last_days):
        return []
    return [
        f"Of {len(last_days):,} stocks, {ended or 'none'} stop trading in {years:.0f} years. The universe looks like "
        "survivors only, which flatters returns."
    ]


def _subtracted(evidence: str) -> InputError:
    return InputError(
        "the prices look adjusted by subtracting dividends, as akshare's and TDX's are, "
        f"so their returns are wrong: {evidence}. {_REMEDY}"
    )


@kernel
def _rises(least: Floats, most: Floats, price: Floats, starts: Flags) -> Integers:
    """Where the bounds force a ratio up two days running: 1 if the price fell since its ceiling was set, else 2."""
    rises = np.zeros(len(starts), np.int8)
    ceiling, price_then = np.inf, 0.0
    for row in range(len(starts) - 1):
        ceiling = np.inf if starts[row] else ceiling
        if starts[row + 1] or not (0 < least[row] <= most[row + 1] and 0 < least[row + 1] <= most[row]):
            continue  # one day alone may be a vendor's error
        if min(least[row], least[row + 1]) > ceiling:
            rises[row], ceiling = 1 if price[row] < 0.95 * price_then else 2, np.inf
        if max(most[row], most[row + 1]) < ceiling:
            ceiling, price_then = max(most[row], most[row + 1]), price[row]
    return rises
