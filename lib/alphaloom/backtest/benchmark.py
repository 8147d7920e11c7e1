"""The daily returns that a backtest is compared with."""

import numpy as np
import pandas as pd

from alphaloom.backtest.exchange import Exchange
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.errors import InputError

_STALE_DAYS = np.timedelta64(14, "D")


def equal_weighted(exchange: Exchange, member: np.ndarray) -> Floats:
    """The mean return of the previous day's members, a suspended one counting 0 until it trades again."""
    adjusted = exchange.price * exchange.factor
    returns = adjusted[1:] / adjusted[:-1] - 1
    counted = member[:-1] & ~exchange.delisted[1:] & ~np.isnan(returns)
    return returns.sum(axis=1, where=counted) / counted.sum(axis=1).clip(1)


def index_returns(closes: pd.DataFrame, exchange: Exchange) -> Floats:
    known, dates = closes["date"].to_numpy().astype("datetime64[D]"), exchange.dates
    latest = np.searchsorted(known, dates, side="right") - 1
    uncovered = (latest < 0) | (dates - known[latest] > _STALE_DAYS)
    if uncovered.any():
        raise InputError(
            f"the benchmark has no close for {dates[uncovered][0]}: it runs from {known[0]} to {known[-1]}, and the "
            f"backtest from {dates[0]} to {dates[-1]}. Extend it, or unset data.benchmark"
        )
    levels = closes["close"].to_numpy(np.float64)[latest]
    return levels[1:] / levels[:-1] - 1
