"""The synthetic demo market: seeded, with the mess of a real one and three planted alphas."""

import numpy as np
import pandas as pd

from alphaloom.types import Flags, Floats

# Each one's z-score lowers the next day's expected return. `_planted_drift` computes the same three.
PLANTED_ALPHAS = (
    "Div($close,Mean($close,40d))",
    "Div(Mean($volume,10d),Mean($volume,50d))",
    "Corr($close,$volume,30d)",
)
DAILY_EDGE = 2.6e-4
_WARM_UP = 50


def demo_bars(stocks: int = 200, days: int = 1750, seed: int = 7, edge: float = DAILY_EDGE) -> pd.DataFrame:
    """Raw bars in the canonical columns. With `edge` 0, no stock's return can be predicted."""
    rng = np.random.default_rng(seed)
    shape = (_WARM_UP + days, stocks)
    volatility = rng.uniform(0.012, 0.024, stocks)
    market = 3e-4 + 0.01 * _fat_tails(rng, (shape[0], 1))
    surprise = (market - 3e-4) * rng.uniform(0.8, 1.2, stocks) + volatility * _fat_tails(rng, shape)
    suspended = _suspensions(rng, shape)

    close, volume = np.empty(shape), np.empty(shape)
    price, interest, usual_volume = (
        rng.lognormal(3, 0.5, stocks),
        np.zeros(stocks),
        rng.lognormal(15.5, 0.6, stocks),
    )
    for day in range(shape[0]):
        drift = 3e-4 - (edge * _planted_drift(close[:day], volume[:day]) if day >= _WARM_UP else 0)
        price = price * (1 + np.where(suspended[day], 0, (drift + surprise[day]).clip(-0.4, 0.4)))
        interest = 0.95 * interest + rng.normal(0, 0.1, stocks)
        close[day], volume[day] = price, usual_volume * np.exp(interest + rng.normal(0, 0.25, stocks))

    previous = np.vstack([close[:1], close[:-1]])
    open_ = previous + 0.3 * (close - previous) + previous * volatility * rng.normal(0, 0.3, shape)
    high = np.maximum(open_, close) * (1 + volatility * rng.exponential(0.4, shape))
    low = np.minimum(open_, close) / (1 + volatility * rng.exponential(0.4, shape))
    vwap = low + (high - low) * rng.beta(6, 6, shape)

    factor = _split_factors(rng, close)
    shares = np.where(suspended, 0, np.round(volume * factor))
    prices = {"open": open_, "high": high, "low": low, "close": close}
    raw = {name: np.round(np.where(suspended, close, values) / factor, 2).clip(0.01) for name, values in prices.items()}
    columns = raw | {
        "volume": shares,
        "amount": (vwap / factor).clip(raw["low"], raw["high"]) * shares,
        "adj_factor": factor,
    }

    stock, day_number = np.nonzero(_listed(rng, days, stocks).T)
    return pd.DataFrame(
        {
            "date": pd.bdate_range("2018-01-01", periods=days)[day_number],
            "symbol": pd.Categorical.from_codes(stock, pd.Index([f"DEMO{number:04d}" for number in range(stocks)])),
            **{name: values[_WARM_UP + day_number, stock] for name, values in columns.items()},
        }
    )


def _planted_drift(close: Floats, volume: Floats) -> Floats:
    prices, volumes = close[-30:] - close[-30:].mean(axis=0), volume[-30:] - volume[-30:].mean(axis=0)
    alphas = np.array(
        [
            close[-1] / close[-40:].mean(axis=0),
            volume[-10:].mean(axis=0) / volume[-50:].mean(axis=0),
            (prices * volumes).sum(axis=0) / (np.linalg.norm(prices, axis=0) * np.linalg.norm(volumes, axis=0) + 1e-9),
        ]
    )
    return ((alphas - alphas.mean(axis=1, keepdims=True)) / alphas.std(axis=1, keepdims=True)).sum(axis=0)


def _fat_tails(rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    return rng.standard_t(4, shape) / np.sqrt(2)  # unit variance


def _suspensions(rng: np.random.Generator, shape: tuple[int, int]) -> Flags:
    suspended = np.zeros(shape, bool)
    for day, stock in np.argwhere(rng.random(shape) < 5e-4):
        suspended[day : day + rng.integers(1, 12), stock] = True
    return suspended


def _split_factors(rng: np.random.Generator, close: Floats) -> Floats:
    """Now and then a dear stock splits two for one."""
    factor = np.ones(close.shape)
    for day, stock in np.argwhere(rng.random(close.shape) < 1e-3):
        if close[day, stock] / factor[day, stock] > 20:
            factor[day:, stock] *= 2
    return factor


def _listed(rng: np.random.Generator, days: int, stocks: int) -> Flags:
    first = np.where(rng.random(stocks) < 0.15, rng.integers(0, days, stocks), 0)
    last = np.where(rng.random(stocks) < 0.10, first + rng.integers(days // 5, days, stocks), days)
    day = np.arange(days)[:, None]
    return (day >= first) & (day < last)
