"""A small market of raw prices, with splits, cash dividends and halts, and what its companies announce."""

import numpy as np
import pandas as pd

from alphaloom.formulas import evaluate, parse

DAYS, STOCKS = 200, 12
DATES = pd.bdate_range("2020-01-01", periods=DAYS)
SYMBOLS = [f"S{stock:02}" for stock in range(STOCKS)]


def splitting_bars(seed):
    """`share_count` is the truth about each stock's share count. The readers don't see it."""
    rng = np.random.default_rng(seed)
    shape = (DAYS, STOCKS)
    ratios = np.where(rng.random(shape) < 0.008, rng.choice([2, 1.5, 1.3, 0.25], shape), 1)
    dividends = np.where((rng.random(shape) < 0.02) & (ratios >= 1), rng.uniform(1.005, 1.02, shape), 1)
    is_traded = (rng.random(shape) > 0.02) | (ratios * dividends != 1)
    is_traded[0] = True
    factor = np.cumprod(ratios * dividends, axis=0)
    close = rng.uniform(20, 60, STOCKS) * np.exp(np.cumsum(rng.normal(0, 0.01, shape), axis=0)) / factor
    opening = close * np.exp(rng.normal(0, 0.004, shape))
    columns = {
        "open": opening.round(2),
        "high": (np.maximum(opening, close) * rng.uniform(1, 1.01, shape)).round(2),
        "low": (np.minimum(opening, close) * rng.uniform(0.99, 1, shape)).round(2),
        "close": close.round(2),
        "volume": (rng.uniform(1e5, 2e5, shape) * np.cumprod(ratios, axis=0)).round(),
        "adj_factor": factor,
    }
    bars = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    bars = bars.assign(date=DATES.repeat(STOCKS), symbol=SYMBOLS * DAYS, share_count=np.cumprod(ratios, axis=0).ravel())
    return bars[is_traded.ravel()].reset_index(drop=True)


def announcements(bars, seed):
    """Each company's earnings a share, share count and return on equity, about every 30 days."""
    rng = np.random.default_rng(seed)
    rows = bars[rng.random(len(bars)) < 1 / 30]
    return pd.DataFrame(
        {
            "symbol": rows["symbol"],
            "announced": rows["date"],
            "eps": (rng.normal(1, 1, len(rows)) / rows["share_count"]).round(2),
            "shares": (rng.uniform(1e8, 1.1e8, len(rows)) * rows["share_count"]).round(),
            "roe": rng.normal(0.1, 0.1, len(rows)).round(3),
        }
    )


def as_grid(table, column):
    return table.pivot(index="date", columns="symbol", values=column)


def values_on(text, panel):
    return pd.DataFrame(evaluate(parse(text), panel), pd.DatetimeIndex(panel.dates), list(panel.symbols))
