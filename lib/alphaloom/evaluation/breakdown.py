"""A signal's skill by year, by horizon and by quantile."""

import numpy as np
import pandas as pd

from alphaloom.evaluation.ic import daily_ic, mean_of_known
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.evaluation.quantiles import Quantiles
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
    placed = Quantiles(rank(scores, ~np.isnan(labels)), labels, quantiles)
    rows = [
        (number, mean_of_known(daily), margin_of_mean(daily, horizon), int(sizes.sum()))
        for number, (daily, sizes) in enumerate(zip(placed.excess_returns.T, placed.sizes.T, strict=True), 1)
    ]
    return pd.DataFrame(rows, columns=["quantile", "excess_return", "margin", "rows"])
