"""Refusals of bars that are not one for each stock and day."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphaloom.market.panel import Dates
from alphaloom.sources.cells import CellError
from alphaloom.sources.stamps import Stamps
from alphaloom.types import Integers

# The days from one bar to the next, with room for holidays.
_PERIODS = {
    "weekly": (4, 10),
    "fortnightly": (11, 17),
    "monthly": (21, 39),
    "quarterly": (84, 99),
    "yearly": (358, 373),
}
_REGULAR_SHARE = 0.8  # the holes of a stock that seldom trades have all lengths
_FEWEST_GAPS = 3
_INTRADAY_BARS_A_DAY = 1.5
_DAY = 86_400


def refuse_intraday(stamps: Stamps, stocks: Integers) -> None:
    """Refuse bars whose stocks have several times on a day."""
    times = stamps.days.astype("datetime64[s]").view(np.int64) + stamps.clocks
    if len(np.unique(times)) == len(np.unique(stamps.days)):
        return
    times = times[stamps.codes]
    bars_a_day = (len(gaps := _gaps(times, stocks)) + 1) / (len(_gaps(times // _DAY, stocks)) + 1)
    if bars_a_day >= _INTRADAY_BARS_A_DAY:
        minutes = np.median(gaps[gaps < _DAY]) / 60 if (gaps < _DAY).any() else 0
        raise _intraday("hourly" if minutes == 60 else f"{minutes:.3g} minutes apart")


def refuse_intraday_column(table: pa.Table) -> None:
    """Refuse one file's bars if their `time` column gives the stocks several times on a day."""
    if pc.count_distinct(table["time"].cast(pa.string())).as_py() < 2:
        return
    rows = table.select([key for key in ("symbol", "name", "date", "time") if key in table.column_names]).to_pandas()
    bars_a_day = len(rows.drop_duplicates()) / len(rows.drop(columns="time").drop_duplicates())
    if bars_a_day >= _INTRADAY_BARS_A_DAY:
        raise _intraday(f"about {bars_a_day:.0f} a day")


def refuse_longer_periods(days: Dates, stocks: Integers) -> None:
    """Refuse bars that are weekly, monthly or further apart."""
    middle = len(days) // 2
    one_stock = np.unique(days[stocks == stocks[middle]]).astype("datetime64[D]").view(np.int64)
    if len(one_stock) > 1 and np.median(np.diff(one_stock)) < _PERIODS["weekly"][0]:
        return  # which spares daily bars a sort
    gaps = _gaps(days.astype("datetime64[D]").view(np.int64), stocks)
    for period, (shortest, longest) in _PERIODS.items():
        if len(gaps) >= _FEWEST_GAPS and np.mean((gaps >= shortest) & (gaps <= longest)) >= _REGULAR_SHARE:
            raise CellError(
                f"its bars are {period}, but windows, labels and yearly figures count days: give daily bars"
            )


def refuse_two_series(symbols: pd.Categorical, days: Dates, series: pd.Categorical) -> None:
    """Refuse a symbol that is in two series on one day, as NSE lists a company's shares and its bonds."""
    if len(series.categories) < 2:
        return
    rows = pd.DataFrame({"symbol": symbols, "date": days, "series": series}).drop_duplicates()
    repeated = rows[rows.duplicated(["symbol", "date"])]
    if len(repeated):
        symbol, day, _ = repeated.iloc[0]
        both = rows["series"][(rows["symbol"] == symbol) & (rows["date"] == day)]
        raise CellError(
            f"{symbol} is in the series {' and '.join(map(str, both))} on {day:%Y-%m-%d}; "
            f"choose the shares with data.rows, as in {{series: {rows['series'].mode()[0]}}}"
        )


def _gaps(times: Integers, stocks: Integers) -> Integers:
    """The steps between each stock's distinct times."""
    order = np.lexsort((times, stocks))
    steps = np.diff(times[order])
    return steps[(steps > 0) & (np.diff(stocks[order]) == 0)]


def _intraday(spacing: str) -> CellError:
    return CellError(f"its bars are intraday ({spacing}): resample them to daily bars, one for each stock and day")
