"""Which stocks stand at a daily price limit, where they can't be bought or can't be sold.

Limits that come with the data overrule China's table. Each bar is judged from itself and the bars before it.
"""

import numpy as np

from alphaloom.market import a_shares
from alphaloom.market.panel import Panel
from alphaloom.market.symbols import board, under_chinese_rules
from alphaloom.types import Flags, Floats, Integers

UP, DOWN = 1, -1
_COLUMNS = {UP: "limit_up", DOWN: "limit_down"}
_EXTREMES = {UP: "high", DOWN: "low"}
# Rounding to cents can leave a limit move this far short of the limit.
_RETURN_SLACK = 0.003
# No move to one of China's limits is smaller, so most bars need no closer look.
_LEAST_LIMIT_MOVE = 0.025
_ROUNDING = 1e-6
_A_CENT = 0.0101


def at_limit(panel: Panel, days: slice, side: int, price: str = "close") -> Flags:
    """Days x stocks: whether that price of the bar is at its upper (`UP`) or lower (`DOWN`) limit."""
    rows = np.arange(*days.indices(len(panel.dates)))
    chinese = under_chinese_rules(panel.symbols, panel.rules)
    is_given = _COLUMNS[side] in panel.quotes
    if "close" not in panel.quotes or not (is_given or chinese.any()):
        return np.zeros((len(rows), len(panel.symbols)), bool)
    moves = panel.returns(days, price)
    locked = _by_chinas_table(panel, rows, side, price, moves, chinese)
    return _by_the_data(panel, days, side, price, moves, locked) if is_given else locked


def _by_chinas_table(panel: Panel, rows: Integers, side: int, price: str, moves: Floats, chinese: Flags) -> Flags:
    row, stock = np.divmod(np.flatnonzero((side * moves > _LEAST_LIMIT_MOVE) & chinese), len(chinese))
    day, move = rows[row], moves[row, stock].astype(np.float64)
    boards = np.array([board(symbol) for symbol in panel.symbols])
    is_fund = np.isin(boards, a_shares.FUND_BOARDS)
    is_st = panel.quotes["is_st"][day, stock] > 0 if "is_st" in panel.quotes else np.zeros(len(day), bool)
    percent = a_shares.limit_percent(boards, stock, panel.dates[day], is_st)

    ticks_per_yuan = np.where(is_fund, 1000.0, 100.0)[stock]
    close = panel.quotes["close"][day, stock] * ticks_per_yuan
    ticks = close * panel.fields[price][day, stock] / panel.fields["close"][day, stock]
    previous = panel.quotes["close"][panel.last_traded[day - 1, stock], stock] * ticks_per_yuan
    reference = np.round(ticks / (1 + move))  # on an ex-date, the ex-rights price
    slack = reference != np.round(previous)  # a factor gives the ex-rights price only to a tick
    limit = a_shares.limit_ticks(reference, side * percent, inward=(boards == "beijing")[stock])
    is_exact = panel.raw_prices & _is_whole(close) & _is_whole(previous)
    beyond = np.where(is_exact, side * (np.round(ticks) - limit) + slack, side * move - percent / 100 + _RETURN_SLACK)
    is_past = beyond >= np.where(is_exact, 1, 2 * _RETURN_SLACK)

    # A first bar may be only where the file starts, and a fund's code doesn't show whether its limit is wider.
    # So for these a price right at the limit counts, and one past it doesn't.
    first = _recent_first_bars(panel, rows)
    is_new = (first > 0) & a_shares.starts_without_limit(panel.symbols, panel.dates[first])
    may_be_free = is_fund[stock] | is_new[stock] & (day < first[stock] + a_shares.FREE_DAYS)
    locked = np.zeros(moves.shape, bool)
    locked[row, stock] = (beyond >= 0) & ~(may_be_free & is_past)
    return locked


def _recent_first_bars(panel: Panel, rows: Integers) -> Integers:
    """Each stock's first bar, or 0 if that is too long before these rows to matter."""
    start, stop = (max(0, rows[0] - a_shares.FREE_DAYS), rows[-1] + 1) if len(rows) else (0, 1)
    return np.where(panel.last_traded[start] < 0, start + panel.traded[start:stop].argmax(axis=0), 0)


def _by_the_data(panel: Panel, days: slice, side: int, price: str, moves: Floats, otherwise: Flags) -> Flags:
    """The limit columns hold prices, which may be on another basis than the bars, or flags."""
    column = panel.quotes[_COLUMNS[side]]
    limit, adjusted = column[days], panel.fields[price][days]
    quoted = panel.quotes["close"][days] * (adjusted / panel.fields["close"][days])
    at_extreme = side * (adjusted / panel.fields[_EXTREMES[side]][days] - 1) >= -_ROUNDING
    reached = (limit > 0) & (side * (quoted - limit) >= -_ROUNDING * quoted)
    right_at = at_extreme & (np.abs(quoted - limit) <= _ROUNDING * quoted)
    locked = reached if panel.raw_prices else otherwise | right_at

    if _COLUMNS[-side] in panel.quotes:
        # The two limits lie either side of the reference price, so they show their own basis and their width.
        middle = (limit + panel.quotes[_COLUMNS[-side]][days]) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            by_return = side * (moves - (limit / middle - 1)) >= -_RETURN_SLACK
            same_basis = np.abs(quoted / (1 + moves) - middle) <= _A_CENT
        judged = np.where(same_basis, reached, by_return | right_at & panel.raw_prices)
        locked = np.where(np.isnan(middle), locked, judged)

    # J-Quants' flags say that the limit was touched, so the limit is that day's high or low.
    holds_flags = np.logical_and.accumulate(((column == 0) | (column == 1) | np.isnan(column)).all(axis=1))
    locked = np.where(holds_flags[days, None], (limit == 1) & at_extreme, locked)
    return np.where(np.isnan(limit), otherwise, locked)


def _is_whole(ticks: Floats) -> Flags:
    return np.abs(ticks - np.round(ticks)) <= 2e-7 * ticks
