"""The index that a backtest is compared with. No method sees it."""

from pathlib import Path

import pandas as pd

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.columns import BENCHMARK
from alphaloom.sources.tables import Source, read_table
from alphaloom.storage.files import reading, replacing


def read_benchmark(data: DataParams, source: Source | None = None) -> pd.DataFrame | None:
    """An index's `date` and `close`, in order, from the file that `data` names or a table in its place."""
    source = data.benchmark if source is None else source
    if source is None:
        return None
    table = read_table(source, BENCHMARK, data)
    closes = pd.DataFrame({"date": table["date"], "close": table.get("adj_close", table["close"])})
    closes = closes[closes["close"].between(0, float("inf"), inclusive="neither")].drop_duplicates()
    repeated = closes["date"][closes["date"].duplicated()]
    if len(repeated):
        raise InputError(f"the benchmark has two different closes on {repeated.iloc[0]:%Y-%m-%d}")
    if closes.empty:
        raise InputError("the benchmark has no positive close")
    return closes.sort_values("date", ignore_index=True)


def save_benchmark(closes: pd.DataFrame | None, path: Path) -> None:
    """Write the closes as Parquet. With no benchmark the file is empty, since DVC wants every out to exist."""
    with replacing(path) as draft:
        (pd.DataFrame() if closes is None else closes).to_parquet(draft, index=False)


def load_benchmark(path: Path) -> pd.DataFrame | None:
    with reading(path, "the output of `alphaloom ingest`"):
        closes = pd.read_parquet(path)
    return None if closes.empty else closes
