"""Carrying out a plan. Every method is judged on its universe's label, whatever it was fitted on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest import Backtest, run_backtest
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal, daily_ic, daily_rank_ic
from alphaloom.evaluation.ic import summarise
from alphaloom.evaluation.styles import without_styles
from alphaloom.market import Dataset, Split, forward_returns
from alphaloom.market.splits import resolve_split
from alphaloom.methods.neural.inputs import with_features
from alphaloom.methods.pool.start import with_start_inline
from alphaloom.params import Params, SplitParams
from alphaloom.sources import load_panel
from alphaloom.sources.benchmark import read_benchmark
from alphaloom.studies.jobs import Failure, Job, Result
from alphaloom.studies.plan import AXES, Plan, Run
from alphaloom.studies.runner import Runner

BACKTEST_FIGURES = (
    "annual_return",
    "sharpe",
    "information_ratio",
    "max_drawdown",
    "calmar",
    "annual_turnover",
    "deflated_sharpe",
    "deflated_information_ratio",
)
GROSS_FIGURES = ("annual_return", "sharpe", "calmar")


class Universe:
    def __init__(self, params: Params, methods: int) -> None:
        self.trials = params.backtest.trials or methods
        self.params, self.panel = params, with_features(load_panel(params.data))
        self.benchmark = read_benchmark(params.data)
        self._folds: dict[SplitParams, tuple[Split, str]] = {}

    def fold(self, asked: SplitParams) -> tuple[Split, str]:
        """The split, and a hash of the bars up to its end: newer bars leave a finished fold finished."""
        if asked not in self._folds:
            split = resolve_split(asked, self.panel, self.params.label)
            known = self.panel.until(self.panel.days_between(*split.windows["test"]).stop)
            self._folds[asked] = split, Dataset.labelled(known, split, self.params.label, None).content_hash()
        return self._folds[asked]

    def backtest(self, signal: Signal, window: tuple[Any, Any]) -> Backtest:
        settings = self.params.backtest.model_copy(update={"period": None, "trials": self.trials})
        return run_backtest(signal, self.panel, settings, self.params.data.market, self.benchmark, window)


@dataclass(frozen=True, eq=False)
class Finished:
    run: Run
    universe: Universe
    result: Result

    @property
    def window(self) -> tuple[Any, Any]:
        return self.universe.fold(self.run.split)[0].windows["test"]

    @cached_property
    def daily(self) -> pd.DataFrame:
        """The test window's `ic`, `rank_ic` and `neutral_ic` by date."""
        panel = self.universe.panel
        days = panel.days_between(*self.window)
        scores, labels = self.result.signal.grid(panel, days), forward_returns(panel, self.universe.params.label, days)
        ics = {"ic": daily_ic(scores, labels), "rank_ic": daily_rank_ic(scores, labels)}
        ics["neutral_ic"] = daily_ic(without_styles(scores, panel, days), labels)
        return pd.DataFrame(ics, panel.dates[days])

    def figures(self) -> dict[str, Any]:
        stored = self.result.figures
        ics = summarise(
            self.universe.params.label.horizon, **{name: ics.to_numpy() for name, ics in self.daily.items()}
        )
        row = {"data": stored["data"], "valid_ic": stored["valid"]["ic"]}
        row |= {f"test_{key}": value for key, value in (stored["test"] | ics).items()}
        row |= {key: value for part in stored["fit"].values() for key, value in part.items()}
        return row | trading_figures(self.universe.backtest(self.result.signal, self.window))


@dataclass(frozen=True)
class Study:
    plan: Plan
    finished: list[Finished]
    failed: dict[str, str]
    runs: pd.DataFrame

    def stitched(self) -> Iterator[tuple[Run, Backtest]]:
        """For each method, universe and seed with every fold finished: one account through all its test windows."""
        folds = len({run.fold for run in self.plan.runs})
        order = {(run.universe, run.method): place for place, run in enumerate(self.plan.runs)}

        def group(part: Finished) -> tuple[int, int]:
            return order[part.run.universe, part.run.method], part.run.seed

        for _, members in groupby(sorted(self.finished, key=group), group):
            if len(parts := list(members)) == folds:
                frame = pd.concat([part.result.signal.frame for part in parts]).astype({"symbol": "category"})
                yield parts[0].run, parts[0].universe.backtest(Signal(frame), (parts[0].window[0], parts[-1].window[1]))


def run_study(plan: Plan, runner: Runner) -> Study:
    universes = {name: _universe(name, params, plan) for name, params in plan.universes.items()}
    jobs = []
    for run in plan.runs:
        universe = universes[run.universe]
        jobs.append((universe.panel, Job(str(run), run.fits, with_start_inline(run.params), *universe.fold(run.split))))
    finished, failed, rows = [], {}, []
    for run, outcome in zip(plan.runs, runner.run(jobs), strict=True):
        row = {axis: getattr(run, axis) for axis in AXES}
        if isinstance(outcome, Failure):
            failed[str(run)] = outcome.reason
            rows.append(row | {"status": f"failed: {outcome.reason}"})
        else:
            finished.append(Finished(run, universes[run.universe], outcome))
            rows.append(row | {"status": "finished"} | finished[-1].figures())
    return Study(plan, finished, failed, pd.DataFrame(rows))


def trading_figures(result: Backtest) -> dict[str, float]:
    metrics: Mapping[str, Any] = result.metrics
    figures = {key: metrics[key] for key in BACKTEST_FIGURES}
    figures |= {f"gross_{key}": metrics["gross"][key] for key in GROSS_FIGURES}
    return {key: value if np.isfinite(value) else np.nan for key, value in figures.items()}


def _universe(name: str, params: Params, plan: Plan) -> Universe:
    """Loaded and checked before any run starts."""
    try:
        universe = Universe(params, plan.trials)
        for run in plan.runs:
            if run.universe == name:
                universe.fold(run.split)
    except InputError as error:
        missing = params.data.path and not params.data.path.exists()
        advice = ". Set study.data to the folder of your markets, or try --demo" if missing else ""
        raise InputError(f"universe {name}: {error}{advice}") from error
    return universe
