"""Small markets for tear sheets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.builders import panel_of


def random_market(seed=0, days=600, stocks=60):
    """Random walks in three sectors, which change once. `$edge` and `$other_edge` each foretell a little."""
    rng = np.random.default_rng([seed, 1])
    shape = (days, stocks)
    edge, other_edge = np.repeat(rng.normal(size=(2, days // 50, stocks)), 50, axis=1)
    returns = rng.normal(0, 0.02, shape) + 0.0015 * (edge + other_edge)
    close = np.exp(returns.cumsum(axis=0))
    panel = panel_of(close=close, volume=rng.lognormal(10, 1, shape), edge=edge, other_edge=other_edge)
    sectors = np.repeat([rng.permutation(stocks) % 3 for _ in range(2)], days // 2, axis=0).astype(np.int32)
    return replace(panel, groups={"sector": sectors}, group_names={"sector": ("banks", "mines", "shops")})


def wide(values, panel):
    """A table of dates x symbols."""
    return pd.DataFrame(np.array(values, float), pd.DatetimeIndex(panel.dates, name="date"), list(panel.symbols))
