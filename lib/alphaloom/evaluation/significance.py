"""Whether one method beats another, given that seeds share their days and days share their labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from alphaloom.evaluation.intervals import error_of_mean, margin_of
from alphaloom.types import Floats


@dataclass(frozen=True)
class Estimate:
    """A mean, its standard error, and the degrees of freedom of that."""

    mean: float
    error: float
    freedom: float

    @property
    def margin(self) -> float:
        return float(margin_of(self.error, self.freedom))

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of 0."""
        if self.error == 0:
            return float(self.mean == 0)
        return float(2 * stdtr(self.freedom, -abs(self.mean) / self.error))


def estimate(daily: pd.DataFrame, horizon: int) -> Estimate:
    """The mean of days x seeds values, with the luck of the days and the luck of the seeds both in its error.

    A test over seeds alone treats the market's days as certain, and enough seeds make any gap significant.
    """
    series = daily.mean(axis=1).dropna().to_numpy()
    seeds = daily.mean().dropna().to_numpy()
    error, freedom = error_of_mean(series, horizon)
    parts = [(error**2, freedom or np.nan)]
    if len(seeds) > 1:
        parts.append((seeds.var(ddof=1) / len(seeds), len(seeds) - 1))
    variance = sum(part for part, _ in parts)
    satterthwaite = variance**2 / sum(part**2 / degrees for part, degrees in parts) if variance else 1
    return Estimate(float(series.mean()) if len(series) else np.nan, float(np.sqrt(variance)), satterthwaite)


def t_over_seeds(gaps: Floats) -> float:
    """The papers' t statistic of each seed's mean gap. NaN unless the seeds differ."""
    from scipy.stats import ttest_1samp  # which takes half a second to import

    return float(ttest_1samp(gaps, 0).statistic) if np.ptp(gaps) > 0 else np.nan


def holm(p_values: Floats) -> Floats:
    """The p-values, adjusted for the number of comparisons."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    steps = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * steps).clip(max=1)
    return adjusted
