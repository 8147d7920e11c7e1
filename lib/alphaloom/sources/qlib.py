"""A Qlib `.bin` store: a calendar, and a folder for each instrument with a float32 file for each field.

A file's first number is the calendar position of its second, and the rest are for the days that follow. Stored prices
are raw ones times the factor.
"""

# A store has tens of thousands of files, and pathlib would take longer over their names than reading them does.
# ruff: noqa: PTH113, PTH123, PTH202, PTH208

import os
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from alphaloom.compute.compiled import kernel
from alphaloom.compute.threads import alongside, parallel_map
from alphaloom.errors import InputError
from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError
from alphaloom.sources.cleaning.adjustment import SPLIT_STEP
from alphaloom.sources.cleaning.series import traded_price
from alphaloom.sources.cleaning.volume import odds_of_raw_volume
from alphaloom.sources.columns import PRICES, Layout
from alphaloom.sources.headers import find_columns
from alphaloom.sources.instruments import are_kept
from alphaloom.sources.rows import starts_stock, stock_codes
from alphaloom.types import Flags, Floats, Integers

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


class Listing(NamedTuple):
    """A store's instruments, or one of them, by the names of their folders. `unlisted` are funds, as a rule."""

    folder: Path  # in which theirs lie
    names: list[str]
    unlisted: list[str]  # those that the store's own list of stocks lacks
    is_whole: bool  # whether `names` are just the stocks of the whole store

    @property
    def store(self) -> Path:
        return (self.folder / self.names[0]).resolve().parents[1]

    def count_rows(self, names: Sequence[str]) -> int:
        return sum(os.path.getsize(f"{self.folder}/{name}/{CLOSE_FILE}") // 4 for name in names)

    def notes(self) -> list[str]:
        """A count of the instruments that aren't read."""
        if not self.unlisted:
            return []
        examples = ", ".join(map(_symbol_of, self.unlisted[:3]))
        return [
            f"Left out, as not in {_STOCKS}: {len(self.unlisted):,} instruments ({examples}). "
            "To keep them, set data.stocks_only: false."
        ]


def list_instruments(source: Path, stocks_only: bool) -> Listing:
    """Those of a store, or the one whose folder `source` is."""
    if is_instrument(source):
        return Listing(source.parent, [source.name], [], is_whole=False)
    features = source / "features"
    names = sorted(os.listdir(features)) if features.is_dir() else []
    names = [name for name in names if os.path.isfile(f"{features}/{name}/{CLOSE_FILE}")]
    if not names:
        raise CellError(f"this Qlib store has no features/SYMBOL/{CLOSE_FILE}")
    is_stock = _are_listed(source, names) if stocks_only else np.ones(len(names), bool)
    return Listing(features, list(compress(names, is_stock)), list(compress(names, ~is_stock)), is_whole=stocks_only)


def require_store_settings_apply(source: object, options: DataParams) -> None:
    if options.qlib_volume != "auto" and not (isinstance(source, Path) and (is_store(source) or is_instrument(source))):
        raise InputError(f"data.qlib_volume is {options.qlib_volume}, but the bars are not a Qlib store")


def read_instruments(listing: Listing, names: Sequence[str], layout: Layout, options: DataParams) -> pd.DataFrame:
    """The bars of those of the listing's `names` under our column names, with raw prices and an `adj_factor`.

    Indices and funds that would be left out of the bars anyway are among the symbols, but have no rows.
    """
    if options.rows and layout.is_bars:
        raise CellError("data.rows chooses by a column of text, and a Qlib store has none")
    names = sorted(names, key=_symbol_of)
    files = {file for name in names for file in os.listdir(f"{listing.folder}/{name}")}
    headers = ["date", "symbol", *sorted({name.removesuffix(_SUFFIX) for name in files if name.endswith(_SUFFIX)})]
    headers = [header for header in headers if header not in _UNUSED]
    fields = {column: headers[at] for column, at in find_columns(headers, layout).items() if at >= 2}
    symbols = list(map(_symbol_of, names))
    wanted = list(compress(names, are_kept(symbols, options))) if layout.is_bars else names
    stored = {*fields.values(), *{"factor"}.intersection(headers)}
    bars = _raw_bars(listing.folder, wanted, symbols, _calendar(listing.store), stored)
    if {"factor", "volume"} <= set(bars):
        basis = _volume_basis(listing) if options.qlib_volume == "auto" else options.qlib_volume
        if basis == "adjusted":
            bars["volume"] *= bars["factor"]
    fields |= {"date": "date", "symbol": "symbol"}
    return pd.DataFrame({ours: bars[theirs] for ours, theirs in fields.items()}, copy=False)


def _are_listed(store: Path, names: list[str]) -> Flags:
    """Which folders the store's own list of stocks has. All are, if there is none or it has none of them."""
    lines = (store / _STOCKS).read_text("utf-8-sig").splitlines() if (store / _STOCKS).is_file() else []
    is_listed = match_symbols(map(_symbol_of, names), [line.split()[0] for line in lines if line.strip()]) >= 0
    return is_listed if is_listed.any() else ~is_listed


def _symbol_of(folder_name: str) -> str:
    return folder_name.removeprefix("_qlib_").upper()


def _calendar(store: Path) -> np.ndarray:
    try:
        return pd.to_datetime((store / _CALENDAR).read_text("utf-8-sig").splitlines()).to_numpy("datetime64[s]")
    except ValueError:
        raise CellError(f"{_CALENDAR} should have a date on each line") from None


def _raw_bars(
    folder: Path, names: Sequence[str], symbols: Sequence[str], calendar: np.ndarray, fields: set[str]
) -> pd.DataFrame:
    """Under the store's own names. With no prices a row is a suspension, but only up to the stock's last bar."""
    paths = [f"{folder}/{name}" for name in names]
    closes = [_series(f"{path}/{CLOSE_FILE}", len(calendar)) for path in paths]
    spans = np.array([_known_span(values) for _, values in closes]) + [[start] for start, _ in closes]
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

    def read_columns() -> dict[str, Floats]:
        columns = {"close": column("close")}
        closes.clear()
        return columns | {name: column(name) for name in sorted(fields - {"close"})}

    dates = np.empty(edges[-1], calendar.dtype)
    # In one thread, since several would only queue for such small reads.
    bars = alongside(read_columns, lambda: _fill_dates(calendar.view(np.int64), spans, dates.view(np.int64)))
    if "volume" in bars:
        bars["volume"][np.isnan(bars["close"])] = 0
    if "factor" in bars:
        _fill_factors(bars["factor"], edges)
        prices = [bars[name] for name in (*PRICES, "vwap") if name in bars]
        parallel_map(lambda column: _restore_prices(column, bars["factor"]), prices)
    stocks = pd.Categorical(list(map(_symbol_of, names)), sorted(set(symbols)))
    stocks = pd.Categorical.from_codes(np.repeat(stocks.codes, np.diff(edges)), stocks.categories, validate=False)
    return pd.DataFrame({"date": dates, "symbol": stocks, **bars}, copy=False)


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


def _known_span(values: Floats) -> tuple[int, int]:
    known = np.flatnonzero(~np.isnan(values))
    return (int(known[0]), int(known[-1]) + 1) if len(known) else (0, 0)


@kernel
def _fill_dates(calendar: Integers, spans: Integers, dates: Integers) -> None:
    """Each stock's span of the calendar, end to end."""
    row = 0
    for first, stop in spans:
        for day in range(first, stop):
            dates[row] = calendar[day]
            row += 1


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


@kernel
def _restore_prices(prices: Floats, factors: Floats) -> None:
    for row in range(len(prices)):
        prices[row] = traded_price(prices[row], 1 / np.float64(factors[row]))


def _volume_basis(listing: Listing) -> str:
    """Qlib's own collectors divide volume by the factor, and many other stores don't. A sample of stocks decides."""
    listing = listing if listing.is_whole else list_instruments(listing.store, stocks_only=True)
    sample = listing.names[:: 1 + len(listing.names) // _SAMPLE]
    fields = {"close", "volume", "factor", "amount"}
    bars = _raw_bars(listing.folder, sample, list(map(_symbol_of, sample)), _calendar(listing.store), fields)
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
