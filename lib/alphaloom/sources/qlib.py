"""A Qlib `.bin` store: a calendar, and a folder for each instrument with a float32 file for each field.

A file's first number is the calendar position of its second, and the rest are for the days that follow. Stored prices
are raw ones times the factor.
"""

# A store has tens of thousands of files, and pathlib would take longer over their names than reading them does.
# ruff: noqa: PTH113, PTH123, PTH208

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.compute.compiled import kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.errors import InputError
from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError
from alphaloom.sources.cleaning.adjustment import SPLIT_STEP
from alphaloom.sources.cleaning.series import traded_prices
from alphaloom.sources.cleaning.volume import odds_of_raw_volume
from alphaloom.sources.columns import PRICES, Layout
from alphaloom.sources.headers import find_columns
from alphaloom.sources.rows import starts_stock, stock_codes
from alphaloom.types import Floats, Integers

CLOSE_FILE = "close.day.bin"
_SUFFIX = ".day.bin"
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
    features = store / "features"
    return [features / name for name in _folder_names(store, stocks_only)[0]]


def notes_on(source: object, options: DataParams) -> list[str]:
    """A count of the instruments that weren't read, if the bars are a store."""
    if not (isinstance(source, Path) and is_store(source)):
        if options.qlib_volume != "auto" and not (isinstance(source, Path) and is_instrument(source)):
            raise InputError(f"data.qlib_volume is {options.qlib_volume}, but the bars are not a Qlib store")
        return []
    unread = _folder_names(source, options.stocks_only)[1]
    if not unread:
        return []
    return [
        f"Left out, as not in {_STOCKS}: {len(unread):,} instruments ({', '.join(map(_symbol_of, unread[:3]))}). "
        "To keep them, set data.stocks_only: false."
    ]


def read_instruments(folders: Sequence[Path], layout: Layout, options: DataParams) -> pd.DataFrame:
    """Their bars under our column names, with raw prices and an `adj_factor`."""
    if options.rows and layout.is_bars:
        raise CellError("data.rows chooses by a column of text, and a Qlib store has none")
    store = folders[0].resolve().parents[1]
    folders = sorted(folders, key=lambda folder: _symbol_of(folder.name))
    files = {name for folder in folders for name in os.listdir(folder)}
    headers = ["date", "symbol", *sorted({name.removesuffix(_SUFFIX) for name in files if name.endswith(_SUFFIX)})]
    headers = [header for header in headers if header not in _UNUSED]
    fields = {column: headers[at] for column, at in find_columns(headers, layout).items() if at >= 2}
    bars = _raw_bars(folders, _calendar(store), {*fields.values(), *{"factor"}.intersection(headers)})
    if {"factor", "volume"} <= set(bars):
        basis = _volume_basis(store) if options.qlib_volume == "auto" else options.qlib_volume
        if basis == "adjusted":
            bars["volume"] *= bars["factor"]
    fields |= {"date": "date", "symbol": "symbol"}
    return pd.DataFrame({ours: bars[theirs] for ours, theirs in fields.items()}, copy=False)


def _folder_names(store: Path, stocks_only: bool) -> tuple[list[str], list[str]]:
    """Of the instruments to read, and of the rest."""
    features = store / "features"
    names = sorted(os.listdir(features)) if features.is_dir() else []
    names = [name for name in names if os.path.isfile(f"{features}/{name}/{CLOSE_FILE}")]
    if not names:
        raise CellError(f"this Qlib store has no features/SYMBOL/{CLOSE_FILE}")
    if not (stocks_only and (store / _STOCKS).is_file()):
        return names, []
    listed = [line.split()[0] for line in (store / _STOCKS).read_text("utf-8-sig").splitlines() if line.strip()]
    is_stock = match_symbols(map(_symbol_of, names), listed) >= 0
    if not is_stock.any():
        return names, []
    return np.array(names)[is_stock].tolist(), np.array(names)[~is_stock].tolist()


def _symbol_of(folder_name: str) -> str:
    return folder_name.removeprefix("_qlib_").upper()


def _calendar(store: Path) -> np.ndarray:
    try:
        return pd.to_datetime((store / _CALENDAR).read_text("utf-8-sig").splitlines()).to_numpy("datetime64[s]")
    except ValueError:
        raise CellError(f"{_CALENDAR} should have a date on each line") from None


def _raw_bars(folders: Sequence[Path], calendar: np.ndarray, fields: set[str]) -> pd.DataFrame:
    """Under the store's own names. With no prices a row is a suspension, but only up to the stock's last bar."""
    paths = [str(folder) for folder in folders]
    closes = [_series(f"{path}/{CLOSE_FILE}", len(calendar)) for path in paths]
    spans = np.array([start + _known_span(values) for start, values in closes])
    edges = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))
    if not edges[-1]:
        raise CellError("it has no rows")

    def column(name: str) -> Floats:
        cells = np.full(edges[-1], np.nan, np.float32)
        for stock, (path, (first, stop)) in enumerate(zip(paths, spans.tolist(), strict=True)):
            start, values = closes[stock] if name == "close" else _series(f"{path}/{name}{_SUFFIX}", len(calendar))
            values = values[max(0, first - start) : max(0, stop - start)]
            at = edges[stock] + max(0, start - first)
            cells[at : at + len(values)] = values
        return cells

    bars = dict(zip(sorted(fields), parallel_map(column, sorted(fields)), strict=True))
    if "volume" in bars:
        bars["volume"][np.isnan(bars["close"])] = 0
    if "factor" in bars:
        _fill_factors(bars["factor"], edges)
        prices, scale = [name for name in (*PRICES, "vwap") if name in bars], 1 / bars["factor"].astype(np.float64)
        bars |= zip(prices, parallel_map(lambda name: traded_prices(bars[name], scale), prices), strict=True)
    symbols = pd.Categorical([_symbol_of(folder.name) for folder in folders])
    symbols = pd.Categorical.from_codes(np.repeat(symbols.codes, np.diff(edges)), symbols.categories, validate=False)
    dates = np.concatenate([calendar[first:stop] for first, stop in spans])
    return pd.DataFrame({"date": dates, "symbol": symbols, **bars}, copy=False)


def _series(path: str, days: int) -> tuple[int, Floats]:
    """A file's first calendar position, and its values. A file that isn't there has none."""
    try:
        with open(path, "rb", buffering=0) as file:
            content = file.read()
    except FileNotFoundError:
        content = b""
    stored = np.frombuffer(content, "<f4", len(content) // 4)
    start = float(stored[0]) if len(stored) else 0
    if len(content) % 4 or not (start >= 0 and start % 1 == 0 and start + len(stored) - 1 <= days):
        raise CellError(f"{'/'.join(Path(path).parts[-2:])} is damaged, or runs past the store's calendar")
    return int(start), stored[1:]


def _known_span(values: Floats) -> Integers:
    known = np.flatnonzero(~np.isnan(values))
    return known[[0, -1]] + (0, 1) if len(known) else np.zeros(2, np.int64)


@kernel
def _fill_factors(factors: Floats, edges: Integers) -> None:
    """A missing one is the stock's last, or else its first, or else 1."""
    for stock in range(len(edges) - 1):
        own = factors[edges[stock] : edges[stock + 1]]
        known = np.flatnonzero(~np.isnan(own))
        last = own[known[0]] if len(known) else np.float32(1)
        for row in range(len(own)):
            last = last if np.isnan(own[row]) else own[row]
            own[row] = last


def _volume_basis(store: Path) -> str:
    """Qlib's own collectors divide volume by the factor, and many other stores don't. A sample of stocks decides."""
    names = _folder_names(store, stocks_only=True)[0]
    sample = [store / "features" / name for name in names[:: 1 + len(names) // _SAMPLE]]
    bars = _raw_bars(sample, _calendar(store), {"close", "volume", "factor", "amount"})
    bars = bars[bars["volume"] > 0].astype(dict.fromkeys(("volume", "factor"), np.float64))
    volume, factor = bars["volume"], np.log(bars["factor"])
    if (bars["amount"] > 0).any() and factor.std() > 0.01:
        gap = np.log((bars["amount"] / bars["close"] / volume).where(bars["amount"] > 0))
        return "adjusted" if (gap - factor).std() < gap.std() else "raw"
    # Raw volumes are whole numbers, which shows wherever float32 has room for a fraction.
    small = volume[(volume < 2**22) & (1 / bars["factor"] % 1 > 0)]
    if len(small) >= 5 and (small % 1 == 0).mean() > 0.9:
        return "raw"
    restored = (volume * bars["factor"]).loc[lambda shares: shares < 2**20]
    if len(restored) >= 5 and ((restored - restored.round()).abs() < 2e-7 * restored).mean() > 0.9:
        return "adjusted"
    jumps = np.where(starts_stock(stock_codes(bars)), 0, np.diff(factor, prepend=0))
    splits = np.flatnonzero(np.abs(jumps) > SPLIT_STEP)
    return "raw" if odds_of_raw_volume(bars, splits, jumps[splits]) > 0 else "adjusted"
