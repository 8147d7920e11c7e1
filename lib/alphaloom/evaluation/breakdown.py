"""A signal's skill by year, by horizon and by quantile."""

import numpy as np
import pandas as pd

from alphaloom.evaluation.ic import daily_ic, mean_of_known
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.market import Dataset, forward_returns
from alphaloom.market.cross_section import rank
from alphaloom.params import LabelParams
from alphaloom.types import Floats

HORIZONS = (1, 2, 5, 10, 20, 40)


def ic_by_year(scores: Floats, dataset: Dataset) -> pd.DataFrame:
    """`scores` cover the whole panel. A year that two windows share gets a row for each."""
    daily = np.where(np.isnan(scores).all(axis=1), np.nan, daily_ic(scores, dataset.labels))
    years = dataset.panel.dates.astype("datetime64[Y]").astype(int) + 1970
    rows = []
    for window in dataset.split.windows:
        days = dataset.labelled_days(window)
        for year in np.unique(years[days]):
            part = daily[days][years[days] == year]
            if not np.isnan(part).all():
                rows.append((window, int(year), mean_of_known(part), margin_of_mean(part, dataset.label.horizon)))
    return pd.DataFrame(rows, columns=["window", "year", "ic", "ic_margin"])


def ic_by_horizon(scores: Floats, dataset: Dataset, window: str) -> pd.DataFrame:
    days, rows = dataset.days(window), []
    for horizon in sorted({*HORIZONS, dataset.label.horizon}):
        labels = forward_returns(dataset.panel, LabelParams(horizon=horizon, lag=dataset.label.lag), days)
        daily = daily_ic(scores[days], labels)
        rows.append((horizon, mean_of_known(daily), margin_of_mean(daily, horizon)))
    return pd.DataFrame(rows, columns=["horizon", "ic", "ic_margin"]).dropna(subset="ic")


def quantile_returns(scores: Floats, labels: Floats, quantiles: int, horizon: int) -> pd.DataFrame:
    """Each quantile's mean label above the day's mean. Equal scores share a quantile, so one may be empty."""
    ranks = rank(scores, ~np.isnan(labels))
    placed = ~np.isnan(ranks)
    count = placed.sum(axis=1, keepdims=True).clip(1)
    group = np.floor((ranks - 0.5 / count) * quantiles)
    excess = labels - labels.sum(axis=1, where=placed, keepdims=True) / count
    rows = []
    for number in range(quantiles):
        inside = group == number
        size = inside.sum(axis=1)
        daily = np.where(size > 0, excess.sum(axis=1, where=inside) / size.clip(1), np.nan)
        rows.append((number + 1, mean_of_known(daily), margin_of_mean(daily, horizon), int(size.sum())))
    return pd.DataFrame(rows, columns=["quantile", "excess_return", "margin", "rows"])
