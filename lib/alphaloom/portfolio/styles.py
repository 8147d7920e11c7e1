"""Each stock's exposure to the styles, from its past year."""

import numpy as np

from alphaloom.market.cross_section import squash
from alphaloom.portfolio.view import MarketView
from alphaloom.types import Floats, Integers

STYLES = ("size", "beta", "volatility", "momentum", "reversal", "liquidity")
_MONTH, _QUARTER = 20, 60


def style_exposures(view: MarketView, stocks: Integers, relative: Floats, market: Floats, decay: Floats) -> Floats:
    """Stocks x styles z-scores; 0 where a stock has too little history.

    `relative` is the stocks' returns less the `market`'s, NaN without trading, and `decay` weighs the days.
    """
    known, filled = ~np.isnan(relative), np.nan_to_num(relative)
    traded_value = view.traded_value[:, stocks]
    with np.errstate(divide="ignore", invalid="ignore"):
        recent_value = _mean(traded_value[-_QUARTER:])
        if view.market_value is None:  # traded value stands in for it, and liquidity is against the stock's own past
            size, liquidity = np.log(_mean(traded_value)), np.log(_mean(traded_value[-_MONTH:]) / _mean(traded_value))
        else:
            size, liquidity = np.log(view.market_value[stocks]), np.log(recent_value / view.market_value[stocks])
        beta = (decay * market) @ filled / ((decay * market**2) @ known)
        volatility = np.sqrt(decay @ filled**2 / (decay @ known))
    has_a_month = known.sum(axis=0) >= _MONTH
    momentum = np.where(known[:-_MONTH].sum(axis=0) >= _QUARTER, filled[:-_MONTH].sum(axis=0), np.nan)
    reversal = filled[-_MONTH:].sum(axis=0)
    of_returns = np.where(has_a_month, [beta, volatility, momentum, reversal], np.nan)
    styles = np.vstack([size, of_returns, liquidity]).astype(np.float32)
    return squash(styles, np.isfinite(styles)).T


def _mean(values: Floats) -> Floats:
    """Over the days that have one."""
    known = ~np.isnan(values)
    return values.sum(axis=0, where=known) / known.sum(axis=0)
