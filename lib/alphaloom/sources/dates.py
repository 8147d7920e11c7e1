"""Dates and times however they were spelt. What could mean two days is refused."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa
from dateutil import parser as date_parser

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError, distinct_texts, is_blank
from alphaloom.sources.stamps import Stamps, Zone, split_clock
from alphaloom.types import Integers

_THREE_PARTS = re.compile(r"(\d{1,4})\s*[-/.年 ]\s*(\d{1,2})\s*[-/.月 ]\s*(\d{1,4})日?(?:[T ].*)?")
_EIGHT_DIGITS = re.compile(r"(\d{4})(\d\d)(\d\d)(?:\.0|[T ].*)?")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_SPREADSHEET_DAY = re.compile(r"[2-6]\d{4}")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_FIRST_YEAR = 1800

# Taiwan counts years from 1912, so its 112/03/01 is in 2023.
_ROC = "roc"
_ROC_YEAR_ZERO = 1911
_ROC_DAY = re.compile(r"(1\d\d|\d\d)[-/.年](\d\d?)[-/.月](\d\d?)日?|(1\d\d|0?[5-9]\d)(\d\d)(\d\d)")
_ROC_SINCE_2011 = re.compile(r"1[0-4]\d(?:[-/.年]\d\d?[-/.月]\d\d?日?|\d{4})")
_ROC_OR_LAST_CENTURY = re.compile(r"[5-9]\d[-/.年]\d\d?[-/.月]\d\d?日?")

Texts = Mapping[str, tuple[list[str], Integers]]  # by column: its distinct texts, and each row's position among them
Reading = dict[str, list[date | None]]  # by column: the day of each distinct text


def read_stamps(columns: Mapping[str, pa.ChunkedArray], options: DataParams, are_bars: bool) -> dict[str, Stamps]:
    """The dates and times of a table's date columns. `data.date_format` must fit the bars, and may fit other files."""
    distinct = {name: distinct_texts(column) for name, column in columns.items()}
    pattern = options.date_format
    if pattern and pattern != _ROC:
        _require_whole_dates(pattern)
        if any(_by_format(text, pattern) for texts, _ in distinct.values() for text in texts):
            return {name: _formatted_stamps(name, *distinct[name], pattern) for name in distinct}

    parts = {name: [split_clock(text) for text in texts] for name, (texts, _) in distinct.items()}
    days = {name: ([day for day, _, _ in parts[name]], codes) for name, (_, codes) in distinct.items()}
    written = [text for texts, _ in days.values() for text in texts if text]
    is_iso = all(map(_ISO_DAY.fullmatch, written))
    in_roc_years = not is_iso and any(map((_ROC_DAY if pattern == _ROC else _ROC_SINCE_2011).fullmatch, written))
    if pattern and are_bars and written and not (pattern == _ROC and in_roc_years):
        raise CellError(f"data.date_format is {pattern}, but the dates are written like {written[0]}")
    if not in_roc_years and written and all(map(_ROC_OR_LAST_CENTURY.fullmatch, written)):
        raise CellError(
            f"the date {written[0]} could be in 19{written[0][:2]} or, as Taiwan counts years, in "
            f"{_ROC_YEAR_ZERO + int(written[0][:2])}; set data.date_format to roc, or to a format such as '%y/%m/%d'"
        )
    order = "ymd" if is_iso else options.date_order  # which spares trying the others
    reading = _only_reading(days, _ROC if in_roc_years else order)
    return {
        name: Stamps.of(reading[name], [(clock, zone) for _, clock, zone in parts[name]], codes)
        for name, (_, codes) in distinct.items()
    }


def _require_whole_dates(pattern: str) -> None:
    example = datetime.fromisoformat("2021-11-23T00:00Z")
    with suppress(ValueError, re.error):
        if datetime.strptime(example.strftime(pattern), pattern).date() == example.date():
            return
    raise InputError(
        f"data.date_format is {pattern}, and should be roc or give a year, month and day, as '%d%m%Y' does"
    )


def _by_format(text: str, pattern: str) -> datetime | None:
    try:
        return datetime.strptime(text, pattern)
    except ValueError:
        return None


def _formatted_stamps(name: str, texts: list[str], codes: Integers, pattern: str) -> Stamps:
    """ISO dates pass too, since that is how the typed dates of a workbook or Parquet file arrive."""
    days: list[date | None] = []
    clocks = []
    for position, text in enumerate(texts):
        moment = _by_format(text, pattern)
        if not moment and _ISO_DAY.match(text):
            moment = _by_format(text[:10], "%Y-%m-%d")
        if moment:
            days.append(moment.date())
            zone = Zone.UTC if moment.utcoffset() == timedelta(0) else Zone.LOCAL
            clocks.append((3600 * moment.hour + 60 * moment.minute + moment.second, zone))
        elif is_blank(text):
            days.append(None)
            clocks.append((0, Zone.LOCAL))
        else:
            row = int((codes == position).argmax())
            raise CellError(f"the {name} {text!r} does not fit data.date_format, {pattern}", row)
    return Stamps.of(days, clocks, codes)


def _only_reading(columns: Texts, order: str | None) -> Reading:
    """The days in the one order of day, month and year that fits them all."""
    readings: dict[str, Reading] = {}
    failures = []
    for candidate in [order] if order else ["dmy", "mdy", "ymd"]:
        try:
            readings[candidate] = {name: _read_dates(name, *columns[name], candidate) for name in columns}
        except CellError as failure:
            failures.append(failure)
    if not readings:
        raise max(failures, key=lambda failure: failure.row or 0)
    if "ymd" in readings and any(reading != readings["ymd"] for reading in readings.values()):
        readings = _on_weekdays(readings)
    (chosen_order, chosen), *others = readings.items()
    for other_order, other in others:
        for name, (texts, _) in columns.items():
            for text, one, another in zip(texts, chosen[name], other[name], strict=True):
                if one != another:
                    raise CellError(
                        f"the {name} {text} could be {one} or {another}; "
                        f"set data.date_order to {chosen_order} or {other_order}"
                    )
    return chosen


def _on_weekdays(readings: dict[str, Reading]) -> dict[str, Reading]:
    """The readings that don't trade on weekends. 02-01-08 may start with its day or its year, and many dates tell."""
    days = {order: [day for column in reading.values() for day in column if day] for order, reading in readings.items()}
    weekends = {order: np.mean([day.weekday() >= 5 for day in dates] or [False]) for order, dates in days.items()}
    if len(days["ymd"]) < 40 or min(weekends.values()) > 0.03:
        return readings
    return {order: reading for order, reading in readings.items() if weekends[order] < 0.15}


def _read_dates(name: str, texts: list[str], codes: Integers, order: str) -> list[date | None]:
    days = []
    for position, text in enumerate(texts):
        try:
            days.append(_read_date(text, order))
        except (ValueError, OverflowError):
            row = int((codes == position).argmax())
            raise CellError(f"the {name} {text!r} is not a date, or needs data.date_format", row) from None
    return days


@lru_cache(64)  # intraday bars repeat each day many times
def _read_date(text: str, order: str) -> date | None:
    if order == _ROC and (match := _ROC_DAY.fullmatch(text)):
        year, month, day = (int(part) for part in match.groups() if part)
        return date(_ROC_YEAR_ZERO + year, month, day)
    if match := _EIGHT_DIGITS.fullmatch(text) or _THREE_PARTS.fullmatch(text):
        if order == _ROC and len(match[1]) != 4:
            raise ValueError(text)
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=True))
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 2000 if year < 69 else 1900  # as POSIX does
        if year < _FIRST_YEAR or len(parts["d"]) > 2:
            raise ValueError(text)
        return date(year, int(parts["m"]), int(parts["d"]))
    if _SPREADSHEET_DAY.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(int(text))
    if is_blank(text):
        return None
    if not re.search("[A-Za-z]{3}", text) or len(re.findall(r"\d+", text)) < 2:
        raise ValueError(text)  # dateutil would fill in what is missing from today's date
    return date_parser.parse(text, dayfirst=True, ignoretz=True).date()
