"""A signal: scores by date and symbol, with an optional column for each alpha behind them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from alphaloom.market import Panel
from alphaloom.market.symbols import match_symbols
from alphaloom.runtime.compiled import Flags, Floats
from alphaloom.runtime.files import replacing

FORMAT_VERSION = 1
ALPHA_PREFIX = "alpha_"


@dataclass(frozen=True, eq=False)
class Signal:
    """`frame` has `date`, `symbol` (categorical), `score` and any `alpha_*`. A higher score is better."""

    frame: pd.DataFrame

    @classmethod
    def from_cells(cls, panel: Panel, days: slice, scored: Flags, columns: Mapping[str, Floats]) -> Self:
        """`columns` hold one value for each flagged cell of `days`, in row order."""
        return cls(long_table(panel, days, scored).assign(**columns))

    @property
    def alphas(self) -> list[str]:
        return [column for column in self.frame.columns if column.startswith(ALPHA_PREFIX)]

    def grid(self, panel: Panel, days: slice | None = None, column: str = "score") -> Floats:
        """Days x stocks on the panel's calendar, NaN where there is no score."""
        return next(iter(self.grids(panel, days, [column])))

    def grids(self, panel: Panel, days: slice | None, columns: list[str]) -> list[Floats]:
        dates = panel.dates[days or slice(None)]
        own_dates = self.frame["date"].to_numpy().astype("datetime64[D]")
        row = np.searchsorted(dates, own_dates).clip(max=len(dates) - 1)
        symbols = self.frame["symbol"].cat
        stock = match_symbols(symbols.categories, panel.symbols)[symbols.codes.to_numpy()]
        placed = (dates[row] == own_dates) & (stock >= 0)
        row, stock = row[placed], stock[placed]
        grids = [np.full((len(dates), len(panel.symbols)), np.nan, np.float32) for _ in columns]
        for grid, column in zip(grids, columns, strict=True):
            grid[row, stock] = self.frame[column].to_numpy()[placed]
        return list(grids)

    def save(self, path: Path, origin: str) -> None:
        write_long_table(path, self.frame, {"format_version": str(FORMAT_VERSION), "data": origin})


def long_table(panel: Panel, days: slice, cells: Flags) -> pd.DataFrame:
    """The `date` and `symbol` of each flagged cell of `days`."""
    row, stock = np.nonzero(cells)
    dates = panel.dates[days].astype("datetime64[us]")[row]
    return pd.DataFrame({"date": dates, "symbol": pd.Categorical.from_codes(stock, pd.Index(panel.symbols))})


def write_long_table(path: Path, frame: pd.DataFrame, metadata: Mapping[str, str]) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    table = table.set_column(1, "symbol", table["symbol"].cast(pa.string())).replace_schema_metadata(metadata)
    with replacing(path) as draft:
        pyarrow.parquet.write_table(table, draft, use_dictionary=["date", "symbol"])
