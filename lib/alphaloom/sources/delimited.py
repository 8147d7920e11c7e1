"""Text with a separator, as people and vendors save it: titles, footers, padding, and odd headers or none."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from alphaloom.sources.cells import CellError
from alphaloom.sources.columns import PRICES, Layout, header_key
from alphaloom.sources.headers import find_blocks, find_columns
from alphaloom.sources.shapes import stacked_blocks, unstacked

_SEPARATORS = ",;\t| "
_HEAD_LINES = 40
_HEAD_LETTERS = 1 << 20
_TDX_FOOTER = "通达信"
_TDX_ORDER = ("date", *PRICES, "volume", "amount")
_YFINANCE_ROWS = {"price", "ticker"}


def read_delimited(text: str, layout: Layout) -> pa.Table:
    """The layout's columns, as text."""
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise CellError("it is empty")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    lines = text[:_HEAD_LETTERS].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    if wide := _read_wide(text, lines, layout):
        return wide

    at, headers, separator = _find_header(lines, layout)
    order = _TDX_ORDER if _TDX_FOOTER in text[-50:] else layout.order
    if order and len(layout.recognise(headers)) < 2:  # one may be a ticker, such as LOW or C
        at, headers = -1, list(order)
    blocks = find_blocks(headers, (_cells(line, separator) for line in lines[: max(at, 0)]), layout)
    if blocks:
        found = {f"{column} {symbol}": position for symbol in blocks for column, position in blocks[symbol].items()}
    else:
        found = find_columns(headers, layout)
    # TDX puts tabs in its header and commas in its rows.
    rows = [line for line in lines[at + 1 :] if line.strip()]
    if not any(len(_cells(row, separator)) > 1 for row in rows[:2]):
        separator = _sniff(rows, separator)
    body = text[sum(len(line) + 1 for line in lines[: at + 1]) :]
    body = re.sub(r"(?m)^ +| +$| (?= )", "", body) if separator == " " else body
    cells = _read_rows(body, separator, max(len(headers), _usual_width(rows, separator, len(headers))), found)
    if blocks:
        return stacked_blocks({s: {column: cells[f"{column} {s}"] for column in blocks[s]} for s in blocks})
    # Files that were joined end to end repeat their header.
    first = next(iter(found))
    repeats = pc.equal(pc.utf8_ltrim(cells[first], "\ufeff"), headers[found[first]].strip())
    return cells.filter(pc.invert(repeats)) if pc.any(repeats).as_py() else cells


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])


def _find_header(lines: Sequence[str], layout: Layout) -> tuple[int, list[str], str]:
    """The line, and the way to split it, that shows the most of our columns."""
    best = (-1, 0, 0, [""], ",")
    for at, line in enumerate(lines):
        count, headers, separator = _as_header(line, layout)
        if count and not layout.lacks(layout.recognise(headers)):
            return at, headers, separator
        width = len(headers) if layout.value and separator != " " else 0  # a wide table's header beats its title
        if (count, width) > best[:2]:
            best = (count, width, at, headers, separator)
    return best[2:]


@lru_cache(64)
def _as_header(line: str, layout: Layout) -> tuple[int, list[str], str]:
    """The most of our columns that a line shows, with the cells and the separator that show them."""
    likeliest = max(";\t|,", key=line.count) if re.search("[;\t|]", line) else ","
    splits = [(_cells(line, separator), separator) for separator in dict.fromkeys(likeliest + _SEPARATORS)]
    return max(
        ((len(layout.recognise(cells)), cells, separator) for cells, separator in splits), key=lambda way: way[0]
    )


def _sniff(rows: Sequence[str], otherwise: str) -> str:
    try:
        return csv.Sniffer().sniff("\n".join(rows[:-1] or rows), _SEPARATORS).delimiter
    except csv.Error:
        return otherwise


def _usual_width(rows: Sequence[str], separator: str, named: int) -> int:
    """The number of cells in a row. Some writers end every row, but not the header, with a separator."""
    split = [_cells(row, separator) for row in rows[:2]]
    return min(map(len, split)) if split and not any("".join(cells[named:]) for cells in split) else named


def _read_rows(body: str, separator: str, width: int, found: dict[str, int]) -> pa.Table:
    names = [str(position) for position in range(width)]
    wanted = sorted({names[position] for position in found.values()})
    short: list[str] = []

    def read(text: str, handler: Callable[[Any], str] | None) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.py_buffer((text or "\n").encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=handler),
            pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
        )

    def handle(row: Any) -> str:
        """A line with one cell of words is a footer. One that only leaves off its `end` is a current member."""
        filled = [cell for cell in _cells(row.text, separator) if cell.strip()]
        if not filled or (len(filled) == 1 and not filled[0].strip()[0].isdigit()):
            return "skip"
        if row.actual_columns == found.get("end") == width - 1:
            short.append(row.text + separator)
            return "skip"
        return "error"

    table = read(body, handle)
    table = pa.concat_tables([table, read("\n".join(short), None)]) if short else table
    return pa.table({column: pc.utf8_trim(table[names[position]], ' \t\u00a0"') for column, position in found.items()})


def _read_wide(text: str, lines: Sequence[str], layout: Layout) -> pa.Table | None:
    """The bars under yfinance's header, a row of fields and a row of tickers in either order. None for other files."""
    labels = [header_key(re.split(f"[{_SEPARATORS}]", line, maxsplit=1)[0]) for line in lines[:10]]
    at = next((at for at in range(len(labels)) if set(labels[at : at + 2]) == _YFINANCE_ROWS), None)
    if at is None:
        return None
    try:
        separator = max(_SEPARATORS, key=lines[at].count)
        wide = pd.read_csv(io.StringIO(text), sep=separator, skiprows=at, header=[0, 1], index_col=0, dtype=str)
    except ValueError as error:
        raise CellError(str(error)) from error
    long = unstacked(wide, layout).fillna("")
    found = find_columns(list(long.columns), layout)
    return pa.table({column: pa.array(long.iloc[:, position], pa.string()) for column, position in found.items()})
