"""Judging any signal. Nothing here knows which method made it."""

from alphaloom.evaluation.ic import daily_ic, daily_rank_ic, mean_of_known
from alphaloom.evaluation.signal import Signal

__all__ = ["Signal", "daily_ic", "daily_rank_ic", "mean_of_known"]
