"""A signal: scores by date and symbol, with an optional column for each alpha behind them."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from alphaloom.errors import AlphaloomWarning, InputError
from alphaloom.evaluation.skill import Skill
from alphaloom.market import Dataset, Panel
from alphaloom.market.symbols import match_symbols
from alphaloom.storage.files import reading, replacing, require_version
from alphaloom.types import Flags, Floats, Integers

FORMAT_VERSION = 2
IN_SAMPLE = "in_sample"
ALPHA_PREFIX = "alpha_"
_ROWS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Signal:
    """Scores by date and symbol. A higher score is better.

    `frame` has `date`, `symbol` (categorical), `score`, any `alpha_*`, and perhaps `in_sample`, which marks the days
    that the model had learnt from. That is a column so that it survives being saved again by another tool.
    """

    frame: pd.DataFrame

    @classmethod
    def from_cells(cls, panel: Panel, days: slice, scored: Flags, columns: Mapping[str, Floats]) -> Self:
        """A signal from `columns` that hold one value for each flagged cell of `days`, in row order."""
        return cls(pd.concat([long_table(panel, days, scored), pd.DataFrame(columns, copy=False)], axis=1))

    def marked(self, learnt_until: date) -> Self:
        """A copy whose rows up to that date are marked as in-sample."""
        return type(self)(self.frame.assign(**{IN_SAMPLE: self.frame["date"] <= pd.Timestamp(learnt_until)}))

    def held_out(self, period: tuple[date, date] | None = None) -> Self:
        """The rows that may count as a result: all but the in-sample ones, unless a `period` asks for those by name."""
        if IN_SAMPLE not in self.frame or not self.frame[IN_SAMPLE].any():
            return self
        in_sample = self.frame[IN_SAMPLE].to_numpy(bool)
        learnt = self.frame["date"][in_sample]
        if period and learnt.between(*map(pd.Timestamp, period)).any():
            caveat = f"The period has days that the model learnt from, up to {learnt.max():%Y-%m-%d}. They flatter it."
            warnings.warn(caveat, AlphaloomWarning, stacklevel=2)
            return self
        if in_sample.all():
            raise InputError(
                f"the model learnt from every day of this signal, up to {learnt.max():%Y-%m-%d}, so none is a test: "
                "score later bars, or ask for these days with a period"
            )
        return type(self)(self.frame[~in_sample].reset_index(drop=True))

    @property
    def span(self) -> tuple[date, date]:
        """Its first and last dates."""
        return self.frame["date"].min().date(), self.frame["date"].max().date()

    @property
    def alphas(self) -> list[str]:
        return [column for column in self.frame.columns if column.startswith(ALPHA_PREFIX)]

    def grid(self, panel: Panel, days: slice) -> Floats:
        """Days x stocks scores on the panel's calendar, NaN where there is none."""
        return self._grids(panel, days, ["score"])[0]

    def alpha_grids(self, panel: Panel, days: slice) -> list[Floats]:
        """As `grid`, for each of its alphas."""
        return self._grids(panel, days, self.alphas)

    def place(self, panel: Panel) -> "Placement":
        """Where its rows lie on a panel. A holiday's score counts for the day before: both trade at the same close."""
        return Placement.of(self.frame, self._stocks(panel), panel)

    def save(self, path: Path, dataset: Dataset, skill: Mapping[str, float] | None = None) -> None:
        """Write it as Parquet, with what a backtest needs: the dataset's test window, and the `skill` of validation."""
        first, last = dataset.split.windows["test"]
        metadata = {"data": dataset.panel.origin, "test": f"{first}/{last}"}
        if skill:
            metadata["skill"] = f"{skill['ic']:.6f}/{skill['half_life']:.6f}"
        write_long_table(path, self.frame, metadata)

    @classmethod
    def load(cls, path: Path, since: date | None = None) -> Self:
        """Read a file that `save` wrote, or only its rows `since` a date. `sources.signals` reads any other."""
        with reading(path, "a signal written by `alphaloom predict`"):
            stored_test_window(path)
            return cls.from_parquet(path, since)

    @classmethod
    def from_parquet(cls, source: Path | BinaryIO, since: date | None = None) -> Self:
        filters = since and [("date", ">=", pd.Timestamp(since))]
        return cls(pyarrow.parquet.read_table(source, read_dictionary=["symbol"], filters=filters).to_pandas())

    def _stocks(self, panel: Panel) -> Integers:
        """The place of each of its distinct symbols among the panel's, or -1."""
        symbols = self.frame["symbol"].cat
        stocks = match_symbols(symbols.categories, panel.symbols)
        if len(self.frame) and not (stocks >= 0)[symbols.codes.to_numpy()].any():
            raise InputError(
                f"none of the signal's symbols is a member with bars: it has {symbols.categories[0]}, "
                f"and the bars have {panel.symbols[0]}"
            )
        return stocks

    def _grids(self, panel: Panel, days: slice, columns: Sequence[str]) -> list[Floats]:
        stocks = self._stocks(panel)
        shape = panel.member[days].shape
        grids = [np.full(shape, np.nan, np.result_type(self.frame[name].to_numpy(), np.float32)) for name in columns]
        for part in _parts(self.frame):
            placement = Placement.of(part, stocks, panel)
            for name, grid in zip(columns, grids, strict=True):
                placement.fill(grid, part[name], days)
        return grids


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a signal's rows lie on a panel, and how many found no place."""

    source: Integers
    row: Integers
    stock: Integers
    shape: tuple[int, ...]
    lost: dict[str, int]

    @classmethod
    def of(cls, frame: pd.DataFrame, stocks: Integers, panel: Panel) -> Self:
        """The placement of a signal's rows, given the place of each of its distinct symbols."""
        dates = frame["date"].to_numpy().astype("datetime64[D]")
        stock = stocks[frame["symbol"].cat.codes.to_numpy()]
        row = np.searchsorted(panel.dates, dates, side="right") - 1
        faults = {
            "unknown_symbol": stock < 0,
            "date_outside_the_bars": (stock >= 0) & ((row < 0) | (dates > panel.dates[-1])),
        }
        placed = ~np.logical_or.reduce(list(faults.values()))
        faults["no_score"] = placed & ~np.isfinite(frame["score"].to_numpy())
        source = np.flatnonzero(placed & ~faults["no_score"])
        lost = {reason: int(rows.sum()) for reason, rows in faults.items()}
        return cls(source, row[source], stock[source], panel.member.shape, lost)

    def grid(self, column: pd.Series, days: slice) -> Floats:
        """A column of the signal as days x stocks, NaN where it has no value."""
        shape = (len(range(self.shape[0])[days]), self.shape[1])
        grid = np.full(shape, np.nan, np.result_type(column.to_numpy(), np.float32))
        self.fill(grid, column, days)
        return grid

    def fill(self, grid: Floats, column: pd.Series, days: slice) -> None:
        """Write a column of the signal into the days x stocks `grid`."""
        places = np.full(self.shape[0], -1)
        places[days] = np.arange(len(grid))
        inside = (places >= 0)[self.row]
        values = column.to_numpy()[self.source[inside]]
        grid[places[self.row[inside]], self.stock[inside]] = np.where(np.isfinite(values), values, np.nan)


def stored_test_window(path: Path) -> tuple[str, str] | None:
    """The test window that a signal's file records; None for a file that Alphaloom didn't write."""
    if path.suffix != ".parquet":
        return None
    metadata = pyarrow.parquet.read_schema(path).metadata or {}
    if b"format_version" not in metadata or b"test" not in metadata:
        return None
    if metadata[b"format_version"] != b"1":  # which lacks only `in_sample`
        require_version(path, int(metadata[b"format_version"]), FORMAT_VERSION)
    first, _, last = metadata[b"test"].decode().partition("/")
    return first, last


def stored_skill(path: Path) -> Skill | None:
    """The skill on validation that a signal's file records, if Alphaloom wrote it with one."""
    if stored_test_window(path) is None:
        return None
    with reading(path, "a signal written by Alphaloom"):
        stored = pyarrow.parquet.read_schema(path).metadata.get(b"skill")
        return Skill(*map(float, stored.split(b"/"))) if stored else None


def row_edges(cells: Flags) -> Integers:
    """Where each day's rows start in a long table of the flagged cells, and where the last one's end."""
    return np.append(0, cells.sum(axis=1).cumsum())


def long_table(panel: Panel, days: slice, cells: Flags) -> pd.DataFrame:
    """The `date` and `symbol` of each flagged cell of `days`."""
    dates = np.repeat(panel.dates[days].astype("datetime64[us]"), cells.sum(axis=1))
    stocks = np.broadcast_to(np.arange(len(panel.symbols), dtype=np.int32), cells.shape)[cells]
    symbols = pd.Categorical.from_codes(stocks, pd.Index(panel.symbols))
    return pd.DataFrame({"date": dates, "symbol": symbols}, copy=False)


def write_long_table(path: Path, frame: pd.DataFrame, metadata: Mapping[str, str]) -> None:
    """Write a table with `date` and `symbol` first as Parquet, with its format's version and the `metadata`."""
    schema = pa.Schema.from_pandas(frame.iloc[:_ROWS_AT_ONCE], preserve_index=False)
    schema = schema.set(1, pa.field("symbol", pa.string()))
    schema = schema.with_metadata({"format_version": str(FORMAT_VERSION), **metadata})
    with (
        replacing(path) as draft,
        pyarrow.parquet.ParquetWriter(draft, schema, use_dictionary=["date", "symbol"]) as writer,
    ):
        for part in _parts(frame):
            writer.write_table(pa.Table.from_pandas(part, preserve_index=False).cast(schema))


def _parts(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (frame.iloc[first : first + _ROWS_AT_ONCE] for first in range(0, len(frame), _ROWS_AT_ONCE))
