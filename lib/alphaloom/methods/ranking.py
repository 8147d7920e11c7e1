"""One day's ranked list."""

import datetime
import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.errors import AlphaloomWarning, InputError
from alphaloom.market import Panel
from alphaloom.methods.model import Model

logger = logging.getLogger(__name__)

# A day is partly delivered if more than this share of the members that lately had rows have none, and more than one.
MOST_MISSING = 0.1
_RECENT_DAYS = 5


def ranked_list(model: Model, panel: Panel, date: Any = None, partial: bool = False) -> pd.DataFrame:
    """`date`, `symbol` and `score` for the newest day or the one given, best first.

    A partly delivered day is refused unless `partial` is set, since every score depends on the day's other stocks.
    """
    day = day_of(panel, date)
    today = panel.dates[day]
    if day < model.lookback:
        raise InputError(
            f"the model needs {model.lookback + 1} trading days of bars up to {today}, and there are {day + 1}"
        )
    if not panel.universe[day].any():
        raise InputError(f"no member traded on {today}: does the membership file end before then?")
    if finding := partial_delivery(panel, day):
        if not partial:
            raise InputError(
                f"{finding}. Wait for the rest, or score the others with --partial (partial=True in Python)"
            )
        logger.warning(f"{finding}.")
    frame = model.score(panel, slice(day, day + 1)).frame[["date", "symbol", "score"]]
    traded = int(panel.universe[day].sum())
    if frame.empty:
        raise InputError(f"none of the {traded:,} members that traded on {today} has enough history for the model")
    if len(frame) < traded:
        logger.warning(
            f"No score for {traded - len(frame):,} of the {traded:,} members that traded: too little history."
        )
    _tell_age(model, today.item())
    return frame.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _tell_age(model: Model, today: datetime.date) -> None:
    until = model.learnt_until
    if until and today > until:
        days = (today - until).days
        logger.info(f"The model learnt until {until}, {days:,} {'day' if days == 1 else 'days'} before {today}.")
    elif until and today < until:
        caveat = f"The model learnt until {until}, so it knows what followed {today}: this list is no test of it."
        warnings.warn(caveat, AlphaloomWarning, stacklevel=3)


def partial_delivery(panel: Panel, day: int) -> str | None:
    """What shows that a day is only partly delivered, if it is. A row with no volume is a suspension, and counts."""
    days = slice(max(0, day - _RECENT_DAYS), day + 1)
    has_row = panel.traded[days] | ~np.isnan(panel.quotes.get("volume", panel.fields["close"])[days])
    earlier = has_row[:-1]
    # Most of the recent days, so that one more thin day doesn't hide this one; and the last, for new listings.
    had_rows = (2 * earlier.sum(axis=0) > len(earlier)) | earlier[-1:].any(axis=0)
    groups = {"members": had_rows & panel.member[day]}
    if panel.outsiders == "kept":  # the members' scores then depend on the other stocks too
        groups["stocks"] = had_rows
    for name, expected in groups.items():
        missing = np.flatnonzero(expected & ~has_row[-1])
        if len(missing) > max(1, MOST_MISSING * expected.sum()):
            return (
                f"{panel.dates[day]} looks partly delivered: {len(missing):,} of the {expected.sum():,} {name} that "
                f"had rows on the days before have none, such as {panel.symbols[missing[0]]}"
            )
    return None


def day_of(panel: Panel, date: Any) -> int:
    """The row of a date that the user gave. None is the newest."""
    if date is None:
        return len(panel.dates) - 1
    try:
        wanted = pd.to_datetime(str(date), format="ISO8601").date()
    except ValueError:
        raise InputError(f"the date should be written as 2024-12-31, not {date}") from None
    if wanted > panel.dates[-1].item():
        raise InputError(f"{wanted} is not a trading day in the bars, which end on {panel.dates[-1]}: are they stale?")
    days = panel.days_between(wanted, wanted)
    if days.start == days.stop:
        nearest = panel.dates[np.clip(days.start - 1, 0, None)]
        raise InputError(
            f"{wanted} is not a trading day in the bars, which run from {panel.dates[0]} to {panel.dates[-1]}; "
            f"try {nearest}"
        )
    return days.start
