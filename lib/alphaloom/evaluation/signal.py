"""A signal: scores by date and symbol, with an optional column for each alpha behind them."""

import warnings
from collections.abc import Mapping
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
    def alphas(self) -> list[str]:
        return [column for column in self.frame.columns if column.startswith(ALPHA_PREFIX)]

    def grid(self, panel: Panel, days: slice) -> Floats:
        """Days x stocks scores on the panel's calendar, NaN where there is none."""
        return self.place(panel).grid(self.frame["score"], days)

    def alpha_grids(self, panel: Panel, days: slice) -> list[Floats]:
        placement = self.place(panel)
        return [placement.grid(self.frame[column], days) for column in self.alphas]

    def place(self, panel: Panel) -> "Placement":
        """Where its rows lie on a panel. A holiday's score counts for the day before: both trade at the same close."""
        dates = self.frame["date"].to_numpy().astype("datetime64[D]")
        symbols = self.frame["symbol"].cat
        stock = match_symbols(symbols.categories, panel.symbols)[symbols.codes.to_numpy()]
        if len(stock) and (stock < 0).all():
            raise InputError(
                f"none of the signal's symbols is a member with bars: it has {symbols.categories[0]}, "
                f"and the bars have {panel.symbols[0]}"
            )
        row = np.searchsorted(panel.dates, dates, side="right") - 1
        faults = {
            "unknown_symbol": stock < 0,
            "date_outside_the_bars": (stock >= 0) & ((row < 0) | (dates > panel.dates[-1])),
        }
        placed = ~np.logical_or.reduce(list(faults.values()))
        faults["no_score"] = placed & ~np.isfinite(self.frame["score"].to_numpy())
        source = np.flatnonzero(placed & ~faults["no_score"])
        lost = {reason: int(rows.sum()) for reason, rows in faults.items()}
        return Placement(source, row[source], stock[source], panel.member.shape, lost)

    def save(self, path: Path, dataset: Dataset, skill: Mapping[str, float] | None = None) -> None:
        """Write it as Parquet, with what a backtest needs: the dataset's test window, and the `skill` of validation."""
        first, last = dataset.split.windows["test"]
        metadata = {"data": dataset.panel.origin, "test": f"{first}/{last}"}
        if skill:
            metadata["skill"] = f"{skill['ic']:.6f}/{skill['half_life']:.6f}"
        write_long_table(path, self.frame, metadata)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file that `save` wrote. `sources.signals` reads any other."""
        with reading(path, "a signal written by `alphaloom predict`"):
            stored_test_window(path)
            return cls.from_parquet(path)

    @classmethod
    def from_parquet(cls, source: Path | BinaryIO) -> Self:
        return cls(pyarrow.parquet.read_table(source, read_dictionary=["symbol"]).to_pandas())


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a signal's rows lie on a panel, and how many found no place."""

    source: Integers
    row: Integers
    stock: Integers
    shape: tuple[int, ...]
    lost: dict[str, int]

    def grid(self, column: pd.Series, days: slice) -> Floats:
        wanted = np.arange(self.shape[0])[days]
        places = np.full(self.shape[0], -1)
        places[wanted] = np.arange(len(wanted))
        inside = (places >= 0)[self.row]
        values = column.to_numpy()[self.source[inside]]
        grid = np.full((len(wanted), self.shape[1]), np.nan, np.result_type(values, np.float32))
        grid[places[self.row[inside]], self.stock[inside]] = np.where(np.isfinite(values), values, np.nan)
        return grid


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
    row, stock = np.nonzero(cells)
    dates = panel.dates[days].astype("datetime64[us]")[row]
    return pd.DataFrame({"date": dates, "symbol": pd.Categorical.from_codes(stock, pd.Index(panel.symbols))})


def write_long_table(path: Path, frame: pd.DataFrame, metadata: Mapping[str, str]) -> None:
    """Write a table with `date` and `symbol` first as Parquet, with its format's version and the `metadata`."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    table = table.set_column(1, "symbol", table["symbol"].cast(pa.string()))
    table = table.replace_schema_metadata({"format_version": str(FORMAT_VERSION), **metadata})
    with replacing(path) as draft:
        pyarrow.parquet.write_table(table, draft, use_dictionary=["date", "symbol"])
