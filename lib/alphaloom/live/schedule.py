"""Whether tomorrow is a rebalance, and whether the last one was missed."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from alphaloom.live.calendar import Calendar
from alphaloom.live.journal import Entry
from alphaloom.market.panel import Dates
from alphaloom.market.period_starts import starts_period


def is_rebalance(calendar: Calendar, dates: Dates, every: int | str, earlier: Sequence[Entry]) -> bool:
    """`dates` are the bars' up to today, and `earlier` the journal's accounts before it.

    A number of days counts from the last rebalance. One that an unforeseen holiday hid is made up on the next evening.
    """
    if isinstance(every, int):
        last = last_rebalance(earlier)
        return last is None or int(np.sum(dates > np.datetime64(last))) >= every
    if starts_period(np.array([calendar.today, calendar.tomorrow]), every)[0]:
        return True
    if not earlier or len(dates) < 2 or earlier[-1].date != dates[-2].item() or earlier[-1].kind == "rebalance":
        return False
    return earlier[-1].account.trade_date < calendar.today.astype(date) and bool(starts_period(dates[-2:], every)[0])


def missed_rebalance(dates: Dates, every: int | str, accounts: Sequence[Entry]) -> date | None:
    """The last rebalance day among the `dates`, if the journal was running by then and has planned none since."""
    if isinstance(every, int) or not accounts:
        return None
    eves = np.flatnonzero(starts_period(dates, every))
    if not len(eves):
        return None
    eve, last = dates[eves[-1]].item(), last_rebalance(accounts)
    is_missed = accounts[0].date <= eve and (last is None or last < eve)
    return dates[eves[-1] + 1].item() if is_missed else None


def last_rebalance(accounts: Sequence[Entry]) -> date | None:
    """The evening on which it was planned."""
    return next((entry.date for entry in reversed(accounts) if entry.kind == "rebalance"), None)
