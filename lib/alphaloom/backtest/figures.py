"""What a run of daily values comes to. There is no risk-free rate, and a drawdown is negative."""

from statistics import NormalDist

import empyrical
import numpy as np

from alphaloom.types import Floats


def returns_of(values: Floats) -> Floats:
    """An account that has lost everything earns nothing more."""
    alive = np.minimum.accumulate(values[:-1]) > 0
    return np.divide(np.diff(values), values[:-1], out=np.zeros(len(alive)), where=alive).clip(-1)


def excess_returns(returns: Floats, benchmark: Floats) -> Floats:
    """Over the spans from one of the benchmark's closes to the next. It is NaN on a day that it lacks."""
    ends = np.flatnonzero(~np.isnan(benchmark))
    starts = np.append(0, ends[:-1] + 1)
    return np.multiply.reduceat(1 + returns[: ends[-1] + 1], starts) - 1 - benchmark[ends]


def performance(returns: Floats, benchmark: Floats, days_per_year: int) -> dict[str, float]:
    yearly = {"annualization": days_per_year}
    with np.errstate(all="ignore"):
        figures = {
            "total_return": empyrical.cum_returns_final(returns),
            "annual_return": empyrical.annual_return(returns, **yearly),
            "volatility": empyrical.annual_volatility(returns, **yearly),
            "sharpe": empyrical.sharpe_ratio(returns, **yearly),
            "sortino": empyrical.sortino_ratio(returns, **yearly),
            "calmar": empyrical.calmar_ratio(returns, **yearly),
            "max_drawdown": empyrical.max_drawdown(returns),
            "information_ratio": empyrical.sharpe_ratio(excess_returns(returns, benchmark), **yearly),
        }
    return {name: float(value) for name, value in figures.items()}


def deflated_sharpe(returns: Floats, trials: int) -> float:
    """The confidence that the true Sharpe ratio tops what the luckiest of `trials` strategies with no skill would show.

    Bailey and López de Prado's, with the trials taken as independent, which errs on the strict side.
    """
    if len(returns) < 3 or not returns.std() > 0:
        return np.nan
    normal, standard = NormalDist(), (returns - returns.mean()) / returns.std()
    sharpe, root_days = returns.mean() / returns.std(ddof=1), np.sqrt(len(returns) - 1)
    luckiest = 0.0
    if trials > 1:
        low, high = normal.inv_cdf(1 - 1 / trials), normal.inv_cdf(1 - 1 / (trials * np.e))
        luckiest = low + np.euler_gamma * (high - low)
    variance = 1 - np.mean(standard**3) * sharpe + (np.mean(standard**4) - 1) / 4 * sharpe**2
    return normal.cdf((sharpe * root_days - luckiest) / np.sqrt(max(variance, 1e-12)))
