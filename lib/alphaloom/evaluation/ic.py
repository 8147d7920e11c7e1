"""The one information coefficient. Arrays are days x stocks, and labels exist only for traded members."""

import numpy as np

from alphaloom.compute.compiled import ZERO, summing_kernel
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.market.cross_section import ROUNDING, rank
from alphaloom.types import Floats


def daily_ic(signal: Floats, labels: Floats) -> Floats:
    """Each day's Pearson correlation over the labelled stocks; NaN on a day with no labels to tell apart.

    A missing signal value counts as the day's mean, and a day with no signal as 0, so an alpha
    gains nothing by skipping stocks or days.
    """
    if signal.shape != labels.shape:
        raise ValueError(f"the signal is {signal.shape} and the labels are {labels.shape}")
    return _correlate_rows(np.ascontiguousarray(signal, np.float32), np.ascontiguousarray(labels, np.float32))


def daily_rank_ic(signal: Floats, labels: Floats) -> Floats:
    """Each day's Spearman correlation, on the terms of `daily_ic`."""
    labelled = ~np.isnan(labels)
    return daily_ic(rank(signal, labelled), rank(labels, labelled))


def summarise(horizon: int, **daily: Floats) -> dict[str, float]:
    """Each series' mean and margin, which is half the width of a 95% interval, and the ICIR of `ic`."""
    figures: dict[str, float] = {}
    for name, series in daily.items():
        figures |= {name: mean_of_known(series), f"{name}_margin": margin_of_mean(series, horizon)}
    ics = daily["ic"][~np.isnan(daily["ic"])]
    spread = float(ics.std(ddof=1)) if len(ics) > 1 else 0.0
    return figures | {"icir": figures["ic"] / spread if spread > 0 else np.nan}


def mean_of_known(values: Floats) -> float:
    """The mean of the values that aren't missing; NaN if all are."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


@summing_kernel
def _correlate_rows(signal: Floats, labels: Floats) -> Floats:
    days, stocks = labels.shape
    out = np.empty(days)
    for t in range(days):
        labelled = scored = 0
        sum_x = sum_y = 0.0
        for s in range(stocks):
            x, y = signal[t, s], labels[t, s]
            both = (y == y) & (x == x)
            labelled += y == y
            scored += both
            sum_y += y if y == y else ZERO
            sum_x += x if both else ZERO
        mean_x, mean_y = sum_x / scored, sum_y / labelled
        xx = xy = yy = 0.0
        for s in range(stocks):
            dx, dy = signal[t, s] - mean_x, labels[t, s] - mean_y
            dx = dx if (dy == dy) & (dx == dx) else 0.0
            dy = dy if dy == dy else 0.0
            xx += dx * dx
            xy += dx * dy
            yy += dy * dy
        if not yy > 0:
            out[t] = np.nan
        else:
            out[t] = xy / np.sqrt(xx * yy) if np.sqrt(xx / scored) > ROUNDING * abs(mean_x) else 0.0
    return out
