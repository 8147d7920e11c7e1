"""A table that the user asked for by its file name, in the format that the name promises."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from alphaloom.errors import InputError
from alphaloom.evaluation.signal import write_long_table
from alphaloom.storage.files import require_distinct, write_csv
from alphaloom.storage.result_kinds import SCORE_FORMAT
from alphaloom.storage.results import FileResult

_CSV = (".csv", ".txt", ".csv.gz", ".csv.bz2", ".csv.xz", ".csv.zip")
_PARQUET = (".parquet", ".pq")
# Any other ending, such as a date, promises no format.
_FORMATS = (
    *_PARQUET,
    *(".csv", ".txt", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".xml", ".html", ".md", ".tex", ".pdf"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".feather", ".arrow", ".orc", ".h5", ".hdf5", ".npy", ".npz", ".pkl"),
    *(".pickle", ".db", ".sqlite", ".dta", ".mat", ".gz", ".bz2", ".xz", ".zip", ".zst", ".tar"),
)


class TableOutput:
    """A place for a table of `date`, `symbol` and numbers. Making one refuses a bad place, so make it before the work.

    `default` is the suffix of the format for a name that promises none.
    """

    def __init__(self, path: Path, kind: FileResult, default: str, inputs: Sequence[Path | None]) -> None:
        require_distinct(path, *inputs)
        kind.claim(path)
        require_format(path, [*_CSV, *_PARQUET])
        self._path = path
        self._kind = kind
        suffix = path.suffix.lower()
        self._is_parquet = (suffix if suffix in _FORMATS else default) in _PARQUET

    def write(self, table: pd.DataFrame) -> None:
        with self._kind.writing(self._path) as draft:
            if self._is_parquet:
                columns = ["date", "symbol", *table.columns.drop(["date", "symbol"])]
                write_long_table(draft, table[columns], {"result": self._kind.name})
            else:
                write_csv(draft, table, number_format=SCORE_FORMAT)


def require_format(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a name that promises another format than those that can be written."""
    if path.suffix.lower() in _FORMATS and not path.name.lower().endswith(tuple(suffixes)):
        raise InputError(f"{path}: this can't be written as {path.suffix}; use {', '.join(suffixes)}")
