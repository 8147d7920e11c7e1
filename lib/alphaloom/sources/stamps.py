"""Dates that come with a time of day, and the trading day that each one means.

A daily bar is stamped with the exchange's midnight, open or close. Saved in UTC, a midnight east of Greenwich falls on
the day before: Monday in Frankfurt is 23:00 on Sunday. Yet 21:00 is both Moscow's midnight and New York's close. So the
weekdays decide: stamps that fall on Sundays and not on Fridays mean the next day.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from typing import Self

import numpy as np
import pyarrow as pa

from alphaloom.market.panel import Dates
from alphaloom.sources.cells import CellError, distinct_texts, is_blank
from alphaloom.types import Flags, Integers

_CLOCK = re.compile(r"(.+?)(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? *([AP]M)? *(Z|[A-Z]{3,4}|[-+][\d:]+)?")
_DIGITS_ONLY = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)[T ]?([0-2]\d)([0-5]\d)(?:([0-5]\d)(?:\d{3})?)?")
_SPREADSHEET_TIME = re.compile(r"([2-6]\d{4})(\.\d+)")
_UTC = re.compile(r"Z|UTC|GMT|[-+][0:]+")
_UNIX_TIME = re.compile(r"-?\d{9,19}(\.\d+)?|-?\d(\.\d+)?e\+(0\d|1[0-8])")
_UNIX_YEAR_1973 = 1e8
_UNIX_YEAR_2100 = 4.1e9

_HOUR = 3600
# In UTC, from Auckland's summer to London's.
_MIDNIGHTS = [*range(11 * _HOUR, 24 * _HOUR, _HOUR), 18 * _HOUR + 1800]
_NEW_YORK_CLOSES = [20 * _HOUR, 21 * _HOUR]
_FRIDAY, _SUNDAY = 4, 6
_ENOUGH_FOR_A_STOCK = 10


class Zone(IntEnum):
    UNKNOWN = 0
    UTC = 1
    LOCAL = 2


@dataclass(frozen=True)
class Stamps:
    """A column of dates and times, as its distinct values and each row's position among them."""

    days: Dates  # as written
    clocks: Integers  # seconds since midnight
    zones: Integers
    codes: Integers

    @classmethod
    def of(cls, days: Sequence[date | None], clocks: Sequence[tuple[int, Zone]], codes: Integers) -> Self:
        seconds, zones = np.array(clocks, np.int64).T
        return cls(np.array(days, "datetime64[D]"), seconds, zones, codes)

    def trading_days(self, stocks: Integers) -> Dates:
        """Each row's day at its exchange. `stocks` numbers the rows' symbols."""
        days = self.days.astype("datetime64[s]")[self.codes]
        may_be_midnight = np.isin(self.clocks, _MIDNIGHTS) & (self.zones != Zone.LOCAL)
        if may_be_midnight.any():
            rows = np.flatnonzero(may_be_midnight[self.codes])
            days[rows[self._mean_next_day(self.codes[rows], stocks[rows])]] += np.timedelta64(1, "D")
        return days

    def _mean_next_day(self, codes: Integers, stocks: Integers) -> Flags:
        """By the stock's own weekdays, else by those of all stamps of that time, else by the time alone."""
        weekdays = ((self.days.view(np.int64) + 3) % 7)[codes]
        next_day = ((self.zones == Zone.UTC) & ~np.isin(self.clocks, _NEW_YORK_CLOSES))[codes]
        for groups, enough in (((self.clocks // 1800)[codes], 1), (stocks, _ENOUGH_FOR_A_STOCK)):
            sundays = np.bincount(groups, weekdays == _SUNDAY)
            fridays = np.bincount(groups, weekdays == _FRIDAY)
            is_clear = (np.bincount(groups) >= enough) & ((sundays > 4 * fridays) | (fridays > 4 * sundays))
            next_day = np.where(is_clear[groups], (sundays > fridays)[groups], next_day)
        return next_day


def split_clock(text: str) -> tuple[str, int, Zone]:
    """A stamp's day, still as text, its time in seconds since midnight, and its zone."""
    if ":" in text and (match := _CLOCK.fullmatch(text)):
        day, hour, minute, second, half, offset = match.groups()
        hours = int(hour) % 12 + (12 if half == "PM" else 0) if half else int(hour)
        zone = Zone.UNKNOWN
        if offset:
            zone = Zone.UTC if _UTC.fullmatch(offset) else Zone.LOCAL
        return day, _HOUR * hours + 60 * int(minute) + int(second or 0), zone
    if len(text) >= 12 and (match := _DIGITS_ONLY.fullmatch(text)):
        day, hour, minute, second = match.groups()
        return day, _HOUR * int(hour) + 60 * int(minute) + int(second or 0), Zone.UNKNOWN
    if "." in text and (match := _SPREADSHEET_TIME.fullmatch(text)):
        return match[1], 60 * round(float(match[2]) * 24 * 60), Zone.UNKNOWN
    return text, 0, Zone.UNKNOWN


def with_unix_times_spelt(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """One file's dictionary column of dates, with Unix times in any unit from seconds to nanoseconds as ISO text."""
    if not len(column):
        return column
    known = column.chunk(0).dictionary
    if not any(_UNIX_TIME.fullmatch(text or "") for text in (*known[:2].to_pylist(), *known[-1:].to_pylist())):
        return column
    texts, codes = distinct_texts(column)
    if all(is_blank(text) or _DIGITS_ONLY.fullmatch(text) for text in texts):
        return column
    try:
        times = np.array([np.nan if is_blank(text) else float(text) for text in texts])
    except ValueError:
        return column  # reading the dates will name the cell
    usual = np.nanmedian(np.abs(times))  # so that one mistyped date changes no other
    if usual < _UNIX_YEAR_1973 or np.nanmax(np.abs(times)) > _UNIX_YEAR_2100 * 1e9:
        return column
    while usual > _UNIX_YEAR_2100:
        usual /= 1000
        times /= 1000
    if np.nanmax(np.abs(times)) > _UNIX_YEAR_2100:
        raise CellError(f"the Unix time {texts[np.nanargmax(np.abs(times))]} is not in the unit of the others")
    spelt = np.datetime_as_string(times.round().astype("datetime64[s]"), timezone="UTC")
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, pa.array(spelt.tolist()))])
