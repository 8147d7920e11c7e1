"""The eight features, and the windows that are cut from them for one day at a time."""

from dataclasses import replace

import numpy as np

from alphaloom.formulas import Engine, parse
from alphaloom.market import Panel
from alphaloom.runtime.compiled import Floats, Integers

FEATURES = (
    *(
        parse(f"(${name} - Mean(${name},20d)) / Std(${name},20d)")
        for name in ("open", "high", "low", "close", "volume")
    ),
    *(parse(f"Mean($close,{days}d) / $close - 1") for days in (5, 10, 20)),
)
FEATURE_LOOKBACK = max(formula.lookback for formula in FEATURES)
_CACHE = "neural_features"


def with_features(panel: Panel) -> Panel:
    return replace(panel, derived={**panel.derived, _CACHE: features(panel, slice(0, len(panel.dates)))})


def features(panel: Panel, days: slice) -> Floats:
    """Days x stocks x features. Non-members have them too, since a newcomer's window reaches back."""
    if _CACHE in panel.derived:
        return panel.derived[_CACHE][days]
    engine = Engine(panel, FEATURE_LOOKBACK, days, all_stocks=True)
    return np.ascontiguousarray(engine.values(FEATURES).transpose(1, 2, 0))


class Windows:
    """For those `days` that have enough history. A day has only its own traded members, so nothing is padded."""

    def __init__(self, panel: Panel, days: slice, length: int) -> None:
        start, stop, _ = days.indices(len(panel.dates))
        self.days = slice(min(max(start, lookback(length)), stop), stop)
        self.panel, self.length = panel, length
        self._first = max(0, self.days.start - length + 1)
        self._features = features(panel, slice(self._first, stop))

    def stocks(self, day: int) -> Integers:
        return np.flatnonzero(self.panel.universe[day])

    def __getitem__(self, day: int) -> Floats:
        """Stocks x length x features, oldest first, NaN where missing."""
        stop = day - self._first + 1
        return self._features[stop - self.length : stop].take(self.stocks(day), axis=1).transpose(1, 0, 2)


def lookback(window: int) -> int:
    return FEATURE_LOOKBACK + window - 1
