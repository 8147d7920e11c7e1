"""A factor risk model, estimated afresh from one day's view, so it needs no state and no more than a year of bars.

1. Each of the past year's days is regressed on today's sectors and styles, after the market's move is taken out.
2. The residuals' principal components that stand above noise become statistical factors.
3. What is left is specific risk. It is corrected for what the regression fitted, and shrunk towards the median.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.linalg
from threadpoolctl import ThreadpoolController

from alphaloom.portfolio.styles import STYLES, style_exposures
from alphaloom.portfolio.view import MarketView
from alphaloom.types import Floats, Integers

HALF_LIFE = 60
_MOST_STATISTICAL = 10
_WILDEST_RETURN = 0.25
# The median specific variance counts for this many days of a stock's own.
_PRIOR_DAYS = 20
# Of a day, where there is no history at all, and at the least.
_USUAL_VOLATILITY, _LEAST_VOLATILITY = 0.02, 0.001
# A factor's return is shrunk as if this many more stocks had shown none. It also settles factors that overlap.
_RIDGE = 1.0
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class FactorRisk:
    """The yearly covariance of some `stocks`: exposures x `covariance` x exposures', plus `specific` on the diagonal.

    The factors are the market, the `sectors` (as codes of the view), the styles, and then the statistical ones.
    """

    stocks: Integers
    sector: Integers  # each stock's code, or -1
    styles: Floats
    loadings: Floats
    covariance: Floats
    specific: Floats

    @property
    def sectors(self) -> Integers:
        return np.unique(self.sector[self.sector >= 0])

    @property
    def named_exposures(self) -> Floats:
        """Stocks x the sectors and then the styles."""
        return _named_exposures(self.sector, self.styles)

    @property
    def exposures(self) -> Floats:
        """Stocks x all the factors."""
        return np.column_stack([np.ones(len(self.stocks)), self.named_exposures, self.loadings])

    def scaled(self, multiple: float) -> Self:
        """With every volatility that many times as large."""
        return replace(self, covariance=self.covariance * multiple**2, specific=self.specific * multiple**2)

    def volatility(self, weights: Floats) -> Floats:
        """The yearly volatility of each row of weights in `stocks`. Of active weights, it is the tracking error."""
        exposure = weights @ self.exposures
        return np.sqrt((exposure @ self.covariance * exposure).sum(axis=-1) + weights**2 @ self.specific)


@_LIBRARIES.wrap(limits=1, user_api="blas")  # on matrices this small, threads only wait for each other
def estimate_risk(view: MarketView, stocks: Integers) -> FactorRisk:
    """The risk of these stocks, as it could be known at the view's close."""
    returns = view.returns[:, stocks].clip(-_WILDEST_RETURN, _WILDEST_RETURN)
    known = ~np.isnan(returns)
    decay = (0.5 ** (np.arange(len(returns))[::-1] / HALF_LIFE) * known.any(axis=1)).astype(np.float32)
    decay /= max(decay.sum(), 1e-30)
    market = returns.sum(axis=1, where=known) / known.sum(axis=1).clip(1).astype(np.float32)
    relative = returns - market[:, None]
    styles = style_exposures(view, stocks, relative, market, decay)

    exposures = _named_exposures(view.sector[stocks], styles)
    estimator = factor_estimator(exposures)
    relative = np.nan_to_num(relative)
    factor_returns = relative @ estimator.T.astype(np.float32)
    residuals = (relative - factor_returns @ exposures.T.astype(np.float32)) * known
    leverage = (exposures * estimator.T).sum(axis=1) + 1 / max(len(stocks), 1)
    days = 1 / max(float(decay @ decay), 1e-30) if decay.any() else 0.0  # how many equal days the weights are worth
    variance = _shrunk(decay @ residuals**2, (decay @ known) * (1 - leverage).clip(0), days)
    loadings = _statistical_loadings(residuals * np.sqrt(decay[:, None] / variance).astype(np.float32), days)
    specific = variance * (1 - (loadings**2).sum(axis=1)).clip(0.25)

    named = np.column_stack([market, factor_returns]).astype(np.float64)
    covariance = scipy.linalg.block_diag(named.T * decay @ named, np.eye(loadings.shape[1]))
    year = view.days_per_year
    loadings = (loadings * np.sqrt(variance * year)[:, None]).astype(np.float32)
    covariance[: named.shape[1], : named.shape[1]] *= year
    return FactorRisk(stocks, view.sector[stocks], styles, loadings, covariance, specific * year)


def factor_estimator(exposures: Floats) -> Floats:
    """Factors x stocks: what turns a day's stock returns, less the market's, into the factors' returns."""
    return np.linalg.inv(exposures.T @ exposures + _RIDGE * np.eye(exposures.shape[1])) @ exposures.T


def _named_exposures(sector: Integers, styles: Floats) -> Floats:
    in_sector = sector[:, None] == np.unique(sector[sector >= 0])
    return np.column_stack([in_sector, styles.reshape(-1, len(STYLES))]).astype(np.float64)


def _shrunk(squares: Floats, seen: Floats, days: float) -> Floats:
    """Daily variances, from each stock's weighted squares and the share of the `days` that they rest on."""
    has_enough = seen * days >= _PRIOR_DAYS / 4
    prior = np.median(squares[has_enough] / seen[has_enough]) if has_enough.any() else _USUAL_VOLATILITY**2
    variance = (squares * days + prior * _PRIOR_DAYS) / (seen * days + _PRIOR_DAYS)
    return np.maximum(variance, _LEAST_VOLATILITY**2)


def _statistical_loadings(residuals: Floats, days: float) -> Floats:
    """Stocks x components of standardised, weighted residuals. Only the variance above that of noise counts."""
    count = min(_MOST_STATISTICAL, *residuals.shape)
    if days < _PRIOR_DAYS or not count:
        return np.zeros((residuals.shape[1], 0))
    gram = residuals @ residuals.T
    variances, directions = scipy.linalg.eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    ratio = residuals.shape[1] / days
    real = variances > (1 + np.sqrt(ratio)) ** 2  # Marchenko and Pastur's edge, which noise alone doesn't pass
    return residuals.T @ directions[:, real] * np.sqrt(1 - (1 + ratio) / variances[real])
