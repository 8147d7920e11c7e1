"""Telling a split or a change of unit from news, by the bar with the gap, those before it and the one after.

A split is a round ratio on a calm day, after which the volume has changed by that ratio or, if the vendor adjusted it,
not at all. News brings a wide bar and a surge in volume.
"""

import numpy as np
import pandas as pd

from alphaloom.sources.cleaning.series import (
    HISTORY,
    days_since_last_bar,
    medians,
    neighbours,
)
from alphaloom.types import Flags, Floats, Integers

_UNITS = np.log([100, 1000])
_RATIOS = np.log([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100, 200, 1000])
_LEAST_SLACK, _MOST_SLACK, _UNIT_SLACK = 0.025, 0.10, 0.15
_ALWAYS_NARROW, _ALWAYS_CALM, _NEVER_CALM, _CALM_IN_USUAL_RANGES = 0.02, 0.08, 0.2, 4  # of a bar's log range
_VOLUME_NOISE = (0.2, 0.6)  # the least and most that is believed, as the spread of a log volume
_BUSY_DAYS, _BUSY_NOISE = 0.1, 0.7  # how often the spread is wider, and how wide
_OTHER_BASIS = 0.25  # how often the volume is adjusted where the prices aren't, or the other way round
_NO_REACTION = np.log(2)  # of the volume
_LARGEST_QUIET_RISE, _LARGEST_QUIET_FALL = np.log([3, 6])  # no real gap goes further without one
_LEAST_ANNOUNCED = 0.13  # past an A-share's usual limit
_LEAST_HISTORY = 5
_LONGEST_BREAK = 10  # weekdays; after more, a stock may reopen at any ratio
_AROUND = np.arange(-HISTORY, 2)
_NEAREST = np.array([0, -1, 1])


def is_change_of_unit(moves: Floats) -> Flags:
    """Which log moves are about a hundredfold or a thousandfold, up or down."""
    return np.abs(np.abs(moves[:, None]) - _UNITS).min(axis=1) < _UNIT_SLACK


def volume_surges(bars: pd.DataFrame, rows: Integers) -> Floats:
    """The log of each bar's volume over its stock's usual one; 0 on its first bar."""
    volumes = _log_volumes(bars, rows)
    return np.nan_to_num(volumes[:, HISTORY] - medians(volumes[:, :HISTORY]))


def _log_volumes(bars: pd.DataFrame, rows: Integers) -> Floats:
    """Rows x `_AROUND`, adjusted by the steps that are known."""
    steps = np.nan_to_num(neighbours(bars, bars["step"].to_numpy(), rows, _AROUND))
    return np.log(neighbours(bars, bars["volume"].to_numpy(), rows, _AROUND)) - steps.cumsum(axis=1)


class Jumps:
    """The bars at `rows`, which open far from the last close. A method's steps are NaN where its cause doesn't fit."""

    LEAST_SPLIT = 0.3

    def __init__(self, bars: pd.DataFrame, rows: Integers, all_gaps: Floats) -> None:
        self.rows = rows
        self.gaps = all_gaps[rows].astype(np.float64)
        self.days = days_since_last_bar(bars, rows)
        self._recent = self.days <= _LONGEST_BREAK
        announced, applied = (neighbours(bars, bars[name].to_numpy(), rows, _NEAREST) for name in ("announced", "step"))
        # A split that was applied may be in the price twice, or in the factor. A small step would fit by chance.
        split = np.where((np.abs(applied[:, 0]) > self.LEAST_SPLIT) & self._recent, applied[:, 0], 0)
        self._announced = np.column_stack([announced - applied, split, np.where(split * self.gaps > 0, split / 2, 0)])

        high, low = (neighbours(bars, bars[name].to_numpy(), rows, _AROUND[:-1]) for name in ("high", "low"))
        ranges = np.log(high / low)
        self.flat = ranges[:, -1] == 0
        self.earlier_bars = np.count_nonzero(~np.isnan(ranges[:, :-1]), axis=1)
        calm_range = np.fmax(_ALWAYS_CALM, _CALM_IN_USUAL_RANGES * medians(ranges[:, :-1])).clip(max=_NEVER_CALM)
        self._calm = ranges[:, -1] < calm_range
        self._narrow = ranges[:, -1] < np.fmax(_ALWAYS_NARROW, 2 * medians(ranges[:, :-1]))

        others = neighbours(bars, all_gaps, rows, _AROUND[_AROUND != 0])
        usual_gap = np.nan_to_num(medians(np.abs(others)), nan=0.01)
        self._unusual = np.abs(self.gaps) > 8 * usual_gap
        self._slack = (_LEAST_SLACK + 4 * usual_gap * np.sqrt(self.days)).clip(max=_MOST_SLACK)

        volumes = _log_volumes(bars, rows)
        volumes -= medians(volumes[:, :HISTORY])[:, None]
        self._surges = volumes[:, HISTORY:]  # today's, and the next bar's or NaN
        spread = 1.5 * medians(np.abs(volumes[:, :HISTORY]))
        self._noise = np.where(self.earlier_bars >= _LEAST_HISTORY, 1.2 * spread, np.inf).clip(*_VOLUME_NOISE)[:, None]
        self._round = -np.sign(self.gaps) * _RATIOS[np.abs(np.abs(self.gaps[:, None]) - _RATIOS).argmin(axis=1)]

    def nearest(self) -> Floats:
        """For gaps that are known to be false: a round ratio if one is close, and else the whole gap."""
        return np.where(np.abs(self.gaps + self._round) < self._slack, self._round, -self.gaps)

    def announced_steps(self) -> Floats:
        """Where a column gave a split of the gap's size, on that bar or beside it: it was left out, or made twice."""
        steps = -np.sign(self.gaps[:, None]) * np.abs(self._announced)
        slack = np.minimum(np.abs(steps) / 3, np.maximum(self._slack[:, None], np.abs(steps) / 8))
        fits = (np.abs(self.gaps[:, None] + steps) < slack) & (np.abs(steps) > _LEAST_ANNOUNCED)
        return np.where(fits.any(axis=1), steps[np.arange(len(steps)), fits.argmax(axis=1)], np.nan)

    def unit_steps(self) -> Floats:
        """Where the prices are many times what they were, and as many shares trade as before."""
        unchanged = self._likelihood(0)
        is_round = np.abs(self.gaps + self._round) < self._slack
        is_unit = is_change_of_unit(self.gaps)
        quiet = self._calm & ~self.flat & self._unusual & self._recent & (self._surges[:, 0] < _NO_REACTION)
        beyond_news = quiet & ((self.gaps > _LARGEST_QUIET_RISE) | (self.gaps < -_LARGEST_QUIET_FALL))
        not_a_split = unchanged > self._likelihood(self._round)
        steps = np.where(is_unit | is_round, self._round, -self.gaps)
        return np.where((is_unit | beyond_news) & (not_a_split | ~(is_unit | is_round)), steps, np.nan)

    def split_steps(self) -> Floats:
        """Where a split explains the bar better than news does. The larger the ratio, the rarer such news is."""
        candidate = (np.abs(self.gaps + self._round) < self._slack) & self._calm & self._unusual & self._recent
        stepped, unchanged = self._likelihood(self._round), self._likelihood(0)
        # A bar locked at one price is calm whatever happened, so there the volume must speak for the split.
        candidate &= ~self.flat | ((stepped > unchanged) & (self.earlier_bars >= _LEAST_HISTORY))
        as_split = stepped + _OTHER_BASIS * (unchanged + self._likelihood(-self._round))
        prior = np.where(self._narrow, 3, 1.5) * np.exp(1.5 * (np.abs(self._round) - np.log(2)))
        is_news = (self._surges[:, 0] > _NO_REACTION) & (self._likelihood_of_news() > prior * as_split)
        return np.where(candidate & ~is_news, self._round, np.nan)

    def _likelihood(self, level: Floats | float) -> Floats:
        """Of the two bars' volumes, if the usual one has moved to this log `level`."""
        distance = self._surges - np.reshape(level, (-1, 1))
        return (1 - _BUSY_DAYS) * _normal(distance, self._noise) + _BUSY_DAYS * _normal(distance, _BUSY_NOISE)

    def _likelihood_of_news(self) -> Floats:
        """The volume is about ten times the usual one, and half of that surge lasts into the next bar."""
        expected = np.stack([np.full(len(self.rows), np.log(10)), self._surges[:, 0] / 2], axis=1)
        spread = 0.85
        student = 0.368 / (1 + ((self._surges - expected) / spread) ** 2 / 3) ** 2 / spread
        return np.nanprod(student, axis=1)


def _normal(distances: Floats, spread: Floats | float) -> Floats:
    """The joint density of each row's known distances."""
    return np.nanprod(np.exp(-((distances / spread) ** 2) / 2) / (np.sqrt(2 * np.pi) * spread), axis=1)
