"""Carrying out a plan. Every method is judged on its universe's label, whatever it was fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest import Backtest, run_backtest
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal, daily_ic
from alphaloom.evaluation.skill import Skill
from alphaloom.market import Dataset, Panel, Split, forward_returns
from alphaloom.market.splits import resolve_split
from alphaloom.methods.networks.common.inputs import with_features
from alphaloom.params import Params, SplitParams
from alphaloom.sources import load_panel
from alphaloom.sources.benchmark import read_benchmark
from alphaloom.studies.plan import AXES, Plan, StudyRun
from alphaloom.workers.jobs import Failure, Job, Result
from alphaloom.workers.runner import Runner

BACKTEST_FIGURES = (
    "annual_return",
    "sharpe",
    "excess_return",
    "tracking_error",
    "information_ratio",
    "max_drawdown",
    "calmar",
    "annual_turnover",
    "deflated_sharpe",
    "deflated_information_ratio",
)
GROSS_FIGURES = ("annual_return", "sharpe", "calmar")


class Universe:
    """The bars, label and backtest that all of a study's methods share on one market."""

    def __init__(self, params: Params, methods: int, panel: Panel | None) -> None:
        self.params = params
        self.trials = params.backtest.trials or methods
        self.panel = with_features(panel or load_panel(params.data))
        self.benchmark = read_benchmark(params.data)
        self._folds: dict[SplitParams, tuple[Split, str]] = {}

    def fold(self, asked: SplitParams) -> tuple[Split, str]:
        """The split, and a hash of the bars up to its end: newer bars leave a finished fold finished."""
        if asked not in self._folds:
            split = resolve_split(asked, self.panel, self.params.label)
            known = self.panel.until(self.panel.days_between(*split.windows["test"]).stop)
            self._folds[asked] = split, Dataset.labelled(known, split, self.params.label, None).content_hash()
        return self._folds[asked]

    def backtest(self, runs: "Sequence[Finished]") -> Backtest:
        """One account through the test windows of these runs, each traded with the skill of its own validation."""
        settings = self.params.backtest.model_copy(update={"period": None, "trials": self.trials})
        signal = Signal(pd.concat([run.result.signal.frame for run in runs]).astype({"symbol": "category"}))
        window = runs[0].window[0], runs[-1].window[1]
        skills = {run.window[0]: Skill(**run.result.figures["skill"]) for run in runs}
        return run_backtest(signal, self.panel, settings, self.params.data.market, self.benchmark, window, skills)


@dataclass(frozen=True, eq=False)
class Finished:
    """A run with its result."""

    run: StudyRun
    universe: Universe
    result: Result

    @property
    def window(self) -> tuple[Any, Any]:
        return self.universe.fold(self.run.split)[0].windows["test"]

    @property
    def daily_ic(self) -> pd.Series:
        """The test window's IC by date."""
        panel = self.universe.panel
        days = panel.days_between(*self.window)
        labels = forward_returns(panel, self.universe.params.label, days)
        return pd.Series(daily_ic(self.result.signal.grid(panel, days), labels), panel.dates[days])

    def figures(self) -> dict[str, Any]:
        """Its row of `runs.csv`."""
        stored = self.result.figures
        row = {"data": stored["data"], "valid_ic": stored["valid"]["ic"]}
        row |= {f"test_{key}": value for key, value in stored["test"].items()}
        row |= {key: value for part in stored["fit"].values() for key, value in part.items()}
        return row | trading_figures(self.universe.backtest([self]))


@dataclass(frozen=True)
class Study:
    """What came of a plan. `failed` has the reason of each run that did, and `runs` a row for every run."""

    plan: Plan
    finished: list[Finished]
    failed: dict[str, str]
    runs: pd.DataFrame

    def stitched(self) -> Iterator[tuple[StudyRun, Backtest]]:
        """For each method, universe and seed with every fold finished: one account through all its test windows."""
        folds = len({run.fold for run in self.plan.runs})
        order = {(run.universe, run.method): place for place, run in enumerate(self.plan.runs)}

        def group(part: Finished) -> tuple[int, int]:
            return order[part.run.universe, part.run.method], part.run.seed

        for _, members in groupby(sorted(self.finished, key=group), group):
            if len(parts := list(members)) == folds:
                yield parts[0].run, parts[0].universe.backtest(parts)


def run_study(plan: Plan, runner: Runner, panel: Panel | None = None) -> Study:
    """Carry out a plan. `panel` stands for the bars of any universe that names none."""
    universes = {name: _universe(name, params, plan, panel) for name, params in plan.universes.items()}
    jobs = []
    for run in plan.runs:
        universe = universes[run.universe]
        split, data_hash = universe.fold(run.split)
        job = Job(str(run), run.fits, run.params, split, data_hash, test_label=universe.params.label)
        jobs.append((universe.panel, job))
    finished: list[Finished] = []
    failed: dict[str, str] = {}
    rows = []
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
    """The figures of a backtest that a study reports."""
    metrics: Mapping[str, Any] = result.metrics
    figures = {key: metrics[key] for key in BACKTEST_FIGURES}
    figures |= {f"gross_{key}": metrics["gross"][key] for key in GROSS_FIGURES}
    return {key: value if np.isfinite(value) else np.nan for key, value in figures.items()}


def _universe(name: str, params: Params, plan: Plan, panel: Panel | None) -> Universe:
    """A universe, loaded and checked before any run starts."""
    try:
        universe = Universe(params, plan.trials, None if params.data.path else panel)
        for run in plan.runs:
            if run.universe == name:
                universe.fold(run.split)
    except InputError as error:
        missing = params.data.path and not params.data.path.exists()
        advice = ". Set study.data to the folder of your markets, or try --demo" if missing else ""
        raise InputError(f"universe {name}: {error}{advice}") from error
    return universe
