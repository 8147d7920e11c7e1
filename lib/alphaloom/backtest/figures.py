"""What a run of daily values comes to. There is no risk-free rate, and a drawdown is negative."""

import empyrical
import numpy as np

from alphaloom.runtime.compiled import Floats


def returns_of(values: Floats) -> Floats:
    """An account that has lost everything earns nothing more."""
    alive = np.minimum.accumulate(values[:-1]) > 0
    return np.divide(np.diff(values), values[:-1], out=np.zeros(len(alive)), where=alive).clip(-1)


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
            "information_ratio": empyrical.sharpe_ratio(returns - benchmark, **yearly),
        }
    return {name: float(value) for name, value in figures.items()}
