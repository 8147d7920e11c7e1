"""The tables that describe the stocks, beside their bars."""

from pathlib import Path

import pandas as pd

from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError
from alphaloom.sources.columns import DELISTINGS, SECTORS
from alphaloom.sources.rows import by_symbol_and_date, example
from alphaloom.sources.tables import read_table


def read_reference(data: DataParams) -> dict[str, pd.DataFrame]:
    """Those that `data` names, by their key there."""
    tables = {}
    if data.sectors is not None:
        tables["sectors"] = read_table(data.sectors, SECTORS, data)
    if data.delistings is not None:
        tables["delistings"] = _read_delistings(data.delistings, data)
    return tables


def _read_delistings(path: Path, data: DataParams) -> pd.DataFrame:
    """`symbol`, `date` and `return`, which is 0 where none is given."""
    table = by_symbol_and_date(read_table(path, DELISTINGS, data))
    table["return"] = table["return"].fillna(0.0) if "return" in table else 0.0
    table = table[["symbol", "date", "return"]].drop_duplicates(ignore_index=True)
    impossible = ~table["return"].between(-1, float("inf"), inclusive="left")
    if impossible.any():
        row = int(impossible.argmax())
        raise InputError(
            f"{path}: the return of {example(table, row)} is {table['return'][row]:g}. "
            "It should be a share of the last price, such as -0.3, and at least -1"
        )
    repeated = table.duplicated(["symbol", "date"])
    if repeated.any():
        raise InputError(f"{path}: there are two different returns for {example(table, int(repeated.argmax()))}")
    return table
