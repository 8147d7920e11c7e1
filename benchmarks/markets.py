"""The data that benchmarks run on: real markets from ALPHALOOM_TEST_DATA, and seeded synthetic ones."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.market import Dataset, Panel
from alphaloom.market.splits import resolve_split
from alphaloom.params import Params, build_params
from alphaloom.sources import build_dataset, load_market

PAPER_SPLIT = {
    "split.train": ["2013-07-01", "2023-06-30"],
    "split.valid": ["2023-07-01", "2024-06-30"],
    "split.test": ["2024-07-01", "2025-06-30"],
}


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
