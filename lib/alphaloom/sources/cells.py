"""Dates, numbers and symbols however they were spelt. What could mean two things is refused."""

import re
from collections.abc import Mapping
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser as date_parser

from alphaloom.market.panel import Dates
from alphaloom.runtime.compiled import Integers

_BLANKS = [
    "",
    "-",
    "--",
    "na",
    "n/a",
    "nan",
    "nat",
    "null",
    "none",
    "#n/a",
    "#value!",
    "#div/0!",
    "#ref!",
    "#num!",
]
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = {
    "point": r"^[-+]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)(e[-+]?\d+)?$|^[-+]?inf$",
    "comma": r"^[-+]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)(e[-+]?\d+)?$|^[-+]?inf$",
}
_DECORATION = r"[\s\x{00A0}\x{202F}'\x{2019}$€£¥]"
_ACCOUNTANTS_MINUS = r"^\((\d.*)\)$|^(\d.*)-$"
_THREE_PARTS = re.compile(r"(\d{1,4})\s*[-/.年 ]\s*(\d{1,2})\s*[-/.月 ]\s*(\d{1,4})日?(?:[T ].*)?")
_EIGHT_DIGITS = re.compile(r"(\d{4})(\d\d)(\d\d)(?:\.0|[T ].*)?")
_SPREADSHEET_DAY = re.compile(r"([2-6]\d{4})(?:\.\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_FIRST_YEAR = 1800
_SAMPLE_ROWS = 100  # which mostly settle the decimal mark; a later number that disagrees is an error either way

Readings = dict[str, dict[str, list[date | None]]]  # by order of the parts, then by column


class CellError(ValueError):
    """A fault in a table. The reader adds the file's name, and the row's symbol and date."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row


def to_text(column: pa.ChunkedArray) -> pd.Categorical:
    values, codes = _distinct(column)
    for position, value in enumerate(values):
        if re.search(r"[\x00-\x1f]", value):
            raise CellError(f"{value!r} has a control character in it", int((codes == position).argmax()))
    if all(value.isdigit() for value in values if value) and max(map(len, values)) == 6:
        values = [value and value.zfill(6) for value in values]  # a spreadsheet turns 000001 into 1
    used = np.zeros(len(values), bool)
    used[codes] = True
    labels = pd.Categorical([value if value and is_used else None for value, is_used in zip(values, used, strict=True)])
    return pd.Categorical.from_codes(labels.codes[codes], labels.categories)


def to_dates(columns: Mapping[str, pa.ChunkedArray], order: str | None) -> dict[str, Dates]:
    """All of a file's dates are read in one order of day, month and year: the only one that fits them all."""
    distinct = {name: _distinct(column) for name, column in columns.items()}
    readings: Readings = {}
    failures = []
    for candidate in [order] if order else ["dmy", "mdy", "ymd"]:
        try:
            readings[candidate] = {name: _read_dates(name, *distinct[name], candidate) for name in distinct}
        except CellError as failure:
            failures.append(failure)
    if not readings:
        raise max(failures, key=lambda failure: failure.row or 0)
    if "ymd" in readings and any(reading != readings["ymd"] for reading in readings.values()):
        readings = _on_weekdays(readings)
    (chosen_order, chosen), *others = readings.items()
    for other_order, other in others:
        for name, (texts, _) in distinct.items():
            for text, one, another in zip(texts, chosen[name], other[name], strict=True):
                if one != another:
                    raise CellError(
                        f"the {name} {text} could be {one} or {another}; "
                        f"set data.date_order to {chosen_order} or {other_order}"
                    )
    return {name: np.array(chosen[name], "datetime64[D]").astype("datetime64[s]")[distinct[name][1]] for name in chosen}


def _on_weekdays(readings: Readings) -> Readings:
    """02-01-08 may start with its day or its year. Over many dates, the wrong reading trades on weekends."""
    days = {order: [day for column in reading.values() for day in column if day] for order, reading in readings.items()}
    weekends = {order: np.mean([day.weekday() >= 5 for day in dates] or [False]) for order, dates in days.items()}
    if len(days["ymd"]) < 40 or min(weekends.values()) > 0.03:
        return readings
    return {order: reading for order, reading in readings.items() if weekends[order] < 0.15}


def decimal_mark(columns: Mapping[str, pa.ChunkedArray]) -> str:
    """A point, unless some number can only be read with a decimal comma."""
    texts = [column for column in columns.values() if is_text(column)]
    if not any(_holds(column, b",") for column in texts):
        return "point"
    return _mark_shown([column[:_SAMPLE_ROWS] for column in texts], last_word=False) or _mark_shown(texts) or "point"


def _mark_shown(texts: list[pa.ChunkedArray], last_word: bool = True) -> str | None:
    cells = _undecorated(pa.chunked_array([chunk.cast(pa.string()) for column in texts for chunk in column.chunks]))
    fits = {mark: pc.match_substring_regex(cells, pattern) for mark, pattern in _NUMBER.items()}
    only_point = pc.sum(pc.and_not(fits["point"], fits["comma"])).as_py()
    only_comma = pc.sum(pc.and_not(fits["comma"], fits["point"])).as_py()
    unclear = cells.filter(pc.and_(fits["point"], pc.match_substring(cells, ",")))
    if only_point == only_comma == 0 and len(unclear) and last_word:
        raise CellError(
            f"the comma in {unclear[0]} could mark thousands or decimals; set data.decimal to point or comma"
        )
    return "comma" if only_comma > only_point else "point" if only_point else None


def to_numbers(name: str, column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    if not is_text(column):
        return column
    if mark == "point" or not _holds(column, b"."):
        try:
            blank, cells = pc.equal(column, ""), column if mark == "point" else pc.replace_substring(column, ",", ".")
            return (pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells).cast(pa.float64())
        except pa.ArrowInvalid:
            pass  # only files with dressed-up numbers pay for the slow way
    cells = _undecorated(column)
    for word, digit in _FLAGS.items():
        cells = pc.if_else(pc.equal(cells, word), digit, cells)
    cells = pc.if_else(pc.is_in(cells, pa.array(_BLANKS)), None, cells)
    row = pc.index(pc.match_substring_regex(cells, _NUMBER[mark]), False).as_py()
    if row >= 0:
        raise CellError(f"the {name} {column[row].as_py()!r} is not a number with a decimal {mark}", row)
    cells = pc.replace_substring(cells, "," if mark == "point" else ".", "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _holds(column: pa.ChunkedArray, mark: bytes) -> bool:
    return any(mark in bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)


def _undecorated(column: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.replace_substring(
        pc.replace_substring_regex(pc.utf8_normalize(column, "NFKC"), _DECORATION, ""), "\u2212", "-"
    )
    return pc.utf8_lower(pc.replace_substring_regex(cells, _ACCOUNTANTS_MINUS, r"-\1\2"))


def _distinct(column: pa.ChunkedArray) -> tuple[list[str], Integers]:
    """A dictionary column's texts, and each row's position among them. Few values repeat millions of times."""
    cells = column.unify_dictionaries().combine_chunks()
    texts = [(text or "").strip("\0").strip() for text in cells.dictionary.to_pylist()]
    return [*texts, ""], cells.indices.fill_null(len(texts)).to_numpy()


def _read_dates(name: str, texts: list[str], codes: Integers, order: str) -> list[date | None]:
    days = []
    for position, text in enumerate(texts):
        try:
            days.append(None if text.lower() in _BLANKS else _read_date(text, order))
        except (ValueError, OverflowError):
            raise CellError(f"the {name} {text!r} is not a date", int((codes == position).argmax())) from None
    return days


def _read_date(text: str, order: str) -> date:
    """The day as written: a time or time zone after it is ignored."""
    if match := _EIGHT_DIGITS.fullmatch(text) or _THREE_PARTS.fullmatch(text):
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=True))
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 2000 if year < 69 else 1900  # as POSIX does
        if year < _FIRST_YEAR or len(parts["d"]) > 2:
            raise ValueError(text)
        return date(year, int(parts["m"]), int(parts["d"]))
    if match := _SPREADSHEET_DAY.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(int(match[1]))
    if not re.search("[A-Za-z]{3}", text) or len(re.findall(r"\d+", text)) < 2:
        raise ValueError(text)  # dateutil would fill in what is missing from today's date
    return date_parser.parse(text, dayfirst=True, ignoretz=True).date()
