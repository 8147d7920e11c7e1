"""A Qlib `.bin` store: a calendar, and a folder for each instrument with a float32 file for each field."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.params import DataParams
from alphaloom.runtime.compiled import Floats
from alphaloom.sources.cells import CellError
from alphaloom.sources.columns import PRICES
from alphaloom.sources.turnover import split_response

CLOSE_FILE = "close.day.bin"
_CALENDAR = "calendars/day.txt"
_INDEX = re.compile(r"SH000\d{3}|SZ399\d{3}|BJ899\d{3}|\^.*", re.IGNORECASE)
_SAMPLE = 30
_UNUSED = {"change", "adjclose", "preclose"}  # on bases of their own


def is_store(folder: Path) -> bool:
    return (folder / _CALENDAR).is_file()


def is_instrument(folder: Path) -> bool:
    return (folder / CLOSE_FILE).is_file()


def stocks_of(store: Path) -> list[Path]:
    """Index series sit among the stocks, and are left out."""
    folders = [
        path.parent for path in sorted(store.glob(f"features/*/{CLOSE_FILE}")) if not _INDEX.fullmatch(path.parent.name)
    ]
    if not folders:
        raise CellError(f"this Qlib store has no features/SYMBOL/{CLOSE_FILE}")
    return folders


def read_instrument(folder: Path, options: DataParams) -> pd.DataFrame:
    """Stored prices are raw ones times the factor. They come back raw, with an `adj_factor`."""
    store, bars = folder.resolve().parents[1], _raw_prices(folder)
    version = (store / _CALENDAR).stat().st_mtime_ns
    if {"factor", "volume"} <= set(bars):
        basis = _volume_basis(store, version) if options.qlib_volume == "auto" else options.qlib_volume
        bars["volume"] *= bars["factor"] if basis == "adjusted" else 1
    return bars.assign(symbol=folder.name.removeprefix("_qlib_").upper())


def _raw_prices(folder: Path) -> pd.DataFrame:
    path = folder.resolve().parents[1] / _CALENDAR
    calendar = _calendar(path, path.stat().st_mtime_ns)
    names = {file.name.partition(".")[0] for file in folder.glob("*.day.bin")} - _UNUSED
    bars = pd.DataFrame({name: _series(folder / f"{name}.day.bin", len(calendar)) for name in sorted(names)})
    # With no prices a row is a suspension, but only until the stock's last bar.
    bars = bars.loc[bars["close"].first_valid_index() : bars["close"].last_valid_index()]
    if "volume" in bars:
        bars["volume"] = bars["volume"].where(bars["close"].notna(), 0)
    if "factor" in bars:
        bars["factor"] = factor = bars["factor"].ffill().bfill().fillna(1)
        for name in {*PRICES, "vwap"} & names:
            bars[name] = _on_ticks((bars[name] / factor).to_numpy())
    return bars.assign(date=calendar[bars.index])


@lru_cache(4)
def _calendar(path: Path, modified: int) -> np.ndarray:
    return np.array(path.read_text("utf-8-sig").split())


def _series(path: Path, days: int) -> pd.Series:
    """The first number is the calendar position of the second."""
    stored = np.fromfile(path, "<f4").astype(np.float64)
    start = stored[0] if len(stored) else 0
    if not (start >= 0 and start % 1 == 0 and start + len(stored) - 1 <= days):
        raise CellError(f"{path.name} is damaged, or runs past the store's calendar")
    return pd.Series(stored[1:], pd.RangeIndex(int(start), int(start) + len(stored[1:])))


def _on_ticks(prices: Floats) -> Floats:
    """Undo float32's rounding, so that price limits can be judged in cents."""
    return np.where(np.abs(np.round(prices, 2) - prices) < 3e-7 * prices, np.round(prices, 2), prices)


@lru_cache(4)
def _volume_basis(store: Path, modified: int) -> str:
    """Qlib's own collectors divide volume by the factor, and many other stores don't. A sample of stocks decides."""
    folders = [path.parent for path in sorted(store.glob("features/*/factor.day.bin"))]
    sample = [_raw_prices(folder) for folder in folders[:: 1 + len(folders) // _SAMPLE]]
    bars = pd.concat(sample, keys=range(len(sample)))
    bars = bars[bars["volume"] > 0]
    volume, factor = bars["volume"], np.log(bars["factor"])
    if "amount" in bars and factor.std() > 0.01:
        gap = np.log((bars["amount"] / bars["close"] / volume).where(bars["amount"] > 0))
        return "adjusted" if (gap - factor).std() < gap.std() else "raw"
    # Raw volumes are whole numbers, which shows wherever float32 has room for a fraction.
    small = volume[(volume < 2**22) & (1 / bars["factor"] % 1 > 0)]
    if len(small) >= 5 and (small % 1 == 0).mean() > 0.9:
        return "raw"
    jumps = factor.groupby(level=0).diff().fillna(0)
    restored = (volume * bars["factor"]).loc[lambda shares: shares < 2**20]
    is_whole_again = len(restored) >= 5 and ((restored - restored.round()).abs() < 2e-7 * restored).mean() > 0.9
    return "raw" if not is_whole_again and split_response(volume, jumps) > 0 else "adjusted"
