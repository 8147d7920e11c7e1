"""A finished backtest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from alphaloom.backtest.analysis import Analysis
from alphaloom.storage.files import write_csv, write_metrics
from alphaloom.storage.result_kinds import BACKTEST

TABLES = ("daily", "holdings", "orders", "trades", "blocked", "breaches", "attribution", "exposures", "risk")
_CAPACITY_FIGURES = ("excess_return", "information_ratio", "annual_cost", "annual_turnover", "mean_cash")
_CAPACITY_MULTIPLES = (0.1, 1, 10, 100)


@dataclass(frozen=True, eq=False)
class Backtest:
    """A backtest's tables and figures. Those at the top of `metrics` are net of costs; those under `gross` are not.

    `attribution`, `exposures`, `risk` and `capacity` take more work, which is done when they are first asked for.
    """

    daily: pd.DataFrame
    holdings: pd.DataFrame
    orders: pd.DataFrame
    trades: pd.DataFrame
    blocked: pd.DataFrame
    breaches: pd.DataFrame
    metrics: dict[str, Any]
    notes: list[str]
    _analyse: Callable[[], Analysis] = field(repr=False)
    _metrics_at: Callable[[float], dict[str, Any]] = field(repr=False)
    _capitals: Sequence[float] = field(repr=False)

    @property
    def attribution(self) -> pd.DataFrame:
        """Each day's excess return, and the parts that sum to it: market, sectors, styles, selection, timing, costs."""
        return self._analysis.attribution

    @property
    def exposures(self) -> pd.DataFrame:
        """The active exposures that were carried into each day: sectors as weights, and styles in z-scores."""
        return self._analysis.exposures

    @property
    def risk(self) -> pd.DataFrame:
        """Each day's `forecast` tracking error, and the one `realised` over the 60 days up to it."""
        return self._analysis.risk

    @cached_property
    def all_metrics(self) -> dict[str, Any]:
        """`metrics`, with the yearly `attribution` and the `risk_bias`."""
        return self.metrics | self._analysis.figures(self.metrics["days_per_year"])

    @cached_property
    def capacity(self) -> pd.DataFrame:
        """The net figures at each capital of `backtest.capacity`, or else from a tenth to 100 times this one."""
        own = float(self.daily["value"].iloc[0])
        capitals = sorted(self._capitals or [own * multiple for multiple in _CAPACITY_MULTIPLES])
        runs = [self.metrics if capital == own else self._metrics_at(capital) for capital in capitals]
        return pd.DataFrame({"capital": capitals} | {key: [run[key] for run in runs] for key in _CAPACITY_FIGURES})

    def save(self, folder: str | PathLike[str], capacity: bool = False) -> None:
        """Write the tables and `metrics.json` into a folder, replacing only an earlier backtest's files.

        The capacity table is among them if it is asked for, here or by `backtest.capacity`.
        """
        with BACKTEST.writing(Path(folder).expanduser()) as draft:
            for name in (*TABLES, "capacity") if capacity or self._capitals else TABLES:
                write_csv(draft / f"{name}.csv", getattr(self, name), digits=14)
            write_metrics(draft / "metrics.json", self.all_metrics | {"notes": self.notes})

    @cached_property
    def _analysis(self) -> Analysis:
        return self._analyse()
