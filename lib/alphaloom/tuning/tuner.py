"""Tuning one method on validation.

1. The untuned fit is trial 0.
2. Optuna proposes a fixed batch of trials at a time, so the result doesn't depend on the workers.
3. A trial is one run for each seed and inner fold. Its value is the mean of a daily series.
4. The best trial that beats the untuned one by a standard error of their daily difference wins.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest import run_backtest
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal, daily_ic
from alphaloom.evaluation.significance import estimate
from alphaloom.market import Dataset, Split
from alphaloom.methods import Fit, Method, as_method, fit_method
from alphaloom.params import BacktestParams, Params, with_overrides
from alphaloom.params.keys import is_under
from alphaloom.params.methods import Learning
from alphaloom.params.space import Range, Space, search_space
from alphaloom.tuning.sampling import Pruner, Sampler, path_of
from alphaloom.workers.jobs import Failure, Job, Result
from alphaloom.workers.runner import Runner

_SLEEVES = BacktestParams(strategy="sleeves", impact=0)


def validation_ic(signal: Signal, dataset: Dataset, params: Params) -> tuple[pd.Series, int]:
    """A daily series whose mean is the objective, and the days over which its values overlap."""
    days = dataset.labelled_days("valid")
    ics = daily_ic(signal.grid(dataset.panel, days), dataset.labels[days])
    return pd.Series(ics, dataset.panel.dates[days]), dataset.label.horizon


def validation_sharpe(signal: Signal, dataset: Dataset, params: Params) -> tuple[pd.Series, int]:
    """The sleeves' daily returns, net of fees and taxes, scaled so that their mean is their Sharpe ratio."""
    result = run_backtest(signal, dataset.panel, _SLEEVES, params.data.market, window=dataset.split.windows["valid"])
    returns = result.daily.set_index("date")["return"][1:]
    return returns * np.sqrt(result.metrics["days_per_year"]) / (returns.std() or 1), 1


OBJECTIVES = {"valid_ic": validation_ic, "valid_sharpe": validation_sharpe}


@dataclass
class Trial:
    """One choice of settings. `daily` is its objective, days x seeds, and `first` its run on the own seed and split."""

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
    """The winning settings and their fit, which is None if the given untuned one stays, and a row for each trial."""

    settings: dict[str, Any]
    fit: Fit | None
    trials: pd.DataFrame
    figures: dict[str, Any]


def space_of(method: Method, params: Params) -> Space:
    """The part of `tune.space` that is for this method: its own section, and what it reads of the one it shares."""
    space = search_space(params.tune.space)
    shared = [method.shared_section] if method.shared_section else []
    return {
        key: values
        for key, values in space.items()
        if is_under(key, [method.name]) or (is_under(key, shared) and method.reads(key))
    }


class Tuner:
    """The search for one method's best settings.

    `untuned` is its fit with the present settings, if there is one yet. `space` replaces that of the params.
    """

    def __init__(
        self,
        method: str | Method,
        untuned: Fit | None,
        dataset: Dataset,
        params: Params,
        runner: Runner,
        space: Space | None = None,
    ) -> None:
        self.method = as_method(method, params)
        self.untuned = untuned
        self.params = params
        self.runner = runner
        self.dataset = dataset.without_test()
        self.data_hash = self.dataset.content_hash()
        self.space = space_of(self.method, params) if space is None else space
        for key, values in self.space.items():  # a bad value is refused before any work
            for value in (values.low, values.high) if isinstance(values, Range) else values:
                if not self._varied({key: value}).reads(key):
                    raise InputError(f"tune.space.{key} would have no effect on {self.method.name}")
        folds = inner_folds(self.dataset, params.tune.folds)
        self.repeats = [((params.seed + step) % 2**32, fold) for step in range(params.tune.seeds) for fold in folds]
        self.trials: list[Trial] = []
        self._overlap = 1

    def tune(self) -> Tuned:
        """Run the trials, and pick the winner."""
        self.trials = [self._untuned_trial()]
        settings = self.params.tune
        sampler = Sampler(self.space, self.trials[0].settings, self.params.seed)
        sampler.add(self.trials[0].settings, self.trials[0].value)
        while self.space and (wanted := min(settings.batch, settings.trials - len(self.trials))) > 0:
            batch = [asked for _ in range(wanted) if (asked := sampler.ask())]
            if not batch:
                break
            for trial in self._run_batch(batch):
                sampler.tell(trial.settings, trial.value, trial.state)
                self.trials.append(trial)
        if len(self.trials) > 1 and all(trial.state == "failed" for trial in self.trials[1:]):
            raise InputError(f"every trial of {self.method.name} failed; the first: {self.trials[1].reason}")
        return self._verdict()

    def _varied(self, settings: dict[str, Any]) -> Method:
        """The method with a trial's settings, whose keys start with their section."""
        varied = self.method.with_settings({key.partition(".")[2]: value for key, value in settings.items()})
        return varied.self_contained(self.params)

    def _untuned_trial(self) -> Trial:
        values = self.method.model_dump(mode="json")
        settings = {key: reduce(dict.__getitem__, key.split(".")[1:], values) for key in self.space}
        # A refitted model has learnt from validation, so its first run is made again too.
        is_refitted = isinstance(self.method, Learning) and self.method.through_validation
        reusable = [self.untuned.model] if self.untuned and not is_refitted else []
        jobs = [(self.dataset.panel, self._job({}, *repeat)) for repeat in self.repeats[len(reusable) :]]
        results = []
        for outcome in self.runner.run(jobs):
            if isinstance(outcome, Failure):
                raise InputError(f"the untuned {self.method.name} failed: {outcome.reason}")
            results.append(outcome)
        signals = [model.score(self.dataset.panel, self.dataset.days("valid")) for model in reusable]
        daily = self._daily([*signals, *(result.signal for result in results)])
        path = path_of((self.untuned or results[0]).curve, self.method.budget)
        return Trial(settings, daily=daily, path=path, first=None if self.untuned else results[0])

    def _run_batch(self, batch: Sequence[dict[str, Any]]) -> list[Trial]:
        """Run these trials. Only a trial's first run can be pruned, and then the rest never start."""
        finished = tuple(trial.path for trial in self.trials if trial.state == "finished")
        pruner = Pruner(finished) if self.params.tune.prune and all(finished) else None
        panel = self.dataset.panel
        firsts = self.runner.run([(panel, self._job(settings, *self.repeats[0], pruner)) for settings in batch])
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
        path = path_of(results[0].curve, self._varied(settings).budget)
        return Trial(settings, daily=self._daily([result.signal for result in results]), path=path, first=results[0])

    def _job(self, settings: dict[str, Any], seed: int, fold: Split, pruner: Pruner | None = None) -> Job:
        params = with_overrides(self.params, {"seed": seed, "label": dict(self.dataset.label)})
        title = ", ".join([self.method.name, *(f"{key}={value}" for key, value in settings.items()), f"seed {seed}"])
        anchors = self.dataset.anchors if fold == self.dataset.split else None
        return Job(title, self._varied(settings), params, fold, self.data_hash, anchors, pruner)

    def _daily(self, signals: Sequence[Signal]) -> pd.DataFrame:
        by_seed: dict[int, list[pd.Series]] = {}
        for (seed, fold), signal in zip(self.repeats, signals, strict=True):
            dataset = Dataset.labelled(self.dataset.panel, fold, self.dataset.label, None)
            series, self._overlap = OBJECTIVES[self.method.objective](signal, dataset, self.params)
            by_seed.setdefault(seed, []).append(series)
        return pd.DataFrame({seed: pd.concat(parts).sort_index() for seed, parts in by_seed.items()})

    def _verdict(self) -> Tuned:
        objective = self.method.objective
        untuned = self.trials[0]
        rows = []
        for number, trial in enumerate(self.trials):
            gap = None if trial.daily is None else estimate(trial.daily - untuned.daily, self._overlap)
            comparison = {"gain": gap.mean, "standard_error": gap.error} if gap else {}
            rows.append({"trial": number, **trial.settings, "state": trial.state, objective: trial.value, **comparison})
        table = pd.DataFrame(rows)
        best = pick_winner(table["gain"], table["standard_error"])
        winner = self.trials[best]
        fit = None
        if winner.first:  # a model that can't be saved stayed in its worker
            fit = winner.first.fit(self.params.device)
            fit = fit or fit_method(self._varied(winner.settings), self.dataset, self.params)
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


def inner_folds(dataset: Dataset, count: int) -> list[Split]:
    """The dataset's own train and validation, then earlier validation windows of that length, carved from train."""
    dates = dataset.panel.dates
    train = dataset.days("train")
    valid = dataset.days("valid")
    length = valid.stop - valid.start
    folds = [dataset.split.without_test()]
    for stop in range(train.stop, train.stop - (count - 1) * length, -length):
        start = stop - length
        if start - train.start < length:
            raise InputError(f"tune.folds is {count}, but split.train has room for only {len(folds)}")
        windows = {"train": (train.start, start), "valid": (start, stop)}
        folds.append(Split({name: (dates[a].item(), dates[b - 1].item()) for name, (a, b) in windows.items()}))
    return folds
