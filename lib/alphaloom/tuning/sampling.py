"""Optuna's part in tuning: what to try next, and when to give up on a trial.

Its study lives in memory. Finished runs are cached and each draw is seeded by its number, so a
resumed search replays itself up to where it stopped.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from alphaloom.params.space import Range, Space

optuna.logging.set_verbosity(optuna.logging.ERROR)

_RANDOM_DRAWS = 5
_REDRAWS = 50
_STAGES = 10  # a fit reports at each tenth of its budget
_FIRST_PRUNED_STAGE = 5
_NOISE = 0.01  # about how far two equally good fits differ in validation IC


class Sampler:
    """Proposes settings, as plain dicts from dotted keys to values, and learns from how they did."""

    def __init__(self, space: Space, untuned: Mapping[str, Any], seed: int) -> None:
        self.space = space
        self.seed = seed
        self.distributions = {key: _distribution(values, untuned[key]) for key, values in space.items()}
        self.study = optuna.create_study(direction="maximize")
        self._seen: list[Mapping[str, Any]] = []
        self._open: list[tuple[Mapping[str, Any], optuna.Trial]] = []

    def add(self, settings: Mapping[str, Any], value: float) -> None:
        """A trial that Optuna didn't propose. It can learn from one only if it lies within the space."""
        self._seen.append(settings)
        drawn = {
            key: value if isinstance(self.space[key], Range) else json.dumps(value) for key, value in settings.items()
        }
        try:
            self.study.add_trial(optuna.trial.create_trial(params=drawn, distributions=self.distributions, value=value))
        except (ValueError, TypeError):
            return

    def ask(self) -> dict[str, Any] | None:
        """Settings that have not been tried, or None if there seem to be no more."""
        for redraw in range(_REDRAWS):
            seed = int(np.random.default_rng([self.seed, len(self.study.trials)]).integers(2**32))
            guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_DRAWS)
            self.study.sampler = optuna.samplers.RandomSampler(seed) if redraw else guided
            trial = self.study.ask(self.distributions)
            settings = {key: _setting(trial.params[key]) for key in self.space}
            if settings not in self._seen:
                self._seen.append(settings)
                self._open.append((settings, trial))
                return settings
            self.study.tell(trial, state=TrialState.FAIL)
        return None

    def tell(self, settings: Mapping[str, Any], value: float, state: str) -> None:
        trial = next(trial for asked, trial in self._open if asked == settings)
        states = {"finished": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
        self.study.tell(trial, value if state == "finished" else None, states[state])


@dataclass(frozen=True)
class Pruner:
    """From half way, prunes a fit whose best validation IC is clearly below the median of the finished trials'."""

    finished: tuple[tuple[float, ...], ...]

    def __call__(self, done: float, best: float) -> bool:
        stage = int(done * _STAGES)
        if not _FIRST_PRUNED_STAGE <= stage < _STAGES:
            return False
        return bool(best + _NOISE < np.median([path[stage - 1] for path in self.finished]))


def path_of(curve: pd.DataFrame, budget: int | None) -> tuple[float, ...]:
    """A fit's best validation figure by each tenth of its budget; nothing if it has no budget."""
    if budget is None:
        return ()
    best = curve["valid_ic" if "valid_ic" in curve else "valid_rank_ic"].cummax().to_numpy()
    reached = np.searchsorted(curve["step"], budget * np.arange(1, _STAGES + 1) / _STAGES, side="right")
    return tuple(best[(reached - 1).clip(0)].tolist())


def _distribution(values: Range | list[Any], untuned: Any) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution([json.dumps(value) for value in values])  # a choice may be a list
    if not isinstance(values.low if untuned is None else untuned, float):
        return IntDistribution(int(values.low), int(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)


def _setting(drawn: Any) -> Any:
    if isinstance(drawn, str):
        return json.loads(drawn)
    return float(f"{drawn:.3g}") if isinstance(drawn, float) else drawn  # short enough to copy into params.yaml
