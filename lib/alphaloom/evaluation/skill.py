"""A signal's skill: how well its scores predict, and for how long."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from alphaloom.evaluation.ic import daily_ic, mean_of_known
from alphaloom.market import Panel, forward_returns
from alphaloom.params import LabelParams
from alphaloom.types import Floats

HORIZON = 20
_MEASURED_HORIZONS = (1, 2, 5, 10, 20, 40)
# A year of ICs is known only to about 0.04, so the usual skill counts for as many days as that.
_PRIOR_DAYS = 250
_LEAST_IC = 0.01
_HALF_LIVES = np.geomspace(0.5, 60, 40)


@dataclass(frozen=True)
class Skill:
    """How well scores predict: their IC with the next 20 days' return, and the days in which their edge halves."""

    ic: float = 0.06
    half_life: float = 20.0

    @classmethod
    def from_validation(cls, ics: Mapping[int, float], days: int) -> Self:
        """The skill that fits the ICs, by horizon, of that many validation days, once shrunk to the usual skill."""
        known = {horizon: ic for horizon, ic in ics.items() if np.isfinite(ic)}
        usual, horizons = cls(), np.array(list(known), float)
        if not known:
            return usual
        trust = days / (days + _PRIOR_DAYS)
        shrunk = trust * np.array(list(known.values())) + (1 - trust) * usual.ics(horizons)
        half_lives = _HALF_LIVES if len(known) > 1 else [usual.half_life]
        # A short horizon has more independent days, so its IC is known better.
        curves = np.array([cls(1.0, half_life).ics(horizons) for half_life in half_lives]) / np.sqrt(horizons)
        measured = shrunk / np.sqrt(horizons)
        sizes = (curves @ measured / (curves**2).sum(axis=1)).clip(0)
        best = np.argmin(((sizes[:, None] * curves - measured) ** 2).sum(axis=1))
        if sizes[best] < _LEAST_IC:
            return cls(_LEAST_IC)
        return cls(float(sizes[best]), float(half_lives[best]))

    @property
    def lasting_days(self) -> float:
        """All that a score will earn, in units of what it earns on its first day."""
        return 1 / (1 - 0.5 ** (1 / self.half_life))

    @property
    def lifetime_return(self) -> float:
        """All that a score of one standard deviation will earn, in daily volatilities."""
        return float(self.ic * np.sqrt(HORIZON) / self._earned(HORIZON))

    def ics(self, horizons: Floats) -> Floats:
        """The IC with the return over each horizon."""
        return self.ic * self._earned(horizons) / self._earned(HORIZON) * np.sqrt(HORIZON / horizons)

    def _earned(self, days: Floats | int) -> Floats:
        """The share of a score's whole return that comes within so many days."""
        return 1 - np.power(0.5, days / self.half_life)


def measure_skill(scores: Floats, panel: Panel, days: slice) -> Skill:
    """The skill of days x stocks scores that start with the validation `days`. It reads no bar after those."""
    ics = {}
    for horizon in _MEASURED_HORIZONS:
        labels = forward_returns(panel, LabelParams(horizon=horizon, lag=1), days)[: len(scores)]
        ics[horizon] = mean_of_known(daily_ic(scores, labels))
    return Skill.from_validation(ics, days.stop - days.start)
