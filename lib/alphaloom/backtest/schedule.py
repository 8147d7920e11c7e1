"""When to trade, and on which day's scores."""

import numpy as np

from alphaloom.market.panel import Dates
from alphaloom.market.period_starts import starts_period
from alphaloom.types import Flags, Integers


def rebalance_days(dates: Dates, every: int | str, phase: int = 0) -> Integers:
    """Day 0 has the first scores, so trading starts on day 1."""
    if isinstance(every, int):
        return np.arange(1 + phase, len(dates), every)
    starts = np.flatnonzero(starts_period(dates, every)) + 1
    return np.union1d([1], starts) if len(dates) > 1 else starts


def score_days(rebalances: Integers, has_scores: Flags) -> dict[int, int]:
    """For each rebalance, the latest earlier day with scores. One with no new scores is skipped."""
    latest = np.maximum.accumulate(np.where(has_scores, np.arange(len(has_scores)), -1))[rebalances - 1]
    is_new = np.diff(latest, prepend=-1) > 0
    return dict(zip(rebalances[is_new].tolist(), latest[is_new].tolist(), strict=True))
