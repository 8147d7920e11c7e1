"""A finished backtest, as the report reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from alphaloom.evaluation.intervals import margin_of
from alphaloom.market import Panel
from alphaloom.params import BacktestParams
from alphaloom.storage.files import read_csv, read_json

TABLES = ("daily", "attribution", "exposures", "risk", "holdings", "trades", "breaches")
_SPREADSHEET_QUOTE = r"^'(?=[=+@\t\r-])"


@dataclass(frozen=True, eq=False)
class Account:
    """A backtest's figures and `TABLES`, and the `settings` that it was run with. `folder` holds its files, if any."""

    metrics: Mapping[str, Any]
    notes: list[str]
    settings: BacktestParams
    daily: pd.DataFrame
    attribution: pd.DataFrame
    exposures: pd.DataFrame
    risk: pd.DataFrame
    holdings: pd.DataFrame
    trades: pd.DataFrame
    breaches: pd.DataFrame
    capacity: pd.DataFrame
    folder: Path | None = None

    @classmethod
    def load(cls, folder: Path, settings: BacktestParams) -> Self:
        what = "the output of `alphaloom backtest`"
        options = {"parse_dates": ["date"], "converters": {"symbol": str}}
        tables = {name: read_csv(folder / f"{name}.csv", what, **options) for name in TABLES}
        for name in ("holdings", "trades"):
            latest = latest_rows(tables[name])
            symbols = latest["symbol"].astype(str).str.replace(_SPREADSHEET_QUOTE, "", regex=True)
            tables[name] = latest.assign(symbol=symbols)
        metrics = read_json(folder / "metrics.json", what)
        capacity = read_csv(folder / "capacity.csv", what)
        return cls(metrics, metrics["notes"], settings, **tables, capacity=capacity, folder=folder)

    def figure(self, name: str) -> float:
        """One of the `metrics`; NaN where the backtest couldn't give it."""
        return np.nan if self.metrics[name] is None else self.metrics[name]

    @property
    def is_against_cash(self) -> bool:
        return bool(self.metrics["benchmark"]["kind"] == "cash")

    @property
    def has_mandate(self) -> bool:
        return "mandate" in self.metrics

    @property
    def years(self) -> float:
        return float((len(self.daily) - 1) / self.metrics["days_per_year"])

    @cached_property
    def excess(self) -> pd.Series:
        """Each day's return after costs, less the benchmark's. The first day's is 0."""
        daily = self.daily.set_index("date")
        return daily["return"] - daily["benchmark_return"]

    @property
    def excess_margin(self) -> float:
        """Half the width of a 95% interval for the yearly excess return."""
        return margin_of(self.figure("tracking_error") / np.sqrt(self.years), len(self.daily) - 2)

    @cached_property
    def excess_drawdown(self) -> pd.Series:
        """How far the running sum of the excess return lies below its highest so far."""
        total = self.excess.cumsum()
        return total - total.cummax()

    @property
    def last_holdings(self) -> pd.DataFrame:
        """The positions at the last close."""
        return self.holdings[self.holdings["date"] == self.daily["date"].iloc[-1]]

    def last_day(self, panel: Panel) -> int:
        """The place of its last day among the panel's."""
        last = self.daily["date"].iloc[-1]
        return panel.days_between(last, last).start

    def once_invested(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table by date, from the day after the first trade. Until then, the account is all cash."""
        traded = self.daily["date"][self.daily["turnover"] > 0]
        return table[table["date"] > traded.min()].set_index("date")


def latest_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table's last date."""
    return table[table["date"] == table["date"].max()]
