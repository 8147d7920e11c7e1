"""The data that benchmarks run on: real markets from ALPHALOOM_TEST_DATA, and seeded synthetic ones."""

import os
import sys
from pathlib import Path
from typing import Any

from alphaloom.market import Dataset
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
