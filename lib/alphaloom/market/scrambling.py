"""A panel whose future is made up, to test for look-ahead."""

from dataclasses import replace

import numpy as np

from alphaloom.market.panel import FIELD_POWERS, Panel
from alphaloom.market.units import as_quoted
from alphaloom.types import Floats

_VANISHING_SHARE = 0.1


def scrambled_from(panel: Panel, first: int, rng: np.random.Generator) -> Panel:
    """From day `first`, each day's price moves are dealt out afresh among the stocks, so nothing predicts a return.

    Every other value gets noise, the groups and extra fields are shuffled among the stocks, and some stocks vanish.
    """
    prices = {name: values.copy() for name, values in panel.fields.items() if FIELD_POWERS.get(name) == 1}
    real = np.full(len(panel.symbols), np.nan)  # each stock's last close
    dealt = real.copy()
    for day, close in enumerate(panel.fields["close"]):
        stocks = np.flatnonzero(panel.traded[day] & ~np.isnan(real))
        if day >= first and len(stocks):
            donors = rng.permutation(stocks)
            # Less the market's move, which a suspended stock would miss.
            scale = dealt[stocks] / real[donors] / np.mean(close[stocks] / real[stocks])
            for name, values in prices.items():
                values[day, stocks] = panel.fields[name][day, donors] * scale
        np.copyto(real, close, where=panel.traded[day])
        np.copyto(dealt, prices["close"][day], where=panel.traded[day])

    def noisy(values: Floats) -> Floats:
        return np.vstack(
            [values[:first], values[first:] * rng.uniform(0.5, 1.5, values[first:].shape)], dtype=np.float32
        )

    fields = {name: prices[name] if name in prices else noisy(values) for name, values in panel.fields.items()}
    quotes = {name: noisy(values) for name, values in panel.quotes.items()}
    for name in panel.units:  # so that who announces, and when, changes too
        order = rng.permutation(len(panel.symbols))
        fields[name][first:] = fields[name][first:, order]
        if as_quoted(name) in quotes:
            quotes[as_quoted(name)][first:] = quotes[as_quoted(name)][first:, order]
    vanishing = rng.random(len(panel.symbols)) < _VANISHING_SHARE
    for values in fields.values():
        values[first:, vanishing] = np.nan
    groups = {
        level: np.vstack([codes[:first], rng.permutation(codes[first:], axis=1)])
        for level, codes in panel.groups.items()
    }
    return replace(panel, fields=fields, quotes=quotes, groups=groups, derived={})
