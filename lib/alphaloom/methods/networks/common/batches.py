"""The days of one split that a network can learn from or be judged on."""

from collections.abc import Mapping

import numpy as np

from alphaloom.errors import InputError
from alphaloom.formulas import Engine, extra_inputs, parse
from alphaloom.market import Dataset, Panel, forward_returns
from alphaloom.market.labels import can_be_ranked, to_learn_from
from alphaloom.methods.networks.common.inputs import Windows, lookback
from alphaloom.params import LabelParams
from alphaloom.params.methods import WindowParams
from alphaloom.types import Floats

_VOLATILITY = parse("Std($close / Ref($close,1d),20d)")
_LEAST_VOLATILITY = 0.25  # of the day's mean, so that a stock that has hardly moved doesn't get a huge label


class WindowBatches:
    """A split's windows and labels, by day. Labels are at the network's own horizon, and stay inside the split."""

    def __init__(
        self,
        dataset: Dataset,
        split: str,
        settings: WindowParams,
        sectors: Mapping[str, str] | None = None,
        dated: bool = False,
    ) -> None:
        extras = extra_inputs(dataset.panel)
        self.windows = Windows(dataset.panel, dataset.days(split), settings.window, sectors, extras, dated)
        label = LabelParams(horizon=settings.horizon, lag=dataset.label.lag)
        self.label_days = label.lag + label.horizon  # from a day to the close that settles its label
        returns = forward_returns(dataset.panel, label, self.windows.days)
        if settings.scale_labels and split == "train":
            returns = per_unit_of_risk(returns, dataset.panel, self.windows.days)
        self._labels = to_learn_from(returns, settings.labels)
        self._trim = settings.trim if split == "train" else 0.0
        self.days = self.windows.days.start + np.flatnonzero(can_be_ranked(self._labels))
        if not len(self.days):
            raise InputError(
                f"split.{split} has no day with {lookback(settings.window)} days of bars before it, "
                f"{self.label_days} after it (maple.horizon), and two stocks to rank"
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


def per_unit_of_risk(returns: Floats, panel: Panel, days: slice) -> Floats:
    """Each return less the day's mean, over its stock's volatility up to that day, relative to the day's mean.

    The mean goes first, or the market's move would rank the stocks by their volatility.
    """
    volatility = Engine(panel, _VOLATILITY.lookback, days).values([_VOLATILITY])[0]
    relative = np.ma.masked_invalid(volatility)
    relative /= relative.mean(axis=1, keepdims=True)
    excess = returns - np.ma.masked_invalid(returns).mean(axis=1, keepdims=True).filled(0)
    return (excess / relative.filled(1).clip(min=_LEAST_VOLATILITY)).astype(np.float32)
