"""When a stock stops being listed, and what its holders get."""

import numpy as np

from alphaloom.market.panel import Panel
from alphaloom.types import Flags, Floats, Integers

# The quote that holds the return of each delisting in `data.delistings`, on its day. It is NaN on other days.
DELISTING_RETURN = "delisting_return"


def delisted(panel: Panel, days: slice, wait: int) -> Flags:
    """Days x stocks: from a given delisting, or from `wait` days after the latest row, until there are rows again.

    A suspended stock has rows with no volume. No later day is read, so new days change no earlier answer.
    """
    day = np.arange(days.stop, dtype=np.int32)[:, None]

    def latest(quote: str, since: int) -> Integers:
        """The last day on which it is known, or else the day before `since`."""
        known = ~np.isnan(panel.quotes[quote][since : days.stop])
        return np.maximum.accumulate(np.where(known, day[since:], np.int32(since - 1)), axis=0)[days.start - since :]

    gone = day[days] - latest("volume", max(0, days.start - wait)) >= wait
    if DELISTING_RETURN in panel.quotes:
        given = latest(DELISTING_RETURN, 0)
        gone |= (given >= 0) & (given >= panel.last_traded[days])
    return gone


def recovery(panel: Panel, days: slice) -> Floats:
    """Days x stocks: what holders get for each unit of the last price. It is 1 but on the day of a given return."""
    if DELISTING_RETURN not in panel.quotes:
        return np.broadcast_to(1.0, panel.member[days].shape)
    return (1 + np.nan_to_num(panel.quotes[DELISTING_RETURN][days]).astype(np.float64)).clip(0)
