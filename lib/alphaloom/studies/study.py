"""Carrying out a plan. Every method is judged on its universe's members and label, whatever it was fitted on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest import Backtest
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal, daily_ic
from alphaloom.evaluation.styles import without_styles
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.labels import realised_returns
from alphaloom.methods.assessment import assess_signal
from alphaloom.params import Params
from alphaloom.params.methods import WindowParams
from alphaloom.studies.plan import AXES, Plan, StudyRun
from alphaloom.studies.universe import Universe, without_membership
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
INDEX_FIGURES = ("excess_return", "information_ratio")


@dataclass(frozen=True, eq=False)
class Finished:
    """A run with its result, which may be of the whole market that it `learnt_on`, and shared with other universes."""

    run: StudyRun
    universe: Universe
    learnt_on: Universe
    result: Result

    @property
    def key(self) -> tuple[Universe, Path]:
        """The same for runs whose figures are: those of one fit on one universe, as when seeds share it."""
        return self.universe, self.result.archive

    @property
    def split(self) -> Split:
        return self.learnt_on.split(self.run.split)

    @property
    def window(self) -> tuple[Any, Any]:
        return self.split.windows["test"]

    @property
    def signal(self) -> Signal:
        """The members' scores in the test window."""
        if self.learnt_on is self.universe:
            return self.result.signal
        return self._of_members(self.result.signal, "test")

    @cached_property
    def judged(self) -> dict[str, Any]:
        """The figures of the members: `valid`, `test` and `skill`."""
        stored = self.result.figures
        if self.learnt_on is self.universe:
            return stored
        signals = {"valid": self._of_members(self.result.valid_signal, "valid"), "test": self.signal}
        windows = Split({name: self.split.windows[name] for name in signals})
        dataset = Dataset.labelled(self.universe.panel, windows, self.universe.params.label, None)
        figures: dict[str, Any] = {}
        for name, signal in signals.items():
            figures |= assess_signal(signal, dataset, name, dataset.labelled_days(name))
        return figures | {"test": stored["test"] | figures["test"]}  # a model's own figures stay

    @cached_property
    def daily(self) -> pd.DataFrame:
        """The test window's `ic` and `neutral_ic` by date."""
        panel = self.universe.panel
        days = panel.days_between(*self.window)
        labels = realised_returns(panel, self.universe.params.label, days)
        scores = self.signal.grid(panel, days)
        ics = {"ic": daily_ic(scores, labels), "neutral_ic": daily_ic(without_styles(scores, panel, days), labels)}
        return pd.DataFrame(ics, panel.dates[days])

    @property
    def daily_ic(self) -> pd.Series:
        return self.daily["ic"]

    def figures(self) -> dict[str, Any]:
        """Its row of `runs.csv`."""
        stored = self.result.figures
        row = {"data": stored["data"], "valid_ic": self.judged["valid"]["ic"]}
        row |= {f"test_{key}": value for key, value in self.judged["test"].items()}
        row |= {key: value for part in stored["fit"].values() for key, value in part.items()}
        return row | trading_figures(self.universe.backtest([self]))

    def _of_members(self, signal: Signal, window: str) -> Signal:
        panel = self.universe.panel
        days = panel.days_between(*self.split.windows[window])
        scores = signal.grid(panel, days)
        scored = panel.universe[days] & ~np.isnan(scores)
        return Signal.from_cells(panel, days, scored, {"score": scores[scored]})


@dataclass(frozen=True)
class Study:
    """What came of a plan. `failed` has the reason of each run that did, and `runs` a row for every run."""

    plan: Plan
    finished: list[Finished]
    failed: dict[str, str]
    runs: pd.DataFrame

    def stitched(self) -> list[tuple[StudyRun, Backtest]]:
        """For each method, universe and seed with every fold finished: one account through all its test windows."""
        return self._accounts

    @cached_property
    def _accounts(self) -> list[tuple[StudyRun, Backtest]]:
        backtest = cache(lambda parts: parts[0].universe.backtest(parts))
        return [(run, backtest(parts)) for run, parts in self._whole_walks()]

    def _whole_walks(self) -> Iterator[tuple[StudyRun, tuple[Finished, ...]]]:
        folds = len({run.fold for run in self.plan.runs})
        order = {(run.universe, run.method): place for place, run in enumerate(self.plan.runs)}

        def group(part: Finished) -> tuple[int, int]:
            return order[part.run.universe, part.run.method], part.run.seed

        walks: dict[tuple[object, ...], tuple[Finished, ...]] = {}
        for _, members in groupby(sorted(self.finished, key=group), group):
            if len(parts := tuple(members)) == folds:
                yield parts[0].run, walks.setdefault(tuple(part.key for part in parts), parts)


def run_study(plan: Plan, runner: Runner, panel: Panel | None = None) -> Study:
    """Carry out a plan. `panel` stands for the bars of any universe that names none."""
    universes = {name: _universe(name, params, plan, panel) for name, params in plan.universes.items()}
    learnt_on = _markets_to_learn_from(plan, universes)
    panels = {market: market.panel for market in learnt_on}
    if any(isinstance(run.fits, WindowParams) for run in plan.runs):
        from alphaloom.methods.networks.common.inputs import with_features

        panels = {market: with_features(market.panel) for market in panels}
    jobs = []
    for run, market in zip(plan.runs, learnt_on, strict=True):
        split = market.split(run.split)
        params = run.params if run.fits.uses_seed else run.params.model_copy(update={"seed": 0})
        job = Job(str(run), run.fits, params, split, market.content_hash(split), test_label=market.params.label)
        jobs.append((panels[market], job))
    finished: list[Finished] = []
    failed: dict[str, str] = {}
    figures: dict[tuple[Universe, Path], dict[str, Any]] = {}
    rows = []
    for run, market, outcome in zip(plan.runs, learnt_on, runner.run(jobs), strict=True):
        row = {axis: getattr(run, axis) for axis in AXES}
        if isinstance(outcome, Failure):
            failed[str(run)] = outcome.reason
            rows.append(row | {"status": f"failed: {outcome.reason}"})
        else:
            finished.append(part := Finished(run, universes[run.universe], market, outcome))
            figures[part.key] = figures.get(part.key) or part.figures()
            rows.append(row | {"status": "finished"} | figures[part.key])
    return Study(plan, finished, failed, pd.DataFrame(rows))


def trading_figures(result: Backtest) -> dict[str, float]:
    """The figures of a backtest that a study reports."""
    metrics: Mapping[str, Any] = result.metrics
    figures = {key: metrics[key] for key in BACKTEST_FIGURES}
    figures |= {f"gross_{key}": metrics["gross"][key] for key in GROSS_FIGURES}
    if index := metrics.get("against_index"):
        figures |= {f"index_{key}": index[key] for key in INDEX_FIGURES}
    return {key: value if np.isfinite(value) else np.nan for key, value in figures.items()}


def _universe(name: str, params: Params, plan: Plan, panel: Panel | None) -> Universe:
    """A universe, loaded and checked before any run starts."""
    try:
        universe = Universe(params, plan.trials, None if params.data.path else panel)
        for run in plan.runs:
            if run.universe == name:
                universe.split(run.split)
    except InputError as error:
        missing = params.data.path and not params.data.path.exists()
        advice = ". Set study.data to the folder of your markets, or try --demo" if missing else ""
        raise InputError(f"universe {name}: {error}{advice}") from error
    return universe


def _markets_to_learn_from(plan: Plan, universes: Mapping[str, Universe]) -> list[Universe]:
    """Each run's. Indices of the same bars have one whole market, and so share the fits that learn from it."""

    def key(universe: Universe) -> str:
        return without_membership(universe.params.data).model_dump_json() + universe.params.label.model_dump_json()

    def is_an_index(universe: Universe) -> bool:
        return bool(universe.params.data.members or universe.params.data.weights)

    whole = {key(universe): universe for universe in universes.values() if not is_an_index(universe)}
    markets = []
    for run in plan.runs:
        market = universes[run.universe]
        if run.params.data.learn_from == "all" and is_an_index(market):
            market = whole[key(market)] = whole.get(key(market)) or market.whole_market()
        markets.append(market)
    return markets
