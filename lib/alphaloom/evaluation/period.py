"""The days that a user asks to have judged."""

from datetime import date

import numpy as np

from alphaloom.errors import InputError
from alphaloom.market import Panel


def days_of(panel: Panel, start: date | None, end: date | None) -> slice:
    """The trading days from `start` to `end`, both included, less any before or after the universe's."""
    if start and end and start > end:
        raise InputError(f"the dates end on {end}, before they start on {start}")
    active = panel.dates[np.flatnonzero(panel.universe.any(axis=1))]
    first, last = active[0].item(), active[-1].item()
    days = panel.days_between(max(start or first, first), min(end or last, last))
    if days.start >= days.stop:
        asked = " ".join(f"{word} {day}" for word, day in (("from", start), ("up to", end)) if day)
        raise InputError(f"there is no trading day {asked}: the data runs from {first} to {last}")
    return days
