"""The days of one split that a network can learn from or be judged on."""

from collections.abc import Mapping

import numpy as np

from alphaloom.errors import InputError
from alphaloom.formulas import extra_inputs
from alphaloom.market import Dataset, forward_returns
from alphaloom.market.labels import can_be_ranked, to_learn_from
from alphaloom.methods.networks.common.inputs import Windows, lookback
from alphaloom.params import LabelParams
from alphaloom.params.methods import WindowParams
from alphaloom.types import Floats


class WindowBatches:
    """A split's windows and labels, by day. Labels are at the network's own horizon, and stay inside the split."""

    def __init__(
        self, dataset: Dataset, split: str, settings: WindowParams, sectors: Mapping[str, str] | None = None
    ) -> None:
        extras = extra_inputs(dataset.panel)
        self.windows = Windows(dataset.panel, dataset.days(split), settings.window, sectors, extras)
        label = LabelParams(horizon=settings.horizon, lag=dataset.label.lag)
        self._labels = to_learn_from(forward_returns(dataset.panel, label, self.windows.days), settings.labels)
        self._trim = settings.trim if split == "train" else 0.0
        self.days = self.windows.days.start + np.flatnonzero(can_be_ranked(self._labels))
        if not len(self.days):
            raise InputError(
                f"split.{split} has no day with {lookback(settings.window)} days of bars before it, "
                f"{settings.horizon + label.lag} after it (maple.horizon), and two stocks to rank"
            )

    def inputs(self, day: int) -> Floats:
        return self.windows[day]

    def labels(self, day: int) -> Floats:
        """The day's labels. In training, `trim` blanks that share of each tail."""
        labels = self._labels[day - self.windows.days.start, self.windows.stocks(day)]
        known = np.count_nonzero(~np.isnan(labels))
        if cut := int(self._trim * known):
            order = np.argsort(labels, kind="stable")
            labels[order[:cut]] = labels[order[known - cut : known]] = np.nan
        return labels
