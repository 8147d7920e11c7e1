"""An exchange's trading days around one day of the bars: which comes next, and whether the bars lack any."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np
import pandas as pd

from alphaloom.errors import InputError, did_you_mean
from alphaloom.market import Panel
from alphaloom.market.panel import Dates
from alphaloom.market.symbols import market_of

logger = logging.getLogger(__name__)

WEEKDAYS = "weekdays"
_EXCHANGES = {"cn": "XSHG", "us": "XNYS", "jp": "XTKS"}
_YEAR = np.timedelta64(366, "D")
_LONGEST_HOLIDAY = np.timedelta64(21, "D")
# Bars on more of a year's holidays than this are of some other calendar.
_MOST_STRAY_DAYS = 2
# A trading day with no bars is refused for this many days after it.
_RECENT_DAYS = 5


def current_time() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, eq=False)
class Calendar:
    """The calendar as seen from `today`, a day of the bars. `closes` has each trading day's closing time, if known."""

    name: str
    today: np.datetime64
    tomorrow: np.datetime64
    closes: pd.Series | None = None
    missing: tuple[np.datetime64, ...] = ()  # recent trading days with no bars

    @classmethod
    def around(cls, panel: Panel, day: int, setting: str = "auto") -> Self:
        """`setting` is `live.calendar`. Holidays are known ahead, so a later bar may say which day came next."""
        today, known = panel.dates[day], panel.dates[: day + 1]
        name = _EXCHANGES.get(market_of(panel.symbols, panel.rules), WEEKDAYS) if setting == "auto" else setting
        is_invented = panel.synthetic and setting == "auto"
        closes = None if name == WEEKDAYS or is_invented else _closing_times(name, known)
        later = panel.dates[day + 1 : day + 2]
        if closes is None:
            return cls(WEEKDAYS, today, later[0] if len(later) else np.busday_offset(today, 1, roll="backward"))
        sessions = closes.index.to_numpy().astype("datetime64[D]")
        recent = sessions[(sessions < today) & (sessions > known[0])][-_RECENT_DAYS:]
        tomorrow = later[0] if len(later) else sessions[sessions > today][0]
        return cls(name, today, tomorrow, closes, tuple(np.setdiff1d(recent, known)))

    def require_no_gap(self) -> None:
        """Refuse bars that skip a recent trading day: two days' moves would count as one."""
        if self.missing:
            raise InputError(
                f"the bars lack {', '.join(map(str, self.missing))}, when {self.name} traded: add them. "
                f"If it was closed after all, use --set live.calendar={WEEKDAYS}"
            )

    def require_current(self) -> None:
        """Refuse to take `today` for the present day if it hasn't closed yet, or if the next one has."""
        now = current_time()
        if self.closes is None:  # with no closing time, only a whole day that has passed is sure to be over
            has_closed = True
            is_stale = np.datetime64(now.astimezone().date()) > self.tomorrow
        else:
            has_closed = self.closes.get(pd.Timestamp(self.today), now) <= now
            is_stale = self.closes[pd.Timestamp(self.tomorrow)] <= now
        if not has_closed:
            raise InputError(f"the bars of {self.today} are unfinished, since {self.name} hasn't closed: run it later")
        if is_stale:
            raise InputError(
                f"the bars are stale: they end on {self.today}, and the next trading day, {self.tomorrow}, is over. "
                f"Add the newer bars, or plan as of that close with --date {self.today}"
            )


def _closing_times(name: str, known: Dates) -> pd.Series | None:
    """By trading day, from a year before the last of the `known` days to the next after it. None if it can't serve."""
    import exchange_calendars

    names = exchange_calendars.get_calendar_names()
    if name not in names:
        raise InputError(
            f"live.calendar: {name} is not a calendar of exchange_calendars{did_you_mean(name.upper(), names)}"
        )
    today = known[-1]
    calendar = _calendar_within_bounds(name, today)
    if calendar is None or calendar.last_session <= pd.Timestamp(today):
        logger.warning(
            f"exchange_calendars doesn't know the holidays of {name} around {today}, so every weekday is taken to "
            "be a trading day. Run `pip install --upgrade exchange_calendars`."
        )
        return None
    sessions = calendar.sessions.to_numpy().astype("datetime64[D]")
    strays = np.setdiff1d(known[known >= sessions[0]], sessions)
    if len(strays) > _MOST_STRAY_DAYS:
        logger.warning(
            f"There are bars on holidays of {name}, such as {strays[-1]}, so every weekday is taken to be a trading "
            "day. Name the right exchange in live.calendar."
        )
        return None
    return calendar.closes


def _calendar_within_bounds(name: str, today: np.datetime64) -> Any:
    """The library refuses any span that reaches past the last year whose holidays an exchange has announced."""
    import exchange_calendars

    end_of_year = (today.astype("datetime64[Y]") + 1).astype("datetime64[D]") - 1
    for end in (today + _LONGEST_HOLIDAY, end_of_year):
        try:
            return exchange_calendars.get_calendar(name, start=str(today - _YEAR), end=str(end))
        except ValueError:
            continue
    return None
