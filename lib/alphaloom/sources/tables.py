"""The one way in for a table: a file, a folder of files, a Qlib store or a DataFrame."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.runtime.console import progress
from alphaloom.runtime.errors import InputError, first_line
from alphaloom.runtime.threads import parallel_map
from alphaloom.sources import folders, formats
from alphaloom.sources.cells import CellError, decimal_mark, is_text, to_dates, to_numbers, to_text
from alphaloom.sources.columns import CORPORATE_ACTIONS, DATE_COLUMNS, SPLIT_VOLUME, TEXT_COLUMNS, Layout

Source: TypeAlias = Path | pd.DataFrame

_NEED_FLOAT64 = ("adj_factor", "adj_close", *CORPORATE_ACTIONS)
_FILES_AT_ONCE = 100
_ENOUGH_FOR_A_CALENDAR = 100


def read_table(source: Source, layout: Layout, options: DataParams, wanted: Sequence[str] = ()) -> pd.DataFrame:
    """The layout's columns under our names: dates as days, symbols as categories, the rest as floats.

    Stocks other than those `wanted` may be left out.
    """
    layout = layout.given(options)
    if isinstance(source, pd.DataFrame):
        name = f"the {layout.what} table"
        with _blaming(name, options):
            return _finished(
                [_prepared(formats.from_frame(source, layout), None, layout, options)], [name], layout, options, wanted
            )

    with _blaming(source, options):
        paths = folders.files_of(source, layout, options)
        folders.require_room(paths, options)
        tables: list[pa.Table] = []
        with progress(f"reading {source.name}", len(paths)) as show:
            for start in range(0, len(paths), _FILES_AT_ONCE):
                tables += parallel_map(
                    partial(_read_file, source, layout, options), paths[start : start + _FILES_AT_ONCE]
                )
                show(len(tables), "")
        return _finished(tables, [str(path) for path in paths], layout, options, wanted)


@contextmanager
def _blaming(name: object, options: DataParams) -> Iterator[None]:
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
    table = _without_empty_rows(table)
    if layout.from_name:
        table = folders.with_symbol_and_date(table, name)
    numbers = {key: table[key] for key in table.column_names if key not in (*DATE_COLUMNS, *TEXT_COLUMNS)}
    columns: dict[str, Any] = {}
    try:
        mark = options.decimal or decimal_mark(numbers)
        for key in table.column_names:
            if key in numbers:
                small = layout.what == "bars" and key not in _NEED_FLOAT64
                columns[key] = to_numbers(key, table[key], mark).cast(
                    pa.float32() if small else pa.float64(), safe=False
                )
            else:
                columns[key] = _encoded(table[key])
    except CellError as error:
        raise CellError(f"{error}{_where(table, error.row)}") from error
    return pa.table(columns)


def _encoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text that is stored once for each distinct value."""
    cells = column if pa.types.is_dictionary(column.type) else pc.dictionary_encode(column)
    return cells.cast(pa.dictionary(pa.int32(), pa.string()))


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = None
    for column in table.select([key for key in table.column_names if key != SPLIT_VOLUME]).columns:
        blank = pc.fill_null(pc.equal(column, ""), True) if is_text(column) else pc.is_null(column, nan_is_null=True)
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))


def _finished(
    tables: list[pa.Table], names: list[str], layout: Layout, options: DataParams, wanted: Sequence[str]
) -> pd.DataFrame:
    """Empties `tables`, so that the memory of each column is freed as it is converted."""
    if not any(table.num_rows for table in tables):
        raise CellError("it has no rows")
    ends = np.cumsum([table.num_rows for table in tables])
    table = pa.concat_tables([table for table in tables if table.num_rows], promote_options="default")
    tables.clear()

    try:
        columns: dict[str, Any] = {key: to_text(table[key]) for key in table.column_names if key in TEXT_COLUMNS}
        columns |= to_dates({key: table[key] for key in table.column_names if key in DATE_COLUMNS}, options.date_order)
        for key, values in columns.items():
            if key not in layout.may_be_empty and (blank := pd.isna(values)).any():
                raise CellError(f"the {key} is missing", int(blank.argmax()))
    except CellError as error:
        if error.row is None:
            raise
        file = int(np.searchsorted(ends, error.row, side="right"))
        first = int(ends[file - 1]) if file else 0
        raise InputError(f"{names[file]}: {error}{_where(table.slice(first), error.row - first)}") from error
    rows: Any = slice(None)
    if (
        len(wanted)
        and (is_wanted := match_symbols(columns["symbol"].categories, wanted) >= 0).sum() >= _ENOUGH_FOR_A_CALENDAR
    ):
        rows = is_wanted[columns["symbol"].codes]
        columns = {key: values[rows] for key, values in columns.items()}
        columns["symbol"] = columns["symbol"].set_categories(columns["symbol"].categories[is_wanted])
    for key in table.column_names:
        if key not in columns:
            columns[key] = (table[key] if isinstance(rows, slice) else table[key].filter(rows)).to_numpy()
        table = table.drop_columns(key)
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def _where(table: pa.Table, row: int | None) -> str:
    if row is None:
        return ""
    cells = {key: str(table[key][row]) for key in ("symbol", "date") if key in table.column_names}
    known = [f"{key} {cell}" for key, cell in cells.items() if cell and cell.isprintable()]
    return f" ({', '.join([f'data row {row + 1}', *known])})"
