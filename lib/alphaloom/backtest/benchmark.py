"""The returns of the index in `data.benchmark`, which is shown beside the benchmark built from the bars."""

import numpy as np
import pandas as pd

from alphaloom.backtest.exchange import Exchange
from alphaloom.errors import InputError
from alphaloom.types import Floats

# An index may lack a few days, such as another exchange's holidays.
_FEW_DAYS, _FEW_SHARE = 3, 0.15


def index_returns(closes: pd.DataFrame, exchange: Exchange) -> Floats:
    """The index's return since its previous close, for each day but the first; NaN on a day that it lacks."""
    known, dates = closes["date"].to_numpy().astype("datetime64[D]"), exchange.dates
    covered = np.isin(dates, known)
    unreached = (dates < known[0]) | (dates > known[-1])
    too_sparse = (~covered).sum() > max(_FEW_DAYS, _FEW_SHARE * len(dates)) or covered.sum() < 2
    if unreached[0] or unreached.sum() > _FEW_DAYS or too_sparse:
        raise InputError(
            f"the benchmark has no close for {dates[unreached if unreached.any() else ~covered][0]}, and lacks "
            f"{(~covered).sum():,} of the backtest's {len(dates):,} days: it runs from {known[0]} to {known[-1]}, and "
            f"the backtest from {dates[0]} to {dates[-1]}. Give a close for each day, or unset data.benchmark"
        )
    levels = closes["close"].to_numpy(np.float64)[np.searchsorted(known, dates[covered])]
    returns = np.full(len(dates), np.nan)
    returns[np.flatnonzero(covered)[1:]] = levels[1:] / levels[:-1] - 1
    return returns[1:]
