"""Each kind of file as an Arrow table under our column names. Its cells may still be text."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api.types import is_list_like

from alphaloom.errors import first_line
from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError
from alphaloom.sources.columns import Layout
from alphaloom.sources.delimited import read_delimited
from alphaloom.sources.headers import find_columns
from alphaloom.sources.shapes import flattened
from alphaloom.sources.sizes import PARQUET, SHEETS, read_bytes


def read_file(path: Path, layout: Layout, options: DataParams) -> pa.Table:
    if path.suffix.lower() in PARQUET:
        return _read_parquet(path, layout)
    if path.suffix.lower() in SHEETS:
        return _read_workbook(path, layout)
    return read_delimited(read_bytes(path, options).decode(options.encoding), layout)


def from_frame(source: pd.DataFrame | pd.Series, layout: Layout) -> pa.Table:
    frame = flattened(source, layout)
    found = find_columns([str(header) for header in frame.columns], layout)
    columns = {column: frame.iloc[:, position] for column, position in found.items()}
    return pa.table({name: _to_arrow(cells) for name, cells in columns.items()})


def _to_arrow(cells: pd.Series) -> pa.Array:
    """An object column becomes text, since it may mix numbers with text, or hold lists of symbols."""
    if cells.dtype != object:
        return pa.array(cells)
    if len(cells) and is_list_like(cells.iloc[0]):
        cells = cells.map(lambda cell: ",".join(map(str, cell)) if is_list_like(cell) else cell)
    return pa.array(cells.astype("string"))


def _read_parquet(path: Path, layout: Layout) -> pa.Table:
    schema = pyarrow.parquet.read_schema(path)
    headers = schema.names
    has_two_header_rows = any(header.startswith("('") for header in headers)
    lacks_columns = not layout.recognise(headers).keys() >= set(layout.required)
    if has_two_header_rows or (lacks_columns and _has_index(schema)):  # which only pandas restores
        return from_frame(pd.read_parquet(path), layout)
    found = find_columns(headers, layout)
    if any(pa.types.is_nested(schema.types[position]) for position in found.values()):
        return from_frame(pd.read_parquet(path), layout)
    file = pyarrow.parquet.ParquetFile(path, read_dictionary=[headers[found["symbol"]]] if "symbol" in found else None)
    table = file.read(list({headers[position] for position in found.values()}))
    return pa.table({column: table[headers[position]] for column, position in found.items()})


def _has_index(schema: pa.Schema) -> bool:
    """Whether pandas stored an index among the columns. It stores a plain range as a description instead."""
    return any(isinstance(level, str) for level in (schema.pandas_metadata or {}).get("index_columns", ()))


def _read_workbook(path: Path, layout: Layout) -> pa.Table:
    """Every sheet that has the columns. With several, a sheet's name is its stock's symbol."""
    try:
        sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False, engine="calamine")
    except Exception as error:  # calamine has its own kinds
        raise CellError(f"it is not a workbook that can be read: {first_line(error)}") from error
    tables, faults = {}, []
    for name, cells in sheets.items():
        try:
            tables[name] = read_delimited(cells.to_csv(index=False, header=False, sep="\t"), layout)
        except CellError as fault:
            faults.append((cells.size, f"sheet {name}: {fault}"))
    # Notes may sit on a sheet of their own, but one as large as the data is data that would be lost.
    smallest = min((sheets[name].size for name in tables), default=0)
    if faults and max(faults)[0] >= smallest:
        raise CellError(max(faults)[1])
    if len(tables) > 1 and layout.from_name:
        tables = {
            name: table
            if "symbol" in table.column_names
            else table.append_column("symbol", pa.repeat(name, len(table)))
            for name, table in tables.items()
        }
    return pa.concat_tables(tables.values(), promote_options="default")
