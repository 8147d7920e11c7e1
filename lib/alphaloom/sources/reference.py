"""The tables that describe the stocks, beside their bars."""

from pathlib import Path

import pandas as pd

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.columns import DELISTINGS, SECTORS, WEIGHTS
from alphaloom.sources.rows import by_symbol_and_date, example
from alphaloom.sources.tables import Source, read_table


def read_reference(data: DataParams) -> dict[str, pd.DataFrame]:
    """Those that `data` names, by their key there."""
    readers = {"sectors": _read_sectors, "delistings": _read_delistings, "weights": _read_index_weights}
    return {key: readers[key](path, data) for key, path in data.files.items() if key in readers}


def read_weights(source: Source, data: DataParams) -> pd.DataFrame:
    """`date`, `symbol` and `weight`, with one row for each stock and date."""
    table = by_symbol_and_date(read_table(source, WEIGHTS, data))[["date", "symbol", "weight"]]
    table = table.dropna(subset="weight").drop_duplicates(ignore_index=True)
    name = source if isinstance(source, Path) else "the weight table"
    if table.empty:
        raise InputError(f"{name}: it has no weight")
    _refuse_rows(table, table.duplicated(["symbol", "date"]), f"{name}: there are two different weights")
    _refuse_rows(table, table["weight"].abs() == float("inf"), f"{name}: the weight is infinite")
    return table


def _read_sectors(path: Path, data: DataParams) -> pd.DataFrame:
    return read_table(path, SECTORS, data)


def _read_index_weights(path: Path, data: DataParams) -> pd.DataFrame:
    """Each date's weights are scaled to sum to 1, so they may be percentages or market values."""
    table = read_weights(path, data)
    _refuse_rows(table, table["weight"] < 0, f"{path}: an index's weight is negative")
    totals = table.groupby("date")["weight"].transform("sum")
    _refuse_rows(table, totals == 0, f"{path}: all of a date's weights are 0, as")
    return table.assign(weight=table["weight"] / totals)


def _refuse_rows(table: pd.DataFrame, faulty: pd.Series, problem: str) -> None:
    if faulty.any():
        raise InputError(f"{problem} for {example(table, int(faulty.argmax()))}")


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
    _refuse_rows(table, table.duplicated(["symbol", "date"]), f"{path}: there are two different returns")
    return table
