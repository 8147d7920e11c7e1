"""The one place that reads a table: CSV as people save it, Parquet, or a DataFrame."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError, first_line
from alphaloom.sources.cells import CellError, decimal_mark, to_dates, to_numbers, to_text
from alphaloom.sources.columns import DATE_COLUMNS, TEXT_COLUMNS, Layout, header_key

Source: TypeAlias = Path | pd.DataFrame

_SEPARATORS = ",;\t| "
_LINES_BEFORE_HEADER = 30
_HEAD_BYTES = 1 << 16
_MAY_BE_EMPTY = ("end", "sector")


def read_table(source: Source, layout: Layout, options: DataParams) -> pd.DataFrame:
    """The layout's columns under our names: dates as days, symbols as categories, the rest as floats."""
    name = f"the {layout.what} table" if isinstance(source, pd.DataFrame) else str(source)
    try:
        table = _without_empty_rows(_read_cells(source, layout, options))
        if not table.num_rows:
            raise CellError("it has no rows")
        return _typed(table, options)
    except UnicodeError as error:
        raise InputError(f"{name}: it is not {options.encoding} text; set data.encoding (gbk, utf-16, ...)") from error
    except (CellError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{name}: {first_line(error)}") from error


def _read_cells(source: Source, layout: Layout, options: DataParams) -> pa.Table:
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index(drop=not any(source.index.names), allow_duplicates=True)
        found = _find_columns([str(header) for header in frame.columns], layout)
        return pa.table({column: pa.array(frame.iloc[:, position]) for column, position in found.items()})
    if not source.is_file():
        raise CellError(f"there is no such {layout.what} file")
    if source.suffix.lower() in (".parquet", ".pq"):
        file = pyarrow.parquet.ParquetFile(source)
        headers = file.schema_arrow.names
        found = _find_columns(headers, layout)
        return file.read([headers[position] for position in found.values()]).rename_columns(list(found))
    return _read_csv(source, layout, options)


def _find_columns(headers: list[str], layout: Layout) -> dict[str, int]:
    found = layout.recognise(headers)
    missing = [column for column in layout.required if column not in found]
    if missing:
        raise CellError(
            f"it has no {' or '.join(missing)} column. A {layout.what} file needs "
            f"{', '.join(layout.required)}, and this one has {', '.join(headers[:20]) or 'no header'}"
        )
    keys = [header_key(header) for header in headers]
    for column, position in found.items():
        if keys.count(keys[position]) > 1:
            raise CellError(f"it has two {column} columns")
    return found


def _read_csv(path: Path, layout: Layout, options: DataParams) -> pa.Table:
    with path.open(encoding=options.encoding) as file:
        lines = re.split("\n", file.read(_HEAD_BYTES).removeprefix("\ufeff"))[:_LINES_BEFORE_HEADER]
    # The header is the line, and the separator the one, that show the most of our columns.
    line, separator, headers = max(
        (
            (number, separator, next(csv.reader([text], delimiter=separator), []))
            for number, text in enumerate(lines)
            for separator in _SEPARATORS
        ),
        key=lambda guess: len(layout.recognise(guess[2])),
    )
    found = _find_columns(headers, layout)
    names = [str(position) for position in range(len(headers))]
    wanted = [names[position] for position in found.values()]
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(encoding=options.encoding, skip_rows=line + 1, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=_skip_notes(separator)),
        pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
    )
    cells = {column: pc.utf8_trim_whitespace(table[names[position]]) for column, position in found.items()}
    first = next(iter(found))
    # Files that were joined end to end repeat their header.
    return pa.table(cells).filter(pc.not_equal(cells[first], headers[found[first]].strip()))


def _skip_notes(separator: str) -> Callable[[Any], str]:
    """A short line that is blank or only words is a footer. Any other is a broken row."""

    def handle(row: Any) -> str:
        filled = [cell for cell in row.text.split(separator) if cell.strip()]
        is_note = not filled or (len(filled) == 1 and not filled[0].strip()[0].isdigit())
        return "skip" if is_note else "error"

    return handle


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = None
    for column in table.columns:
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        blank = pc.fill_null(pc.equal(column, ""), True) if is_text else pc.is_null(column, nan_is_null=True)
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))


def _typed(table: pa.Table, options: DataParams) -> pd.DataFrame:
    dates = [name for name in table.column_names if name in DATE_COLUMNS]
    texts = [name for name in table.column_names if name in TEXT_COLUMNS]
    numbers = [name for name in table.column_names if name not in dates + texts]
    try:
        columns: dict[str, Any] = {name: to_text(table[name]) for name in texts}
        columns |= to_dates({name: table[name] for name in dates}, options.date_order)
        mark = options.decimal or decimal_mark({name: table[name] for name in numbers})
        columns |= {name: to_numbers(name, table[name], mark) for name in numbers}
        for name in dates + texts:
            blank = pd.isna(columns[name])
            if name not in _MAY_BE_EMPTY and blank.any():
                raise CellError(f"the {name} is missing", int(blank.argmax()))
    except CellError as error:
        if error.row is None:
            raise
        where = [f"{name} {table[name][error.row]}" for name in ("symbol", "date") if name in table.column_names]
        raise CellError(f"{error} ({', '.join([f'data row {error.row + 1}', *where])})") from error
    return pd.DataFrame({name: columns[name] for name in table.column_names}, copy=False)
