"""What a run of daily values comes to. There is no risk-free rate, and a drawdown is negative."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.types import Floats


def returns_of(values: Floats) -> Floats:
    """An account that has lost everything earns nothing more."""
    alive = np.minimum.accumulate(values[:-1]) > 0
    return np.divide(np.diff(values), values[:-1], out=np.zeros(len(alive)), where=alive).clip(-1)


def account_figures(daily: pd.DataFrame, days_per_year: int, trials: int) -> dict[str, Any]:
    """The figures of a backtest's `daily` table, whose first row is the capital."""
    net, gross, benchmark = (daily[name].to_numpy()[1:] for name in ("return", "gross_return", "benchmark_return"))
    return {
        **performance(net, benchmark, days_per_year),
        "trials": trials,
        "deflated_sharpe": deflated_sharpe(net, trials),
        "deflated_information_ratio": deflated_sharpe(net - benchmark, trials),
        "gross": performance(gross, benchmark, days_per_year),
        "annual_turnover": daily["turnover"].sum() / len(net) * days_per_year,
        "annual_cost": (gross - net).mean() * days_per_year,
        "total_cost": daily["cost"].sum(),
        "mean_cash": (daily["cash"] / daily["value"].where(daily["value"] > 0))[1:].mean(),
    }


def against(returns: Floats, benchmark: Floats, days_per_year: int) -> dict[str, float]:
    """Yearly figures of the returns less a benchmark's. The excess return is their mean, not compounded.

    A benchmark is NaN on a day that it lacks, so both are taken over the spans from one of its closes to the next.
    """
    ends = np.flatnonzero(~np.isnan(benchmark))
    own = np.multiply.reduceat(1 + returns[: ends[-1] + 1], np.append(0, ends[:-1] + 1)) - 1
    benchmark, spans_per_year = benchmark[ends], days_per_year * len(ends) / (ends[-1] + 1)
    excess = pd.Series(own - benchmark)
    excess_return, tracking_error = excess.mean() * spans_per_year, excess.std() * np.sqrt(spans_per_year)
    return {
        "excess_return": float(excess_return),
        "tracking_error": float(tracking_error),
        "information_ratio": float(excess_return / tracking_error) if tracking_error > 1e-12 else np.nan,
        "beta": float(np.cov(own, benchmark)[0, 1] / benchmark.var(ddof=1)) if benchmark.std() > 1e-12 else np.nan,
    }


def performance(returns: Floats, benchmark: Floats, days_per_year: int) -> dict[str, float]:
    import empyrical  # which takes a second, and the daily job needs none of it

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
        }
    return {name: float(value) for name, value in figures.items()} | against(returns, benchmark, days_per_year)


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
