"""Which trading days open a week, a month or a quarter."""

from alphaloom.market.panel import Dates
from alphaloom.types import Flags

_UNITS = {"daily": "D", "weekly": "W", "monthly": "M", "quarterly": "3M"}


def starts_period(dates: Dates, every: str) -> Flags:
    """Whether each date but the first lies in another day, week, month or quarter than the one before it."""
    if every == "weekly":
        dates = dates + 3  # NumPy's weeks start on Thursdays
    period = dates.astype(f"datetime64[{_UNITS[every]}]")
    return period[1:] != period[:-1]
