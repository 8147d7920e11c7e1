"""The data that benchmarks run on: real markets from ALPHALOOM_TEST_DATA, and seeded synthetic ones."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from alphaloom.market import Dataset, Panel
from alphaloom.market.splits import resolve_split
from alphaloom.params import Params, build_params
from alphaloom.sources import build_dataset, load_market

PAPER_SPLIT = {
    "split.train": ["2013-07-01", "2023-06-30"],
    "split.valid": ["2023-07-01", "2024-06-30"],
    "split.test": ["2024-07-01", "2025-06-30"],
}
_COHORT = 25  # stocks that list and delist together
_USUAL_LIFE = 1000  # days


def real(name: str) -> Path:
    if "ALPHALOOM_TEST_DATA" not in os.environ:
        sys.exit("Set ALPHALOOM_TEST_DATA to a folder of real data; docs/development.md gives its layout.")
    return Path(os.environ["ALPHALOOM_TEST_DATA"], name).resolve()


def csi300_settings() -> dict[str, Any]:
    files = {"path": "bars.parquet", "members": "csi300_members.csv", "benchmark": "csi300_index.csv"}
    return {f"data.{key}": str(real(f"cn/{name}")) for key, name in files.items()} | PAPER_SPLIT


def dataset_for(params: Params) -> Dataset:
    return build_dataset(load_market(params.data), params.split, params.label)


def csi300() -> Dataset:
    return dataset_for(build_params(csi300_settings()))


def random_panel(days: int, stocks: int, seed: int = 0) -> Panel:
    """Random walks with no gaps, which every peer can take."""
    rng, shape = np.random.default_rng(seed), (days, stocks)

    def noise(size: float) -> np.ndarray:
        return size * rng.standard_normal(shape, np.float32)

    close = 20 * np.exp(noise(0.015).cumsum(axis=0))
    open_ = close * (1 + noise(0.008))
    high, low = (
        np.maximum(open_, close) * (1 + np.abs(noise(0.006))),
        np.minimum(open_, close) * (1 - np.abs(noise(0.006))),
    )
    fields = {
        "open": open_,
        "high": high,
        "low": low,
        "close": close,
        "vwap": (high + low) / 2,
        "volume": np.exp(14 + noise(0.4)),
    }
    dates = pd.bdate_range("2010-01-04", periods=days).to_numpy().astype("datetime64[D]")
    return Panel(dates, tuple(f"S{stock:04d}" for stock in range(stocks)), fields, np.ones(shape, bool), synthetic=True)


def random_dataset(days: int, stocks: int) -> Dataset:
    panel, params = random_panel(days, stocks), Params()
    return Dataset.labelled(panel, resolve_split(params.split, panel, params.label), params.label, None)


def random_bars(days: int, stocks: int, seed: int = 0) -> pd.DataFrame:
    panel = random_panel(days, stocks, seed)
    prices = {name: values.T.ravel().astype(float).round(2) for name, values in panel.fields.items()}
    volume, symbols = (
        prices.pop("volume").round(),
        pd.Categorical.from_codes(np.arange(stocks).repeat(days), panel.symbols),
    )
    columns = {"volume": volume, "amount": (prices.pop("vwap") * volume).round(2), "adj_factor": 1.25}
    return pd.DataFrame({"date": np.tile(panel.dates, stocks), "symbol": symbols, **prices, **columns})


def write_short_lives(path: Path, days: int, stocks: int) -> None:
    """Bars of stocks that list and delist all the time. One cohort lasts throughout, and half under four years."""
    rng = np.random.default_rng(0)
    dates = pd.bdate_range("1994-01-03", periods=days).to_numpy()
    symbols = np.char.mod("S%05d", rng.permutation(stocks)).reshape(-1, _COHORT)

    def cohort(number: int) -> pa.Table:
        life = int(np.clip(rng.lognormal(np.log(_USUAL_LIFE), 0.9), 60, days)) if number else days
        first = rng.integers(days - life + 1)
        bars = random_bars(life, _COHORT, seed=number)
        bars["date"] = np.tile(dates[first : first + life], _COHORT)
        bars["symbol"] = symbols[number].repeat(life)
        return pa.Table.from_pandas(bars)

    lasting = cohort(0)
    with pyarrow.parquet.ParquetWriter(path, lasting.schema) as writer:
        writer.write_table(lasting)
        for number in range(1, len(symbols)):
            writer.write_table(cohort(number))
