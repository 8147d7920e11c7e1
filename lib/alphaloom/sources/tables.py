"""The one way in for a table: a file, a folder of files, a Qlib store or a DataFrame."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from alphaloom.compute.threads import parallel_map
from alphaloom.console import progress
from alphaloom.errors import InputError, first_line
from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.sources import folders, formats, frequency, qlib, sizes
from alphaloom.sources.cells import (
    PERCENT,
    SIZES,
    CellError,
    decimal_mark,
    encoded,
    to_numbers,
    to_split_ratios,
    to_text,
)
from alphaloom.sources.columns import AMOUNT_UNITS, CORPORATE_ACTIONS, DATE_COLUMNS, FIELD_PREFIX, TEXT_COLUMNS, Layout
from alphaloom.sources.dates import read_stamps
from alphaloom.sources.row_filter import chosen_rows, without_empty_rows
from alphaloom.sources.shapes import melted
from alphaloom.sources.stamps import with_unix_times_spelt
from alphaloom.types import Flags

Source: TypeAlias = Path | pd.DataFrame | pd.Series

_NEED_FLOAT64 = ("adj_factor", "adj_close", *CORPORATE_ACTIONS)
_SUFFIXES = {**dict.fromkeys(("volume", "amount", *AMOUNT_UNITS), SIZES), "weight": PERCENT, "return": PERCENT}
_FILES_AT_ONCE = 100
_ENOUGH_FOR_A_CALENDAR = 100


def read_table(source: Source, layout: Layout, options: DataParams, wanted: Sequence[str] = ()) -> pd.DataFrame:
    """The layout's columns under our names: dates as days, symbols as categories, the rest as floats.

    Stocks other than those `wanted` may be left out. Where the headers say that the amount is in thousands or ten
    thousands, it is left as written and `attrs["amount_unit"]` has that number. `attrs["notes"]` tells of any
    instruments of a Qlib store that weren't read.
    """
    layout = layout.given(options)
    if isinstance(source, pd.DataFrame | pd.Series):
        name = f"the {layout.what} table"
        with _blaming(name, options):
            tables = [_prepared(formats.from_frame(source, layout), None, layout, options)]
            return _finished(tables, [name], layout, options, wanted)

    with _blaming(source, options):
        if qlib.is_store(source) or qlib.is_instrument(source):
            return _read_store(source, layout, options, wanted)
        paths = folders.files_of(source, layout, options)
        sizes.require_room(paths, options)
        tables = []
        with progress(f"reading {source.name}", len(paths)) as show:
            for start in range(0, len(paths), _FILES_AT_ONCE):
                tables += parallel_map(
                    partial(_read_file, source, layout, options), paths[start : start + _FILES_AT_ONCE]
                )
                show(len(tables), "")
        return _finished(tables, [str(path) for path in paths], layout, options, wanted)


def _read_store(source: Path, layout: Layout, options: DataParams, wanted: Sequence[str]) -> pd.DataFrame:
    listing = qlib.list_instruments(source, options.stocks_only)
    is_wanted = _among(listing.names, wanted)
    names = listing.names if is_wanted is None else list(compress(listing.names, is_wanted))
    sizes.require_room_for_rows(listing.count_rows(names), options)
    table = qlib.read_instruments(listing, names, layout, options)
    table.attrs["notes"] = listing.notes()
    return table


def _among(symbols: Sequence[str], wanted: Sequence[str]) -> Flags | None:
    """Which symbols are wanted; None if all must be kept, since those are too few to make the calendar."""
    is_wanted = match_symbols(symbols, wanted) >= 0 if len(wanted) else np.zeros(0, bool)
    return is_wanted if is_wanted.sum() >= _ENOUGH_FOR_A_CALENDAR else None


@contextmanager
def _blaming(name: object, options: DataParams) -> Iterator[None]:
    """Turn a fault in a table into an error that names its file."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{name}: it is not {options.encoding} text; set data.encoding (gbk, utf-16, ...)") from error
    except (CellError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{name}: {first_line(error)}") from error


def _read_file(source: Path, layout: Layout, options: DataParams, path: Path) -> pa.Table:
    with _blaming(path, options):
        name = path.name if path == source else path.relative_to(source).as_posix()
        return _prepared(formats.read_file(path, layout, options), name, layout, options)


def _prepared(table: pa.Table, name: str | None, layout: Layout, options: DataParams) -> pa.Table:
    """One file's numbers, typed and small. Its dates wait, since all the files must agree on their order."""
    table = without_empty_rows(table)
    if layout.is_bars:
        table = chosen_rows(table, options.rows)
        if "time" in table.column_names:
            frequency.refuse_intraday_column(table)
            table = table.drop_columns("time")
        table = folders.with_symbol_and_date(table, name)
    numbers = {key: table[key] for key in table.column_names if key not in (*DATE_COLUMNS, *TEXT_COLUMNS)}
    columns = {key: encoded(table[key]) for key in table.column_names if key not in numbers}
    if not (layout.is_bars and options.date_format):
        columns |= {key: with_unix_times_spelt(columns[key]) for key in DATE_COLUMNS if key in columns}
    try:
        columns |= _typed(numbers, layout, options)
    except CellError as error:
        raise CellError(f"{error}{_where(table, error.row)}") from error
    typed = pa.table(columns)
    return melted(typed, layout.value) if layout.value and layout.value not in columns else typed


def _typed(columns: dict[str, pa.ChunkedArray], layout: Layout, options: DataParams) -> dict[str, pa.ChunkedArray]:
    """The columns of numbers as floats."""
    mark = options.decimal or decimal_mark(columns)
    typed = {}
    for key, column in columns.items():
        suffixes = SIZES | PERCENT if key.startswith(FIELD_PREFIX) else _SUFFIXES.get(key)
        numbers = to_split_ratios(column, mark) if key == "split" else to_numbers(key, column, mark, suffixes)
        if numbers is not None:
            is_small = layout.is_bars and key not in _NEED_FLOAT64
            typed[key] = numbers.cast(pa.float32() if is_small else pa.float64(), safe=False)
    return typed


def _finished(
    tables: list[pa.Table], names: list[str], layout: Layout, options: DataParams, wanted: Sequence[str]
) -> pd.DataFrame:
    """All the files as one frame. It empties `tables`, so that each column's memory is freed as it is converted."""
    if not any(table.num_rows for table in tables):
        if layout.is_bars and options.rows:
            raise CellError(f"data.rows keeps none of its rows: none has {options.rows}")
        raise CellError("it has no rows")
    amount_unit = _take_amount_unit(tables)
    ends = np.cumsum([table.num_rows for table in tables])
    table = pa.concat_tables([table for table in tables if table.num_rows], promote_options="default")
    tables.clear()

    try:
        columns = _texts_and_days(table, layout, options)
    except CellError as error:
        if error.row is None:
            raise
        file = int(np.searchsorted(ends, error.row, side="right"))
        first = int(ends[file - 1]) if file else 0
        raise InputError(f"{names[file]}: {error}{_where(table.slice(first), error.row - first)}") from error
    table = table.drop_columns([key for key in table.column_names if key in (*DATE_COLUMNS, *TEXT_COLUMNS)])

    rows = None
    if len(wanted) and (is_wanted := _among(columns["symbol"].categories, wanted)) is not None:
        rows = is_wanted[columns["symbol"].codes]
        columns = {key: values[rows] for key, values in columns.items()}
        columns["symbol"] = columns["symbol"].set_categories(columns["symbol"].categories[is_wanted])
    for key in table.column_names:
        columns[key] = (table[key] if rows is None else table[key].filter(rows)).to_numpy()
        table = table.drop_columns(key)
        pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, copy=False)
    if amount_unit:
        frame.attrs["amount_unit"] = amount_unit
    return frame.dropna(subset="date", ignore_index=True) if layout.skips_undated else frame


def _take_amount_unit(tables: list[pa.Table]) -> int | None:
    """Rename each table's amount to plain `amount`, and return the unit that all their headers agree on."""
    units = set()
    for position, table in enumerate(tables):
        for key in {"amount", *AMOUNT_UNITS}.intersection(table.column_names):
            units.add(AMOUNT_UNITS.get(key))
            tables[position] = table.rename_columns(["amount" if name == key else name for name in table.column_names])
    return units.pop() if len(units) == 1 else None


def _texts_and_days(table: pa.Table, layout: Layout, options: DataParams) -> dict[str, Any]:
    """The columns that say what each row is about. Bars must be daily."""
    columns: dict[str, Any] = {key: to_text(table[key]) for key in table.column_names if key in TEXT_COLUMNS}
    _require_filled(columns, layout)
    stocks = columns["symbol"].codes if "symbol" in columns else np.zeros(len(table), np.int8)
    dates = {key: table[key] for key in table.column_names if key in DATE_COLUMNS}
    stamps = read_stamps(dates, options, layout.is_bars)
    days = {key: column.trading_days(stocks) for key, column in stamps.items()}
    _require_filled(days, layout)
    if layout.is_bars:
        frequency.refuse_intraday(stamps["date"], stocks)
        frequency.refuse_longer_periods(days["date"], stocks)
        if "series" in columns:
            frequency.refuse_two_series(columns["symbol"], days["date"], columns.pop("series"))
    return columns | days


def _require_filled(columns: dict[str, Any], layout: Layout) -> None:
    for key, values in columns.items():
        if key not in layout.may_be_empty and (blank := pd.isna(values)).any():
            raise CellError(f"the {key} is missing", int(blank.argmax()))


def _where(table: pa.Table, row: int | None) -> str:
    """A row's number, symbol and date, to end a message with."""
    if row is None:
        return ""
    cells = {key: str(table[key][row]) for key in ("symbol", "date") if key in table.column_names}
    known = [f"{key} {cell}" for key, cell in cells.items() if cell and cell.isprintable()]
    return f" ({', '.join([f'data row {row + 1}', *known])})"
