"""Mainland China's boards, price limits and stamp duty."""

from collections.abc import Sequence

import numpy as np

from alphaloom.market.panel import Dates
from alphaloom.market.symbols import a_share_code, board, under_chinese_rules
from alphaloom.types import Flags, Floats, Integers

_NEVER, _ALWAYS = "9999-01-01", "1900-01-01"
# Each board's (from this date, limit in percent, limit for an ST stock).
_LIMITS = {
    "main": [("1996-12-16", 10, 5), ("2026-07-06", 10, 10)],
    "chinext": [(_ALWAYS, 10, 5), ("2020-08-24", 20, 20)],
    "star": [(_ALWAYS, 20, 20)],
    "beijing": [(_ALWAYS, 30, 30)],
    "fund": [(_ALWAYS, 10, 10)],
    "star_fund": [(_ALWAYS, 20, 20)],
}
FUND_BOARDS = ("fund", "star_fund")
# A stock that lists from this date has no limit on its first days.
_FREE_START = {"main": "2023-04-10", "chinext": "2020-08-24", "star": _ALWAYS}
FREE_DAYS = 5
# The least that can be bought, and the step above it.
_LOTS = {"star": (200, 1), "beijing": (100, 1)}
_USUAL_LOT = (100, 100)
# From this date: the buyer's rate and the seller's.
_STAMP_DUTY = [
    (_ALWAYS, 0.002, 0.002),
    ("2005-01-24", 0.001, 0.001),
    ("2007-05-30", 0.003, 0.003),
    ("2008-04-24", 0.001, 0.001),
    ("2008-09-19", 0.0, 0.001),
    ("2023-08-28", 0.0, 0.0005),
]


def lots(symbols: Sequence[str]) -> Floats:
    """Two rows: each stock's smallest purchase, and its step."""
    return np.array([_LOTS.get(board(symbol), _USUAL_LOT) for symbol in symbols], float).T


def stamp_duty(dates: Dates) -> Floats:
    """Two rows: each day's rate for buyers, and for sellers."""
    starts = np.array([row[0] for row in _STAMP_DUTY], "datetime64[D]")
    return np.array([row[1:] for row in _STAMP_DUTY])[np.searchsorted(starts, dates, side="right") - 1].T


def limit_percent(boards: np.ndarray, stock: Integers, dates: Dates, is_st: Flags) -> Floats:
    """The limit of each bar, from its stock's place in `boards`, its date and its ST flag; NaN before any limits."""
    percent = np.full(len(stock), np.nan)
    for name, periods in _LIMITS.items():
        on_board = (boards == name)[stock]
        for start, usual, special in periods:
            applies = on_board & (dates >= np.datetime64(start))
            percent[applies] = np.where(is_st[applies], special, usual)
    return percent


def widest_limits(symbols: Sequence[str], setting: str = "auto") -> Floats:
    """The widest daily limit that each stock's board has had, as a share of its price; infinite outside China.

    `setting` is `data.market`.
    """
    widest = {name: max(usual for _, usual, _ in periods) / 100 for name, periods in _LIMITS.items()}
    widest["fund"] = widest["star_fund"]  # a fund's code doesn't show whether it tracks ChiNext
    limits = [widest[board(symbol)] if a_share_code(symbol) else np.inf for symbol in symbols]
    return np.where(under_chinese_rules(symbols, setting), limits, np.inf).astype(np.float32)


def starts_without_limit(symbols: Sequence[str], listed: Dates) -> Flags:
    return listed >= np.array([_FREE_START.get(board(symbol), _NEVER) for symbol in symbols], "datetime64[D]")


def limit_ticks(reference: Floats | Integers, percent: Floats, inward: Flags | bool = False) -> Floats:
    """A limit price in ticks, rounded half up or, as in Beijing, `inward` to the reference price.

    Whole ticks times whole percents are exact in float64.
    """
    hundredths = reference * (100 + percent)
    return np.floor((hundredths + np.where(inward, np.where(percent > 0, 0, 99), 50)) / 100)
