"""A portfolio that buys a factor's highest quantile and sells its lowest, each equally weighted.

Returns are on the capital of one side. Where ties leave an outer quantile empty, the next one stands in.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alphaloom.analysis.factors import Factor
from alphaloom.compute.compiled import summing_kernel
from alphaloom.evaluation import mean_of_known
from alphaloom.evaluation.quantiles import Quantiles
from alphaloom.market import Panel, a_shares
from alphaloom.market.symbols import market_of
from alphaloom.params import BacktestParams
from alphaloom.types import Floats, Integers

SERIES = ("spread", "held", "top_turnover", "bottom_turnover", "traded", "autocorrelation")
_NO_SIDE = -2
_OPEN_AND_CLOSE = 4  # both sides are bought and sold
_LONGEST_ROLL = 1.5  # in horizons: scores further apart leave the portfolio in cash between them


def daily_series(quantiles: Quantiles, ranks: Floats, earlier: Integers) -> dict[str, Floats]:
    """Each day's `SERIES`. `earlier` is the row whose portfolio each row's replaces, or -1.

    `spread` is the return over one horizon, and `held` is 1 on a day with two sides. A side's turnover is the share
    of its stocks that are new. `traded` is the value bought and sold, and `autocorrelation` that of the ranks.
    """
    filled = quantiles.sizes > 0
    bottom = filled.argmax(axis=1)
    top = filled.shape[1] - 1 - filled[:, ::-1].argmax(axis=1)
    held = filled.sum(axis=1) > 1
    rows = np.arange(len(held))
    spread = np.where(held, quantiles.excess_returns[rows, top] - quantiles.excess_returns[rows, bottom], 0)
    sides = np.where(held, [top, bottom], _NO_SIDE).astype(np.int8)
    return dict(zip(SERIES, [spread, held, *_changes(quantiles.places, sides, ranks, earlier)], strict=True))


@dataclass(frozen=True, eq=False)
class Costs:
    """What the portfolio pays: each day's `trading` rate on the value traded, and a yearly `borrow` rate."""

    trading: Floats
    borrow: float
    days_per_year: float

    @classmethod
    def of(cls, panel: Panel, days: slice, params: BacktestParams) -> Self:
        """The rates of a backtest with these params, with no minimum fee."""
        dates = panel.dates[days]
        trading = np.full(len(dates), (params.cost_bps + params.slippage_bps) / 1e4)
        if params.stamp_duty and market_of(panel.symbols, panel.rules) == "cn":
            trading += a_shares.stamp_duty(dates).mean(axis=0)  # as much is bought as is sold
        years = np.ptp(dates).astype(int) / 365.25
        return cls(trading, params.borrow_bps / 1e4, (len(dates) - 1) / years)

    def of_each_portfolio(self, factor: Factor, traded: Floats, held: Floats, horizon: int) -> Floats:
        """The cost of each day's portfolio over its horizon. One that replaces none trades the usual amount."""
        usual = mean_of_known(traded)
        if np.isnan(usual) or factor.spacing > _LONGEST_ROLL * horizon:
            traded = _OPEN_AND_CLOSE * held
        traded = np.where(np.isnan(traded), usual * held, traded)
        return traded * self.trading + held * self.borrow * horizon / self.days_per_year

    def holdings_per_year(self, factor: Factor, horizon: int) -> float:
        """How many times a year one unit of capital is put into a new portfolio."""
        return self.days_per_year / max(horizon, factor.spacing)


@summing_kernel
def _changes(places: Integers, sides: Integers, ranks: Floats, earlier: Integers) -> Floats:
    days, stocks = places.shape
    out = np.full((4, days), np.nan)
    for t in range(days):
        then = earlier[t]
        if then < 0:
            continue
        traded = 0.0
        for side in range(2):
            quantile, old_quantile = sides[side, t], sides[side, then]
            size = old_size = kept = 0
            for s in range(stocks):
                is_in, was_in = places[t, s] == quantile, places[then, s] == old_quantile
                size += is_in
                old_size += was_in
                kept += is_in & was_in
            out[side, t] = 1 - kept / size
            traded += min(size, 1) + min(old_size, 1) - 2 * kept / max(size, old_size, 1)
        out[2, t] = traded
        count = 0
        sum_x = sum_y = xx = xy = yy = 0.0
        for s in range(stocks):
            x, y = ranks[t, s] - 0.5, ranks[then, s] - 0.5
            both = (x == x) & (y == y)
            x = x if both else 0.0
            y = y if both else 0.0
            count += both
            sum_x += x
            sum_y += y
            xx += x * x
            xy += x * y
            yy += y * y
        variances = (xx - sum_x * sum_x / count) * (yy - sum_y * sum_y / count)
        if variances > 1e-9:
            out[3, t] = (xy - sum_x * sum_y / count) / np.sqrt(variances)
    return out
