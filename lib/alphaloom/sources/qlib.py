"""A Qlib `.bin` store: a calendar, and a folder for each instrument with a float32 file for each field."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError
from alphaloom.sources.cleaning.adjustment import SPLIT_STEP, on_cents_if_near
from alphaloom.sources.cleaning.volume import odds_of_raw_volume
from alphaloom.sources.columns import PRICES

CLOSE_FILE = "close.day.bin"
_CALENDAR = "calendars/day.txt"
_STOCKS = "instruments/all.txt"
_SAMPLE = 30
_UNUSED = {"change", "adjclose", "preclose"}  # on bases of their own


def is_store(folder: Path) -> bool:
    return (folder / _CALENDAR).is_file()


def is_instrument(folder: Path) -> bool:
    return (folder / CLOSE_FILE).is_file()


def stocks_of(store: Path, stocks_only: bool = True) -> list[Path]:
    """The instruments' folders. Those that the store's own list of stocks lacks are funds, as a rule."""
    folders = [path.parent for path in sorted(store.glob(f"features/*/{CLOSE_FILE}"))]
    if not folders:
        raise CellError(f"this Qlib store has no features/SYMBOL/{CLOSE_FILE}")
    if not (stocks_only and (store / _STOCKS).is_file()):
        return folders
    listed = [line.split()[0] for line in (store / _STOCKS).read_text("utf-8-sig").splitlines() if line.strip()]
    places = match_symbols(map(_symbol_of, folders), listed)
    return [folder for folder, place in zip(folders, places, strict=True) if place >= 0] or folders


def notes_on(source: object, options: DataParams) -> list[str]:
    """A count of the instruments that weren't read, if the bars are a store."""
    if not (isinstance(source, Path) and is_store(source)):
        if options.qlib_volume != "auto" and not (isinstance(source, Path) and is_instrument(source)):
            raise InputError(f"data.qlib_volume is {options.qlib_volume}, but the bars are not a Qlib store")
        return []
    unread = sorted(set(stocks_of(source, stocks_only=False)) - set(stocks_of(source, options.stocks_only)))
    if not unread:
        return []
    return [
        f"Left out, as not in {_STOCKS}: {len(unread):,} instruments ({', '.join(map(_symbol_of, unread[:3]))}). "
        "To keep them, set data.stocks_only: false."
    ]


def read_instrument(folder: Path, options: DataParams) -> pd.DataFrame:
    """Stored prices are raw ones times the factor. They come back raw, with an `adj_factor`."""
    store, bars = folder.resolve().parents[1], _raw_prices(folder)
    version = (store / _CALENDAR).stat().st_mtime_ns
    if {"factor", "volume"} <= set(bars):
        basis = _volume_basis(store, version) if options.qlib_volume == "auto" else options.qlib_volume
        bars["volume"] *= bars["factor"] if basis == "adjusted" else 1
    return bars.assign(symbol=_symbol_of(folder))


def _symbol_of(folder: Path) -> str:
    return folder.name.removeprefix("_qlib_").upper()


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
            bars[name] = on_cents_if_near((bars[name] / factor).to_numpy())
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
    jumps = factor.groupby(level=0).diff().fillna(0).to_numpy()
    splits = np.flatnonzero(np.abs(jumps) > SPLIT_STEP)
    bars["symbol"] = pd.Categorical(bars.index.get_level_values(0))
    restored = (volume * bars["factor"]).loc[lambda shares: shares < 2**20]
    is_whole_again = len(restored) >= 5 and ((restored - restored.round()).abs() < 2e-7 * restored).mean() > 0.9
    return "raw" if not is_whole_again and odds_of_raw_volume(bars, splits, jumps[splits]) > 0 else "adjusted"
