"""One day's ranked list."""

from typing import Any

import numpy as np
import pandas as pd

from alphaloom.market import Panel
from alphaloom.methods.interface import Model
from alphaloom.runtime.errors import InputError


def ranked_list(model: Model, panel: Panel, date: Any = None) -> pd.DataFrame:
    """`date`, `symbol` and `score` for the newest day or the one given, best first."""
    day = len(panel.dates) - 1 if date is None else _position(panel, date)
    today = panel.dates[day]
    if day < model.lookback:
        raise InputError(
            f"the model needs {model.lookback + 1} trading days of bars up to {today}, and there are {day + 1}"
        )
    if not panel.universe[day].any():
        raise InputError(f"no member traded on {today}: does the membership file end before then?")
    frame = model.score(panel, slice(day, day + 1)).frame[["date", "symbol", "score"]]
    return frame.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _position(panel: Panel, date: Any) -> int:
    try:
        wanted = pd.to_datetime(str(date), format="ISO8601").date()
    except ValueError:
        raise InputError(f"the date should be written as 2024-12-31, not {date}") from None
    days = panel.days_between(wanted, wanted)
    if days.start == days.stop:
        nearest = panel.dates[np.clip(days.start - 1, 0, None)]
        raise InputError(
            f"{wanted} is not a trading day in the bars, which run from {panel.dates[0]} to {panel.dates[-1]}; "
            f"try {nearest}"
        )
    return days.start
