"""A factor's daily measures on one slab. What all factors share is worked out once."""

from functools import cached_property

import numpy as np

from alphaloom.analysis import long_short
from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.quantiles import Quantiles
from alphaloom.evaluation.styles import STYLES, Exposures
from alphaloom.formulas.engine import Slab
from alphaloom.market import forward_returns
from alphaloom.market.cross_section import rank
from alphaloom.params import LabelParams
from alphaloom.types import Flags, Floats, Integers

ICS = ("ic", "rank_ic", "neutral_ic", "neutral_rank_ic")
EXPOSURES = tuple(f"{style}_exposure" for style in STYLES)
SERIES = (*ICS, *EXPOSURES, *long_short.SERIES)
LEAST_SECTOR_SIZE = 5


class SlabLabels:
    """A slab's forward returns and their ranks. They read no bar from day `stop` on."""

    def __init__(self, slab: Slab, label: LabelParams, stop: int) -> None:
        reach = slice(slab.days.start, min(stop, slab.days.stop + label.lag + label.horizon))
        self.returns = slab.take(forward_returns(slab.panel, label, reach)[: slab.shape[0]])
        self.known = ~np.isnan(self.returns)
        self.ranks = rank(self.returns, self.known)


class Measurer:
    """Measures any number of factors' values on a slab."""

    def __init__(self, slab: Slab, label: LabelParams, quantiles: int, stop: int) -> None:
        self.labels = SlabLabels(slab, label, stop)
        self._slab = slab
        self._label = label
        self._quantiles = quantiles
        self._stop = stop
        self._exposures = Exposures(slab)
        self._labelled_styles = np.where(self.labels.known, self._exposures.styles, np.float32(np.nan))
        self._by_horizon = {label.horizon: self.labels}

    def series(self, values: Floats, earlier: Integers) -> tuple[Floats, Floats]:
        """The `SERIES` x days, and each quantile's excess return as quantiles x days."""
        labels = self.labels
        ranks = rank(values, labels.known)
        quantiles = Quantiles(ranks, labels.returns, self._quantiles)
        series = [
            daily_ic(values, labels.returns),
            daily_ic(ranks, labels.ranks),
            daily_ic(self._exposures.residuals(values), labels.returns),
            daily_ic(self._exposures.residuals(ranks), labels.ranks),
            *(daily_ic(ranks, style) for style in self._labelled_styles),
            *long_short.daily_series(quantiles, ranks, earlier).values(),
        ]
        return np.array(series), quantiles.excess_returns.T

    def covered(self, values: Floats) -> Integers:
        """How many of each day's traded members have a value."""
        return (self._slab.universe & ~np.isnan(values)).sum(axis=1, dtype=np.int32)

    def at_horizon(self, values: Floats, horizon: int) -> Floats:
        """The IC and rank IC x days, against returns over that many days."""
        if horizon not in self._by_horizon:
            label = LabelParams(horizon=horizon, lag=self._label.lag)
            self._by_horizon[horizon] = SlabLabels(self._slab, label, self._stop)
        labels = self._by_horizon[horizon]
        return np.array([daily_ic(values, labels.returns), daily_ic(rank(values, labels.known), labels.ranks)])

    def within_sectors(self, values: Floats, count: int) -> Floats:
        """The rank IC among each sector's scored stocks, as sectors x days. It is NaN where they are too few."""
        among = self._in_a_sector & ~np.isnan(values)
        days = len(among)
        cell = (self._exposures.sectors * days + np.arange(days)[:, None])[among]

        def sums(weights: Floats | None) -> Floats:
            return np.bincount(cell, weights, minlength=count * days)

        sizes = sums(None)
        x, y = (self._sector_ranks(grid, among) for grid in (values, self.labels.returns))
        with np.errstate(invalid="ignore", divide="ignore"):
            x -= (sums(x) / sizes)[cell]
            y -= (sums(y) / sizes)[cell]
            xx, yy = sums(x * x), sums(y * y)
            ics = np.where(xx > 0, sums(x * y) / np.sqrt(xx * yy), 0)
        return np.where((sizes >= LEAST_SECTOR_SIZE) & (yy > 0), ics, np.nan).reshape(count, days)

    @cached_property
    def _in_a_sector(self) -> Flags:
        return self.labels.known & (self._exposures.sectors >= 0)

    def _sector_ranks(self, values: Floats, among: Flags) -> Floats:
        """The flagged cells' ranks when sorted by sector first: within a sector, its own ranks shifted and scaled."""
        keys = self._exposures.sectors.astype(np.float32) + rank(values, among) / 2
        return rank(keys, among)[among].astype(np.float64)
