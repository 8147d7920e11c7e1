"""The eight features, any extra ones, and the windows that are cut from them for one day at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from alphaloom.formulas import OPERATORS, Call, Engine, Formula, parse
from alphaloom.formulas.gaps import MAX_SKIPPED
from alphaloom.market import Panel
from alphaloom.market.panel import Dates
from alphaloom.market.symbols import symbol_key
from alphaloom.types import Floats, Integers

FEATURES = (
    *(
        parse(f"(${name} - Mean(${name},20d)) / Std(${name},20d)")
        for name in ("open", "high", "low", "close", "volume")
    ),
    *(parse(f"Mean($close,{days}d) / $close - 1") for days in (5, 10, 20)),
)
FEATURE_LOOKBACK = max(formula.lookback for formula in FEATURES)
_NAMES = [f"feature{number}" for number in range(len(FEATURES))]


def with_features(panel: Panel) -> Panel:
    """The panel with the features computed once, for many fits to share."""
    cache = dict(zip(_NAMES, features(panel, slice(0, len(panel.dates))), strict=True))
    return replace(panel, derived={**panel.derived, **cache})


def features(panel: Panel, days: slice) -> list[Floats]:
    """Days x stocks for each. Non-members have them too, since a newcomer's window reaches back."""
    if _NAMES[0] in panel.derived:
        return [panel.derived[name][days] for name in _NAMES]
    return list(Engine(panel, FEATURE_LOOKBACK, days, all_stocks=True).values(FEATURES))


def _ranked(formulas: Sequence[Formula], panel: Panel, days: slice) -> Floats:
    """Each day's ranks among the members, with a mean of 0 and a spread of 1. A missing one is 0."""
    ranks = Engine(panel, FEATURE_LOOKBACK, days).values([Call(OPERATORS["Rank"], (formula,)) for formula in formulas])
    return np.nan_to_num((ranks - 0.5) * np.float32(np.sqrt(12)), copy=False)


class Windows:
    """The inputs of a network, on those `days` that have enough history. A day has only its own traded members.

    The ranks of the `extras` follow the eight features.
    With `sectors`, one more feature numbers each stock's sector, from 1. Those that have none share 0.
    If they are `dated`, the last feature is each bar's `day_number`.
    """

    def __init__(
        self,
        panel: Panel,
        days: slice,
        length: int,
        sectors: Mapping[str, str] | None = None,
        extras: Sequence[Formula] = (),
        dated: bool = False,
    ) -> None:
        self.extras = tuple(extras)
        self.days = panel.with_history(days, lookback(length))
        self.panel = panel
        self.length = length
        self._first = max(0, self.days.start - length + 1 - MAX_SKIPPED)
        self._traded = panel.traded[self._first : self.days.stop]
        self._features = features(panel, slice(self._first, self.days.stop))
        if extras:
            self._features.extend(_ranked(extras, panel, slice(self._first, self.days.stop)))
        if sectors:
            numbers = {sector: number for number, sector in enumerate(sorted({*sectors.values()}), 1)}
            by_key = {symbol_key(symbol): numbers[sector] for symbol, sector in sectors.items()}
            row = np.array([by_key.get(symbol_key(symbol), 0) for symbol in panel.symbols], np.float32)
            self._features.append(np.broadcast_to(row, self._features[0].shape))
        if dated:
            column = day_number(panel.dates[self._first : self.days.stop])[:, None]
            self._features.append(np.broadcast_to(column, self._features[0].shape))

    def stocks(self, day: int) -> Integers:
        return np.flatnonzero(self.panel.universe[day])

    def __getitem__(self, day: int) -> Floats:
        """Stocks x length x features: each stock's own last bars, oldest first, and NaN where it has too few."""
        stocks = self.stocks(day)
        stop = day - self._first + 1
        windows = np.stack(
            [values[stop - self.length : stop].take(stocks, axis=1).T for values in self._features], axis=-1
        )
        halted = np.flatnonzero(~self._traded[stop - self.length : stop].take(stocks, axis=1).all(axis=0))
        if len(halted):
            start = max(0, stop - self.length - MAX_SKIPPED)
            traded_last = np.argsort(self._traded[start:stop, stocks[halted]].T, axis=1, kind="stable")
            rows = start + traded_last[:, -self.length :]
            windows[halted] = np.stack([values[rows, stocks[halted, None]] for values in self._features], axis=-1)
        return windows


def lookback(window: int) -> int:
    """The earlier days that one window of features needs."""
    return FEATURE_LOOKBACK + window - 1


def day_number(dates: Dates) -> Floats:
    """Calendar days since 1970, which are the same in any file, and exact in float32."""
    return dates.astype("datetime64[D]").astype(np.float32)
