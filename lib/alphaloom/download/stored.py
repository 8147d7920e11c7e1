"""One downloaded table, brought up to date by asking only for its last few days."""

import logging
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.market.symbols import symbol_key
from alphaloom.storage.files import read_csv, write_csv
from alphaloom.storage.results import FileResult

logger = logging.getLogger(__name__)

_OVERLAP_ROWS = 5


def stock_files(columns: Collection[str], symbols: Collection[str] | None) -> FileResult:
    """The files of bars that are ours to replace: those with a service's columns, of these symbols if any are given."""
    keys = None if symbols is None else set(map(symbol_key, symbols))

    def has_marks(path: Path) -> bool:
        with path.open(encoding="utf-8") as file:
            header = file.readline(1000).strip().split(",")
        return header == list(columns) and (keys is None or symbol_key(path.stem) in keys)

    return FileResult("download", has_marks)


def update(
    path: Path, kind: FileResult, fetch: Callable[[date, date], pd.DataFrame], first: date, last: date, afresh: bool
) -> None:
    """Add the new days. If the last stored ones have changed, the vendor has re-adjusted: all are fetched again."""
    stored = pd.DataFrame()
    if path.exists() and path.stat().st_size:
        stored = read_csv(path, "downloaded bars", dtype=str, keep_default_na=False)
    if len(stored):
        last = max(last, date.fromisoformat(stored["date"].iloc[-1]))
    kept = stored[:0] if afresh else stored[:-_OVERLAP_ROWS]
    fresh = fetch(date.fromisoformat(stored["date"].iloc[len(kept)]) if len(kept) else first, last)
    if len(kept) and len(fresh) and not _agree(stored[len(kept) : -1], fresh):  # the last may have been unfinished
        kept = stored[:0]
        fresh = fetch(first, last)
    if len(fresh):
        with kind.writing(path) as draft:
            write_csv(draft, pd.concat([kept, fresh.astype("string")]))
    elif len(stored):
        logger.warning(f"The service no longer has {path.stem}, so its bars still end on {stored['date'].iloc[-1]}.")
    else:
        logger.warning(f"There are no bars for {path.stem}.")


def _agree(stored: pd.DataFrame, fresh: pd.DataFrame) -> bool:
    prices = stored.columns.intersection(["close", "adj_close"])
    old, new = (table.set_index("date")[prices].apply(pd.to_numeric, errors="coerce") for table in (stored, fresh))
    return bool(np.allclose(old, new.reindex(old.index), rtol=1e-5, equal_nan=True))
