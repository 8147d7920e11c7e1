"""Signs that a whole data set would mislead: prices not adjusted, or adjusted by subtraction, or only survivors."""

import numpy as np
import pandas as pd

from alphaloom.market.a_shares import widest_limits
from alphaloom.runtime.compiled import Flags, Floats, Integers, kernel
from alphaloom.runtime.errors import InputError
from alphaloom.sources.rows import calendar_positions, day_numbers, example, starts_stock, stock_codes

_REMEDY = (
    "Give raw prices with an adj_factor, adj_close or pre_close column, or prices adjusted by multiplying. "
    "If they are right as they are, set data.check_adjustment to false"
)
_SHARE_OF_STOCKS = 0.02
_SPLITS = np.log([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 50])
_NEARBY_ROWS = 10


def refuse_subtracted(bars: pd.DataFrame, amount: Floats | None) -> None:
    """Subtracting later dividends from prices magnifies every earlier return, and tells of those dividends."""
    stock, high = stock_codes(bars), bars["high"].to_numpy()
    negative = (high < 0) & (high >= bars["low"].to_numpy())
    moved = (stock[1:] == stock[:-1]) & (high[1:] != high[:-1])  # a vendor's mark for "no price" never moves
    if len(rows := np.flatnonzero(negative[1:] & negative[:-1] & moved)):
        evidence = f"they are negative ({example(bars, rows[0])})"
    elif amount is not None and (row := _first_magnified(bars, amount)) is not None:
        evidence = f"they move further than amount / volume does, or than price limits allow ({example(bars, row)})"
    else:
        return
    raise InputError(
        "the prices look adjusted by subtracting dividends, as akshare's and TDX's are, "
        f"so their returns are wrong: {evidence}. {_REMEDY}"
    )


def refuse_unadjusted(bars: pd.DataFrame) -> list[str]:
    """Real crashes happen, so a few suspects among many stocks get only a note."""
    stock, open_, close = stock_codes(bars), bars["open"].to_numpy(), bars["close"].to_numpy()
    gap = np.log(open_ / np.roll(close, 1))
    rows = np.flatnonzero(
        ~starts_stock(stock) & (np.abs(gap) > 0.11) & np.isfinite(gap) & (bars["volume"].to_numpy() > 0)
    )
    rows = rows[bars["high"].to_numpy()[rows] > bars["low"].to_numpy()[rows]]
    if not len(rows):
        return []
    # A split stands alone. A gap that is soon undone, or one among many, is something that no adjustment would mend.
    crowded = (stock[rows[1:]] == stock[rows[:-1]]) & (np.diff(rows) <= _NEARBY_ROWS)
    lasting = ~(np.append(crowded, False) | np.append(False, crowded)) & (rows >= _NEARBY_ROWS)
    tests = {"past the daily price limit": _past_limits(bars, rows, gap), "like a split": _like_splits(bars, rows, gap)}
    notes = []
    for what, weights in tests.items():
        row = rows[weights.argmax()]
        worst = f"{example(bars, row)}, {np.expm1(gap[row]):+.0%}"
        found = f"overnight gaps {what}: {np.count_nonzero(weights > 0):,} ({worst})"
        if (weights * (lasting | (weights < 0))).sum() >= max(1, _SHARE_OF_STOCKS * len(bars["symbol"].cat.categories)):
            raise InputError(f"the prices look unadjusted, so splits would count as returns; {found}. {_REMEDY}")
        notes += [f"The prices are taken as adjusted, but check their {found}."] * bool(weights.max() >= 1)
    return notes


def survivorship_note(stock: Integers, day: Integers) -> list[str]:
    """For the bars that traded. A real market loses a few percent of its stocks every year."""
    years, last_days = np.ptp(day) / 365, day[np.roll(starts_stock(stock), -1)]
    ended = np.count_nonzero(last_days < day.max() - 60)
    if years < 2 or len(last_days) * years < 100 or ended > 0.001 * years * len(last_days):
        return []
    return [
        f"Of {len(last_days):,} stocks, {ended or 'none'} stop trading in {years:.0f} years. The universe looks like "
        "survivors only, which flatters returns."
    ]


def _first_magnified(bars: pd.DataFrame, amount: Floats) -> int | None:
    """Raw over adjusted price only ever steps down, at ex-dates. After a subtraction it also rises when prices fall.

    The day's raw vwap lies within its bar, which pins that ratio between two bounds. An A-share
    that closes just past its limit, on a day when the ratio is not 1, is a sign too.
    """
    stock, volume, low, high = stock_codes(bars), *(bars[name].to_numpy() for name in ("volume", "low", "high"))
    raw, slack = amount / volume, np.float32(5e-4) + 1 / volume + np.float32(0.005) / low  # each was rounded
    rises = _rises(raw / high * (1 - slack), raw / low * (1 + slack), low, starts_stock(stock))
    close = bars["close"].to_numpy()
    excess = np.abs(close / np.roll(close, 1) - 1) - _limits(bars)[stock] - np.float32(0.02) / close
    rows = np.flatnonzero((excess > 5e-4) & (excess < 0.02) & ~starts_stock(stock))
    basis = np.log10(raw[rows] / close[rows])
    at_extreme = (close[rows] == high[rows]) | (close[rows] == low[rows])
    rises[rows[at_extreme & (np.abs(basis - basis.round()) > 0.004)]] = 1
    with_falls, others = (np.bincount(stock[rises == kind], minlength=stock.max() + 1) for kind in (1, 2))
    drifting = np.flatnonzero((with_falls >= 2) & (with_falls > 3 * others))
    if len(drifting) < max(1, _SHARE_OF_STOCKS * len(with_falls)):
        return None
    return int(np.flatnonzero((stock == with_falls.argmax()) & (rises == 1))[0])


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


def _limits(bars: pd.DataFrame) -> Floats:
    return widest_limits(list(bars["symbol"].cat.categories))


def _past_limits(bars: pd.DataFrame, rows: Integers, gap: Floats) -> Floats:
    """An A-share can't open past its limit. Gaps upwards count against, since no split makes those."""
    stock, day = stock_codes(bars), calendar_positions(day_numbers(bars))
    settled = (rows >= 5) & (stock[rows - np.minimum(rows, 5)] == stock[rows]) & (day[rows] - day[rows - 1] == 1)
    settled &= bars["volume"].to_numpy()[rows - 1] > 0
    beyond = settled & (np.abs(np.expm1(gap[rows])) > _limits(bars)[stock[rows]] + 0.03)
    return np.where(gap[rows] < 0, 1, -2) * beyond


def _like_splits(bars: pd.DataFrame, rows: Integers, gap: Floats) -> Floats:
    """A round ratio on a calm day. It counts in full if the volume steps the other way, and by a third if not."""
    near_ratio = np.abs(np.abs(gap[rows, None]) - _SPLITS).min(axis=1) < 0.04
    high, low, volume = (bars[name].to_numpy() for name in ("high", "low", "volume"))
    steps = np.arange(_NEARBY_ROWS)
    before, after = (
        np.median(volume[(rows[:, None] + offsets).clip(0, len(volume) - 1)], axis=1) for offsets in (-1 - steps, steps)
    )
    calm = (high[rows] < 1.15 * low[rows]) & (volume[rows] * np.exp(gap[rows]) < 3 * before)
    return near_ratio * calm * np.where(np.log(before / after) / gap[rows] > 0.3, 1, 0.34)
