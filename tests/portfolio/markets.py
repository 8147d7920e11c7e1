"""A market with a known factor structure and a planted signal."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from alphaloom.backtest import run_backtest
from alphaloom.evaluation import Signal
from alphaloom.market import Panel
from alphaloom.params import BacktestParams

HISTORY, SECTORS = 120, 5


@dataclass(frozen=True)
class Planted:
    panel: Panel
    scores: np.ndarray

    def backtest(self, strategy_object=None, **settings):
        days = slice(HISTORY, None)
        scored = self.panel.universe[days]
        signal = Signal.from_cells(self.panel, days, scored, {"score": self.scores[days][scored]})
        return run_backtest(signal, self.panel, BacktestParams(**settings), strategy=strategy_object)


@cache
def planted(stocks=100, days=250, seed=0, rough=False):
    """Returns have a market, sectors, a hidden factor and noise. A `rough` one is Chinese, with halts and leavers."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(days, stocks))
    for day in range(1, days):
        scores[day] = 0.96 * scores[day - 1] + 0.28 * scores[day]
    sector, hidden = np.arange(stocks) % SECTORS, rng.normal(size=stocks)
    returns = rng.normal(0, 0.01, (days, 1)) * rng.uniform(0.7, 1.3, stocks)
    returns += rng.normal(0, 0.006, (days, SECTORS))[:, sector] + rng.normal(0, 0.004, (days, 1)) * hidden
    returns += rng.normal(size=(days, stocks)) * rng.uniform(0.01, 0.025, stocks) + 5e-4 * np.roll(scores, 2, axis=0)
    volume = rng.lognormal(17, 0.5, stocks) * rng.lognormal(0, 0.3, (days, stocks))
    member = np.ones((days, stocks), bool)
    if rough:
        returns = np.where(rng.random(returns.shape) < 0.03, rng.choice([-0.1, 0.1], returns.shape), returns)
        volume[1:][rng.random((days - 1, stocks)) < 0.03] = 0
        volume[:, :3] /= 1000
        member[HISTORY + 20 :, -3:] = False
        member[: HISTORY + 20, -6:-3] = False
    close = 20 * np.cumprod(1 + returns.clip(-0.1, 0.1) * (volume > 0), axis=0)
    close = np.where(volume > 0, close, np.nan).astype(np.float32)
    open_ = close * rng.lognormal(0, 0.005, close.shape).astype(np.float32)
    prices = {"open": open_, "high": np.maximum(open_, close), "low": np.minimum(open_, close), "close": close}
    panel = Panel(
        dates=pd.bdate_range("2021-01-04", periods=days).to_numpy().astype("datetime64[D]"),
        symbols=tuple(f"SH{600000 + stock}" if rough else f"S{stock:04d}" for stock in range(stocks)),
        fields=prices
        | {"vwap": (open_ + close) / 2, "volume": np.where(volume > 0, volume, np.nan).astype(np.float32)},
        member=member,
        quotes={"close": close, "volume": volume.astype(np.float32)},
        groups={"sector": np.tile(sector, (days, 1))},
        group_names={"sector": tuple("abcde")},
    )
    return Planted(panel, scores)
