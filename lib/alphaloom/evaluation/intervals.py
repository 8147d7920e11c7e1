"""How far to trust the mean of a daily series whose days overlap."""

import numpy as np

from alphaloom.types import Floats

CONFIDENCE = 0.95


def margin_of_mean(daily: Floats, horizon: int) -> float:
    """Half the width of a 95% interval; NaN if the days don't hold two separate labels."""
    error, freedom = error_of_mean(daily, horizon)
    return margin_of(error, freedom) if freedom else np.nan


def margin_of(error: float, freedom: float) -> float:
    """Half the width of a 95% interval, from a standard error and its degrees of freedom."""
    from scipy.special import stdtrit  # `score` needs no interval, and starts faster without it

    return float(error * stdtrit(freedom, 0.5 + CONFIDENCE / 2))


def error_of_mean(daily: Floats, horizon: int) -> tuple[float, int]:
    """The standard error and its degrees of freedom, by the equal-weighted cosine estimator.

    Neighbouring days share most of a label, so the plain error is several times too small. The
    series' slowest cosine components are nearly independent, each with the mean's own variance.
    """
    from scipy.fft import dct

    daily = daily[~np.isnan(daily)].astype(np.float64)
    days = len(daily)
    freedom = int(min(days / (2 * horizon), 0.4 * days ** (2 / 3)))
    if not freedom:
        return np.nan, 0
    components = dct(daily, norm="ortho")[1 : freedom + 1]
    return float(np.sqrt(np.mean(components**2) / days)), freedom
