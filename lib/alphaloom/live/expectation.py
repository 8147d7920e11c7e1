"""The ICs that held-out results lead one to expect of a model, and how far below them chance can go.

Labels of `horizon` days overlap, so ICs that are k days apart share 1 - k / horizon of their noise. The expectation is
itself a mean of noisy days, and its own error counts too.
"""

from typing import Self

import numpy as np
import pandas as pd

from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.intervals import error_of_mean, margin_of
from alphaloom.market import Panel, forward_returns
from alphaloom.methods import Model
from alphaloom.params import LabelParams
from alphaloom.params.kinds import Section
from alphaloom.types import Floats, Integers

NEXT_DAY = LabelParams(horizon=1, lag=1)
# The mean IC of the latest lists is tested over each of these numbers of them.
WINDOWS = (10, 20, 40, 60, 120, 250)
# The chance of a false alarm in one test. All the windows, both labels and a year of daily looks come to about 2%.
_TAIL = 1e-4
_FEWEST_DAYS = 30
_MOST_DAYS = 750
_DAYS_PER_MONTH = 21
_NINE_IN_TEN = 1.28  # standard deviations


class Expectation(Section):
    """The `mean` and the `spread` of a signal's daily IC with a `label`, over so many held-out `days` of a `source`."""

    label: LabelParams
    mean: float
    spread: float
    days: int
    source: str

    @classmethod
    def of_days(cls, ics: Floats, label: LabelParams, source: str) -> Self | None:
        """From consecutive days' ICs; None if they are too few. ICs that come in runs get a wider spread."""
        ics = ics[~np.isnan(ics)]
        if len(ics) < max(_FEWEST_DAYS, 2 * label.horizon):
            return None
        error, _ = error_of_mean(ics, label.horizon)
        spread = np.fmax(ics.std(ddof=1), error * np.sqrt(len(ics) / label.horizon))
        return cls(label=label, mean=ics.mean(), spread=spread, days=len(ics), source=source)

    @classmethod
    def of_folds(cls, runs: pd.DataFrame, label: LabelParams, source: str) -> Self:
        """From one method's rows of a walk-forward study's `runs.csv`. Folds that differ much widen the spread."""
        folds = runs.assign(spread=runs["test_ic"] / runs["test_icir"]).groupby("fold")[["test_ic", "spread"]].mean()
        months = np.diff(folds.index.to_numpy("datetime64[M]")).min().astype(int)
        days = int(months) * _DAYS_PER_MONTH
        spread = max(folds["spread"].mean(), folds["test_ic"].std() * np.sqrt(days / label.horizon))
        return cls(label=label, mean=folds["test_ic"].mean(), spread=spread, days=days * len(folds), source=source)

    def usual_range(self, days: Integers) -> tuple[float, float]:
        """Where a sound signal's mean IC over these rows of the calendar lies 95% of the time."""
        margin = margin_of(self._error(days), self._freedom)
        return self.mean - margin, self.mean + margin

    def floor(self, days: Integers) -> float:
        """The mean IC over these rows below which the signal is flagged. One that keeps half its IC never is."""
        from scipy.special import stdtrit

        return min(self.mean + float(stdtrit(self._freedom, _TAIL)) * self._error(days), self.mean / 2)

    def shortfall(self, days: Integers, ics: Floats) -> int | None:
        """The fewest of the latest lists whose mean IC lies below its floor, if any do."""
        counts = (count for count in WINDOWS if count <= len(ics))
        return next((count for count in counts if ics[-count:].mean() < self.floor(days[-count:])), None)

    @property
    def days_to_flag(self) -> int | None:
        """The trading days within which nine in ten dead signals are flagged, given daily lists. None: over a year."""
        for count in WINDOWS:
            days = np.arange(count)
            if self.floor(days) > _NINE_IN_TEN * self.spread * np.sqrt(self._overlap(days)):
                return count + self.label.lag + self.label.horizon
        return None

    @property
    def _freedom(self) -> float:
        return 1.5 * self.days / self.label.horizon  # of a variance, from days that overlap

    def _overlap(self, days: Integers) -> float:
        """The variance of the mean of these days' ICs, as a share of one day's."""
        return float((1 - np.abs(days[:, None] - days) / self.label.horizon).clip(0).mean())

    def _error(self, days: Integers) -> float:
        return self.spread * float(np.sqrt(self._overlap(days) + self.label.horizon / self.days))


def held_out_expectations(model: Model, panel: Panel, stop: int) -> list[Expectation]:
    """For the model's label and for the next day's return, from the days before row `stop` that it never saw."""
    first_unseen = panel.days_between(model.learnt_until, model.learnt_until).stop
    days = panel.with_history(slice(max(first_unseen, stop - _MOST_DAYS), stop), model.lookback)
    if days.stop - days.start < _FEWEST_DAYS:
        return []
    scores = model.score(panel, days).grid(panel, days)
    source = f"the held-out days from {panel.dates[days.start]} to {panel.dates[days.stop - 1]}"
    labels = dict.fromkeys([model.provenance.label or LabelParams(), NEXT_DAY])
    found = (Expectation.of_days(daily_ic(scores, forward_returns(panel, one, days)), one, source) for one in labels)
    return [expectation for expectation in found if expectation]
