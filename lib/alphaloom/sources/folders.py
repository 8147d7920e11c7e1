"""Which files a source stands for, and what their names say."""

import re
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError
from alphaloom.sources.columns import Layout
from alphaloom.sources.sizes import PARQUET, SHEETS, TEXT

_NOT_DATA = re.compile(r"^([._~]|readme|licen[cs]e)", re.IGNORECASE)
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./]?([01]\d)[-_./]?([0-3]\d)(?!\d)")
_STOOQ_NAME = re.compile(r"(.+?)(?:[._](?:us|uk|jp|de|hk)(?:_d)?|_d)")
_INVESTING_NAME = re.compile(
    r"(.+?)(?:[ _](?:(?:Stock|ETF)[ _]Price[ _]History|Historical[ _]Data)|历史数据)(?: ?\(\d+\))?"
)


def files_of(source: Path, layout: Layout, options: DataParams) -> list[Path]:
    """The file itself, or a folder's tables at any depth."""
    if not source.exists():
        raise CellError(f"there is no such {layout.what} file or folder")
    if source.is_file():
        return [source]
    others = {path.resolve() for path in options.files.values()}
    paths = [
        path
        for path in sorted(source.rglob("*"))
        if path.suffix.lower() in (*TEXT, *PARQUET, *SHEETS)
        and not any(map(_NOT_DATA.match, path.relative_to(source).parts))
        and path.is_file()
        and path.stat().st_size
        and not (others and path.resolve() in others)
    ]
    if not paths:
        raise CellError("it holds no CSV, Parquet or xlsx file, and is not a Qlib store")
    return paths


def with_symbol_and_date(table: pa.Table, name: str | None) -> pa.Table:
    """The table with both columns: one stock's file takes its symbol from `name`, and one day's file its date."""
    companies = table["name"] if "name" in table.column_names else None
    table = table if companies is None else table.drop_columns("name")
    if "date" not in table.column_names:
        dates = _DATE_IN_NAME.findall(name or "")
        if not dates:
            raise CellError("it has no date column, and no date such as 2024-12-31 in its name")
        return _with_constant(table, "date", "-".join(dates[-1]))
    if "symbol" in table.column_names:
        return table
    one_stock = pc.count_distinct(table["date"]).as_py() > 0.6 * len(table) or not len(table)
    if one_stock and name:
        return _with_constant(table, "symbol", _symbol_in(name))
    if companies is None:
        if one_stock:
            raise CellError("it has no symbol column; name one with data.columns")
        raise CellError(
            "it has no symbol column, yet its dates repeat; name one with data.columns, or choose rows with data.rows"
        )
    return table.append_column("symbol", companies)


def _symbol_in(name: str) -> str:
    path = PurePosixPath(name)
    if partition := next((part for part in path.parts if part.lower().startswith(("symbol=", "ticker="))), None):
        return partition.partition("=")[2]
    while path.suffix.lower() in (*TEXT, *PARQUET, *SHEETS):
        path = path.with_suffix("")
    if investing := _INVESTING_NAME.fullmatch(path.name):
        return investing[1]
    stooq = _STOOQ_NAME.fullmatch(path.name)
    return stooq[1].upper() if stooq else path.name


def _with_constant(table: pa.Table, column: str, text: str) -> pa.Table:
    return table.append_column(column, pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int32), [text]))
