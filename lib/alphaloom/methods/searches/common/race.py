"""Screening many candidates for the few with the largest IC.

1. Every candidate is measured on a small sample of the stocks, over all the training days. The sample is of stocks
   because a window needs consecutive days, and because an IC varies most from one year to the next.
2. The best go on to a sample several times as large, and so on, so that the cost hardly grows with the market.
3. Before each heat, a few of its entrants are measured on the whole market, and the heat's labels are
   calibrated to them (`Heat.calibrated`).
4. Candidates that turn out to be one alpha go on as one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from alphaloom.formulas import Formula
from alphaloom.formulas.needs import require_fields
from alphaloom.market import Panel
from alphaloom.market.thinning import thinned
from alphaloom.methods.searches.common.heat import Heat
from alphaloom.types import Floats

Team = list[Formula]  # formulas with the same z-scores, such as x and Mul(x,-2.0). The first runs for them all.


class Round(NamedTuple):
    """A heat on about that many members a day. For each formula to be kept, `survivors` go on from it."""

    members: int
    survivors: float


ROUNDS = (Round(48, 4), Round(320, 1.2))
_REFERENCES = 32
_LEAST_PLACES = 32
_SAME_DECIMALS = 5
_LEAST_SAVING = 2  # a heat is run only if the market is this many times its size


class Race:
    """Screens lists of formulas by the size of their IC on some days. One race serves any number of lists.

    `labels` is those days x stocks: returns, or whatever a model has left of them. No formula may look back more
    than `lookback` bars. `final` is the heat of the whole market.
    """

    def __init__(self, panel: Panel, days: slice, labels: Floats, lookback: int, seed: int = 0) -> None:
        self.final = Heat(panel, days, labels, lookback)
        self._panel = panel
        self._lookback = lookback
        self._seed = seed
        self._heats = [
            (Heat(thinned(panel, days, members, seed), days, labels, lookback), survivors)
            for members, survivors in ROUNDS
            if self.final.members >= _LEAST_SAVING * members
        ]

    def best(self, formulas: Sequence[Formula], keep: int) -> dict[Formula, float]:
        """The `keep` formulas whose IC seems largest in size, largest first, with their ICs on the whole market."""
        require_fields(formulas, self._panel)
        if any(formula.lookback > self._lookback for formula in formulas):
            raise ValueError(f"this race holds only {self._lookback} days of look-back")
        known: dict[Formula, float] = {}
        with threadpool_limits(1, user_api="blas"):  # the batches already fill the threads
            teams = self._finalists([[formula] for formula in dict.fromkeys(formulas)], keep, known)
            ics = self._final_ics([team[0] for team in teams], known)
            leaders = [formula for number in _by_size(ics) for formula in teams[number]][:keep]
            self._final_ics(leaders, known)
        return {formula: known[formula] for formula in sorted(known, key=lambda formula: -abs(known[formula]))[:keep]}

    def _finalists(self, teams: list[Team], keep: int, known: dict[Formula, float]) -> list[Team]:
        rng = np.random.default_rng(self._seed)
        for heat, survivors in self._heats:
            places = max(_LEAST_PLACES, survivors * keep)
            if len(teams) <= places + _REFERENCES:
                continue
            entrants = [team[0] for team in teams]
            self._final_ics([entrants[number] for number in rng.choice(len(teams), _REFERENCES, replace=False)], known)
            calibrated = heat.calibrated(list(known), np.array(list(known.values())))
            teams = _ranked_teams(teams, calibrated.measure(entrants))
            # A team's copies fill the list that is kept, but add nothing to the chance of its having the best.
            taken = np.sqrt([len(team) for team in teams]).cumsum()
            teams = teams[: np.searchsorted(taken, places) + 1]
        return teams

    def _final_ics(self, formulas: Sequence[Formula], known: dict[Formula, float]) -> Floats:
        """Their ICs on the whole market, which `known` keeps so that none is measured there twice."""
        fresh = [formula for formula in formulas if formula not in known]
        known.update(zip(fresh, self.final.ics(fresh).tolist(), strict=True))
        return np.array([known[formula] for formula in formulas])


def _ranked_teams(teams: list[Team], measures: Floats) -> list[Team]:
    """Largest IC first. Those with the same IC and checksum, up to sign, become one."""
    merged: dict[tuple[float, ...], Team] = {}
    keys = np.abs(measures).round(_SAME_DECIMALS).tolist()
    for number in _by_size(measures[:, 0]):
        merged.setdefault(tuple(keys[number]), []).extend(teams[number])
    return list(merged.values())


def _by_size(ics: Floats) -> list[int]:
    return np.argsort(-np.abs(ics), kind="stable").tolist()
