"""Handing a panel to Qlib, which lives in an environment of its own."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from alphaloom.compute.threads import thread_count
from alphaloom.market import Panel
from alphaloom.types import Floats

QLIB_PYTHON = os.environ.get("ALPHALOOM_QLIB_PYTHON", ".cache/qlib/bin/python")


def write_store(store: Path, panel: Panel, fields: Mapping[str, Floats]) -> None:
    """Every stock, and a flat index for Qlib to use as its benchmark."""
    for name in ("calendars", "instruments"):
        (store / name).mkdir(parents=True)
    (store / "calendars/day.txt").write_text("\n".join(map(str, panel.dates)))
    symbols = [*panel.symbols, "SH000300"]
    (store / "instruments/all.txt").write_text("".join(f"{s}\t{panel.dates[0]}\t{panel.dates[-1]}\n" for s in symbols))
    for stock, symbol in enumerate(symbols):
        (folder := store / "features" / symbol.lower()).mkdir(parents=True)
        for name, values in fields.items():
            series = values[:, stock] if stock < len(panel.symbols) else np.ones(len(values))
            np.append(0, series).astype("<f4").tofile(folder / f"{name}.day.bin")


def link_store(store: Path, original: Path) -> None:
    """Another name for a store, with each stock's folder in lower case, which alone Qlib looks for."""
    (store / "features").mkdir(parents=True)
    for name in ("calendars", "instruments"):
        (store / name).symlink_to(original / name)
    for stock in (original / "features").iterdir():
        (store / "features" / stock.name.lower()).symlink_to(stock)


def run_qlib(job: str, folder: Path, settings: Mapping[str, Any]) -> float:
    """Its seconds, without its start-up."""
    (folder / "settings.json").write_text(json.dumps({"threads": thread_count(), **settings}))
    command = [Path(QLIB_PYTHON).absolute(), Path(__file__).with_name("qlib_side.py"), job, folder]
    # -P keeps this folder's modules off Qlib's path.
    result = subprocess.run([command[0], "-P", *command[1:]], cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr[-2000:])
    return float((folder / "seconds").read_text())
