"""Tuning one method on validation.

1. The untuned fit is trial 0.
2. Optuna proposes a fixed batch of trials at a time, so the result doesn't depend on the workers.
3. A trial is one run for each seed and inner fold. Its value is the mean of a daily series.
4. The best trial that beats the untuned one by a standard error of their daily difference wins.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest import run_backtest
from alphaloom.evaluation import Signal, daily_ic
from alphaloom.market import Dataset, Split
from alphaloom.methods import METHODS, Fit
from alphaloom.methods.pool.start import with_start_inline
from alphaloom.params import BacktestParams, Params, with_overrides
from alphaloom.params.space import search_space
from alphaloom.runtime.errors import InputError
from alphaloom.studies.folds import inner_folds
from alphaloom.studies.jobs import Failure, Job, Result
from alphaloom.studies.runner import Runner
from alphaloom.studies.sampling import Referee, Sampler, path_of
from alphaloom.studies.significance import estimate

_SLEEVES = BacktestParams(strategy="sleeves")


def validation_ic(signal: Signal, dataset: Dataset, params: Params) -> tuple[pd.Series, int]:
    """A daily series whose mean is the objective, and the days over which its values overlap."""
    days = dataset.labelled_days("valid")
    ics = daily_ic(signal.grid(dataset.panel, days), dataset.labels[days])
    return pd.Series(ics, dataset.panel.dates[days]), dataset.label.horizon


def validation_sharpe(signal: Signal, dataset: Dataset, params: Params) -> tuple[pd.Series, int]:
    """Of the sleeves, net of the default costs. Scaled so that the mean of the returns is their Sharpe ratio."""
    result = run_backtest(signal, dataset.panel, _SLEEVES, params.data.market, window=dataset.split.windows["valid"])
    returns = result.daily.set_index("date")["return"][1:]
    return returns * np.sqrt(result.metrics["days_per_year"]) / (returns.std() or 1), 1


OBJECTIVES: dict[str, tuple[str, Callable[[Signal, Dataset, Params], tuple[pd.Series, int]]]] = {
    "alphapareto": ("valid_ic", validation_ic),
    "maple": ("valid_sharpe", validation_sharpe),
}


@dataclass
class Trial:
    """`daily` is days x seeds. `first` is the run on the project's own seed and split."""

    settings: dict[str, Any]
    state: str = "finished"
    reason: str = ""
    daily: pd.DataFrame | None = None
    path: tuple[float, ...] = ()
    first: Result | None = None

    @property
    def value(self) -> float:
        return np.nan if self.daily is None else float(self.daily.mean(axis=1).mean())


@dataclass(frozen=True)
class Tuned:
    """`fit` is None if the untuned fit stays. `trials` has a row for each."""

    settings: dict[str, Any]
    fit: Fit | None
    trials: pd.DataFrame
    figures: dict[str, Any]


class Tuner:
    def __init__(self, method: str, untuned: Fit, dataset: Dataset, params: Params, runner: Runner) -> None:
        self.method, self.untuned, self.params, self.runner = method, untuned, params, runner
        self.dataset = dataset.without_test()
        self.data_hash = self.dataset.content_hash()
        self.section = METHODS[method].sections[0]
        self.space = search_space(params.tune.space, self.section)
        folds = inner_folds(self.dataset, params.tune.folds)
        self.repeats = [((params.seed + step) % 2**32, fold) for step in range(params.tune.seeds) for fold in folds]
        self.trials: list[Trial] = []
        self._overlap = 1

    def tune(self) -> Tuned:
        self.trials = [self._untuned_trial()]
        sampler, settings = Sampler(self.space, self.trials[0].settings, self.params.seed), self.params.tune
        sampler.add(self.trials[0].settings, self.trials[0].value)
        while self.space and (wanted := min(settings.batch, settings.trials - len(self.trials))) > 0:
            batch = [asked for _ in range(wanted) if (asked := sampler.ask())]
            if not batch:
                break
            for trial in self._run_batch(batch):
                sampler.tell(trial.settings, trial.value, trial.state)
                self.trials.append(trial)
        if len(self.trials) > 1 and all(trial.state == "failed" for trial in self.trials[1:]):
            raise InputError(f"every trial of {self.method} failed; the first: {self.trials[1].reason}")
        return self._verdict()

    def _untuned_trial(self) -> Trial:
        values = self.params.model_dump(mode="json")
        settings = {key: reduce(dict.__getitem__, key.split("."), values) for key in self.space}
        # A refitted model has learnt from validation, so its first run is made again too.
        reusable = [] if getattr(self.params, self.section).refit else [self.untuned.model]
        repeats = self.repeats[len(reusable) :]
        others = self.runner.run([(self.dataset.panel, self._job({}, *repeat)) for repeat in repeats])
        for outcome in others:
            if isinstance(outcome, Failure):
                raise InputError(f"the untuned {self.method} failed on another seed or fold: {outcome.reason}")
        own = [model.score(self.dataset.panel, self.dataset.days("valid")) for model in reusable]
        daily = self._daily([*own, *(outcome.signal for outcome in others if isinstance(outcome, Result))])
        return Trial(settings, daily=daily, path=path_of(self.untuned.curve, getattr(self.params, self.section).steps))

    def _run_batch(self, batch: Sequence[dict[str, Any]]) -> list[Trial]:
        """Only a trial's first run can be pruned, and then the rest never start."""
        finished = tuple(trial.path for trial in self.trials if trial.state == "finished")
        referee, panel = Referee(finished) if self.params.tune.prune else None, self.dataset.panel
        firsts = self.runner.run([(panel, self._job(settings, *self.repeats[0], referee)) for settings in batch])
        alive = [isinstance(first, Result) and not first.figures["pruned"] for first in firsts]
        repeats = [self.repeats[1:] if goes_on else [] for goes_on in alive]
        jobs = [self._job(settings, *repeat) for settings, own in zip(batch, repeats, strict=True) for repeat in own]
        others = iter(self.runner.run([(panel, job) for job in jobs]))
        return [
            self._trial(settings, [first, *(next(others) for _ in own)])
            for settings, first, own in zip(batch, firsts, repeats, strict=True)
        ]

    def _trial(self, settings: dict[str, Any], outcomes: Sequence[Result | Failure]) -> Trial:
        results = []
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                return Trial(settings, "failed", outcome.reason)
            if outcome.figures["pruned"]:
                return Trial(settings, "pruned")
            results.append(outcome)
        path = path_of(results[0].curve, getattr(with_overrides(self.params, settings), self.section).steps)
        return Trial(settings, daily=self._daily([result.signal for result in results]), path=path, first=results[0])

    def _job(self, settings: dict[str, Any], seed: int, fold: Split, referee: Referee | None = None) -> Job:
        params = with_overrides(self.params, settings | {"seed": seed, "label": dict(self.dataset.label)})
        title = ", ".join([self.method, *(f"{key}={value}" for key, value in settings.items()), f"seed {seed}"])
        anchors = self.dataset.anchors if fold == self.dataset.split else None
        return Job(title, self.method, with_start_inline(params), fold, self.data_hash, anchors, referee)

    def _daily(self, signals: Sequence[Signal]) -> pd.DataFrame:
        by_seed: dict[int, list[pd.Series]] = {}
        for (seed, fold), signal in zip(self.repeats, signals, strict=True):
            dataset = Dataset.labelled(self.dataset.panel, fold, self.dataset.label, None)
            series, self._overlap = OBJECTIVES[self.method][1](signal, dataset, self.params)
            by_seed.setdefault(seed, []).append(series)
        return pd.DataFrame({seed: pd.concat(parts).sort_index() for seed, parts in by_seed.items()})

    def _verdict(self) -> Tuned:
        objective, untuned, rows = OBJECTIVES[self.method][0], self.trials[0], []
        for number, trial in enumerate(self.trials):
            gap = None if trial.daily is None else estimate(trial.daily - untuned.daily, self._overlap)
            comparison = {"gain": gap.mean, "standard_error": gap.error} if gap else {}
            rows.append({"trial": number, **trial.settings, "state": trial.state, objective: trial.value, **comparison})
        table = pd.DataFrame(rows)
        best = pick_winner(table["gain"], table["standard_error"])
        winner = self.trials[best]
        fit = winner.first.fit(self.params.device) if winner.first else None
        figures = {
            "objective": objective,
            "untuned": untuned.value,
            "tuned": winner.value,
            "winner": best,
            "trials": len(table),
            **{state: int((table["state"] == state).sum()) for state in ("pruned", "failed")},
        }
        return Tuned(winner.settings, fit, table, figures)


def pick_winner(gains: pd.Series, errors: pd.Series) -> int:
    """Trial 0, unless another gains more than its standard error."""
    convincing = gains[gains > errors]
    return int(convincing.idxmax()) if len(convincing) else 0
