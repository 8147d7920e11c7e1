"""The days of one window that a network can learn from or be judged on."""

import numpy as np

from alphaloom.market import Dataset, forward_returns
from alphaloom.methods.neural.inputs import Windows, lookback
from alphaloom.params import LabelParams, MapleParams
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.errors import InputError


class Examples:
    """Labels are at the network's own horizon, and none reaches past the window."""

    def __init__(self, dataset: Dataset, window: str, settings: MapleParams) -> None:
        self.windows = Windows(dataset.panel, dataset.days(window), settings.window)
        label = LabelParams(horizon=settings.horizon, lag=dataset.label.lag)
        self._labels = forward_returns(dataset.panel, label, self.windows.days)
        varied = np.fmax.reduce(self._labels, axis=1) > np.fmin.reduce(self._labels, axis=1)
        self.days = self.windows.days.start + np.flatnonzero(varied)
        if not len(self.days):
            raise InputError(
                f"split.{window} has no day with {lookback(settings.window)} days of bars before it, "
                f"{settings.horizon + label.lag} after it (maple.horizon), and two stocks to rank"
            )

    def labels(self, day: int, trim: float = 0.0) -> Floats:
        """For the day's stocks, NaN where there is none. `trim` blanks that share of each tail."""
        labels = self._labels[day - self.windows.days.start, self.windows.stocks(day)]
        known = np.count_nonzero(~np.isnan(labels))
        if cut := int(trim * known):
            order = np.argsort(labels, kind="stable")
            labels[order[:cut]] = labels[order[known - cut : known]] = np.nan
        return labels

    def spread_days(self, count: int) -> list[int]:
        """At most `count`, evenly spaced. Neighbouring days share most of a label, so the rest add little."""
        return self.days[:: -(-len(self.days) // count)].tolist()
