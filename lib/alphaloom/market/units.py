"""The units of extra fields, and the share splits that some of them follow."""

import numpy as np

from alphaloom.types import Floats

# After a 2-for-1 split, a figure in each unit is multiplied by 2 ** -power.
UNIT_POWERS = {"price": 1, "shares": -1, "money": 0, "ratio": 0}
SPLITS = "share.splits"  # the quote that says how many shares each of those on a stock's first bar has become

_LEAST_SPLIT = 1.095  # 11 for 10, less rounding. Dividends are seldom as large, and splits seldom smaller.
_ROUNDING = 1.003  # of a factor that was made from prices in cents
_EXACT = 2e-4


def as_quoted(name: str) -> str:
    """The name of a field's values as they stood on each day, before any adjustment."""
    return f"quoted.{name}"


def split_ratios(steps: Floats) -> Floats:
    """New shares for each old one, from the steps of a factor that holds cash dividends too.

    A step of 1.313 is 13 for 10 and a dividend of 1%: the tenth at or below it, unless it is itself a round ratio.
    """
    round_ratio = np.round(steps * 12) / 12  # which covers 5 for 4 and 4 for 3
    is_round = np.abs(round_ratio / steps - 1) < _EXACT
    forward = np.where(is_round, round_ratio, np.floor(steps * _ROUNDING * 10) / 10)
    merged = np.round(1 / steps)
    reverse = np.where(np.abs(merged * steps - 1) < _ROUNDING - 1, 1 / merged.clip(1), steps)
    return np.select([steps >= _LEAST_SPLIT, steps <= 1 / _LEAST_SPLIT], [forward.clip(1.1), reverse], 1.0)
