"""Rebased price levels that outlive the file they came from.

Prices are rebased to each stock's first close, so a shorter file has other levels. A model whose
formulas depend on those, and not on quoted levels, stores one recent level per stock, and restores it before scoring.
"""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np

from alphaloom.errors import InputError
from alphaloom.market.panel import FIELD_POWERS, Panel
from alphaloom.market.symbols import symbol_key


@dataclass(frozen=True)
class Anchors:
    """Each stock's last date and rebased close in data that ran from `first` to `last`."""

    first: str
    last: str
    levels: dict[str, tuple[str, float]]

    @classmethod
    def of(cls, panel: Panel, until: date) -> Self:
        """The anchors of a panel as it stood on that day."""
        day = panel.days_between(panel.dates[0], until).stop - 1
        levels = {
            symbol: (str(panel.dates[last]), float(panel.fields["close"][last, stock]))
            for stock, (symbol, last) in enumerate(zip(panel.symbols, panel.last_traded[day], strict=True))
            if last >= 0
        }
        return cls(str(panel.dates[0]), str(until), levels)

    @classmethod
    def from_json(cls, content: dict[str, Any] | None) -> Self | None:
        if not content:
            return None
        levels = {
            symbol: (str(np.datetime64(day, "D")), float(level)) for symbol, (day, level) in content["levels"].items()
        }
        return cls(content["first"], content["last"], levels)

    def restore(self, panel: Panel, days: slice, formula: str) -> Panel:
        """The panel on the stored levels, or a refusal that names `formula` if a stock of `days` can't be."""
        levels = {symbol_key(symbol): anchor for symbol, anchor in self.levels.items()}
        close = panel.fields["close"]
        first, last = np.datetime64(self.first), np.datetime64(self.last)
        scale = np.ones(len(panel.symbols), np.float32)
        is_scored = np.asarray(panel.universe[days].any(axis=0))
        for stock in np.flatnonzero(panel.traded.any(axis=0)):  # one that has left still counts in earlier ranks
            symbol = panel.symbols[stock]
            if symbol_key(symbol) in levels:
                day, level = levels[symbol_key(symbol)]
                if not panel.dates[0] <= np.datetime64(day) <= panel.dates[-1]:
                    if is_scored[stock]:
                        raise _refusal(formula, f"a bar for {symbol} on {day}", day)
                    continue
                # If that one row is missing, the nearest is a day's move away.
                bars = np.flatnonzero(panel.traded[:, stock])
                nearest = bars[np.abs(panel.dates[bars] - np.datetime64(day)).argmin()]
                scale[stock] = level / close[nearest, stock]
                continue
            # A stock that the model never saw is on its own first close, if the file shows that.
            listed = panel.dates[panel.traded[:, stock].argmax()]
            if is_scored[stock] and not (panel.dates[0] <= first or panel.dates[0] <= last < listed):
                raise _refusal(formula, f"the whole history of {symbol}, which it has not seen", self.first)
        if (scale == 1).all():
            return panel
        fields = {name: values * scale ** FIELD_POWERS.get(name, 0) for name, values in panel.fields.items()}
        return replace(panel, fields=fields, derived={})


def _refusal(formula: str, missing: str, since: str) -> InputError:
    return InputError(
        f"this model has formulas that depend on price levels, such as {formula}, so it needs {missing}. "
        f"Give it bars that reach back to {since}, or fit it again on raw prices, or without such formulas: "
        "they come from discover.grammar: paper, or from your own"
    )
