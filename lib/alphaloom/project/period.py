"""Where a command that judges ideas stops, so that a project's test window stays unseen."""

import logging
from datetime import date, datetime

from alphaloom.market import Panel
from alphaloom.market.splits import resolve_split
from alphaloom.params import LabelParams
from alphaloom.project.bars import BarsInUse
from alphaloom.project.kept_split import kept_split

logger = logging.getLogger(__name__)


def chosen_dates(
    bars: BarsInUse, panel: Panel, start: datetime | None, end: datetime | None
) -> tuple[date | None, date | None]:
    """The dates that were given. With a split, the end is validation's unless a date asks for later days."""
    split = bars.params.split
    first = start.date() if start else None
    if end:
        return first, end.date()
    if not (bars.in_project or split.train or split.valid or split.test or split.as_of):
        return first, None
    if bars.in_project:
        split = kept_split(split, panel.dates[0].item(), panel.dates[-1].item())
    shortest = LabelParams(horizon=1, lag=0)  # the windows' dates don't depend on the label
    _, last = split.valid or resolve_split(split, panel, shortest).windows["valid"]
    if last >= panel.dates[-1].item() or (first and first > last):
        return first, None
    logger.info(f"Stopping at the end of validation, {last}. To see the test window too, add --end {panel.dates[-1]}.")
    return first, last
