"""What is analysed: a formula or a table of scores, with the days on which it counts."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from alphaloom.evaluation import Signal
from alphaloom.formulas import Formula
from alphaloom.market import Panel
from alphaloom.types import Flags, Floats, Integers

_LARGEST_SCORE = 1e30


@dataclass(frozen=True, eq=False)
class Factor:
    """A named formula and the `panel` that it reads, or else `scores` for all the panel's days x stocks.

    `counted` flags the panel's days on which it is judged. `notes` are what a reader should know about it.
    """

    name: str
    counted: Flags
    formula: Formula | None = None
    panel: Panel | None = None
    scores: Floats | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_formula(cls, name: str, formula: Formula, panel: Panel, days: slice) -> Self:
        """A formula counts on every day after its warm-up, so it gains nothing by skipping some."""
        counted = np.zeros(len(panel.dates), bool)
        counted[panel.with_history(days, formula.lookback)] = True
        return cls(name, counted, formula=formula, panel=panel)

    @classmethod
    def of_signal(cls, name: str, signal: Signal, panel: Panel, days: slice, notes: tuple[str, ...] = ()) -> Self:
        """A table counts on the days that it has scores for, so it may be weekly or monthly."""
        placement = signal.place(panel)
        scores = placement.grid(_in_single_precision(signal.frame["score"]), slice(None))
        counted = np.zeros(len(panel.dates), bool)
        counted[days] = (panel.universe[days] & ~np.isnan(scores[days])).any(axis=1)
        lost = tuple(
            f"{count:,} rows of {name} were not used: {reason.replace('_', ' ')}."
            for reason, count in placement.lost.items()
            if count
        )
        return cls(name, counted, scores=scores, notes=notes + lost)

    @cached_property
    def spacing(self) -> float:
        """The usual number of trading days from one counted day to the next."""
        return spacing_of(np.flatnonzero(self.counted))

    def overlap(self, horizon: int) -> int:
        """How many counted days in a row share part of a label."""
        return ceil(horizon / self.spacing)

    def earlier_days(self, horizon: int) -> Integers:
        """For each day, the earlier counted day that is nearest to one horizon before it; -1 if there is none."""
        days = np.flatnonzero(self.counted)
        earlier = np.full(len(self.counted), -1)
        middles = (days[:-1] + days[1:]) / 2
        nearest = np.minimum(np.searchsorted(middles, days - horizon), np.arange(len(days)) - 1)
        has_one = (nearest >= 0) & (days - days[:1] > horizon - self.spacing)
        earlier[days[has_one]] = days[nearest[has_one]]
        return earlier


def _in_single_precision(scores: pd.Series) -> pd.Series:
    """The scores as float32, on a scale that keeps them apart however large or small they are."""
    sizes = scores.abs()
    _, exponent = np.frexp(sizes[sizes.between(0, np.inf, inclusive="neither")].median())
    return np.ldexp(scores.astype(float), -exponent).clip(-_LARGEST_SCORE, _LARGEST_SCORE).astype(np.float32)


def spacing_of(days: Integers) -> float:
    """The median gap between these days."""
    return float(np.median(np.diff(days))) if len(days) > 1 else 1.0
