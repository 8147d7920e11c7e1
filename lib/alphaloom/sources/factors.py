"""Telling a split or a dividend from an error in a vendor's factor."""

import numpy as np
import pandas as pd

from alphaloom.runtime.compiled import Flags, Floats, Integers
from alphaloom.sources.rows import calendar_positions, day_numbers, stock_codes

# A factor's log jump is an error when the raw price shows under a quarter of it, and it is too
# large for the market to have hidden: a factor falls only in a reverse split, and a stock can
# reopen far from where it was suspended.
MATCHED_SHARE = 0.25
_LARGEST_FALL, _LARGEST_RISE, _LARGEST_RISE_AFTER_SUSPENSION = 0.01, 0.045, 0.12


def factor_jumps(bars: pd.DataFrame, traded: Flags) -> tuple[Integers, Floats, Floats]:
    """The rows of the jumps that the price should show, their log sizes, and the share of each that it does show."""
    rows, factor, stock = np.flatnonzero(traded), bars["factor"].to_numpy(), stock_codes(bars)
    levels = factor[traded]
    changes = np.flatnonzero(levels[1:] != levels[:-1])
    today, before = rows[changes + 1], rows[changes]
    jump = np.log(factor[today] / factor[before])
    position = calendar_positions(day_numbers(bars), traded)
    resumed = position[today] - position[before] > 1
    telling = (jump < -_LARGEST_FALL) | (jump > np.where(resumed, _LARGEST_RISE_AFTER_SUSPENSION, _LARGEST_RISE))
    telling &= stock[today] == stock[before]
    today, before, jump = today[telling], before[telling], jump[telling]
    open_, close = bars["open"].to_numpy(), bars["close"].to_numpy()
    return (
        today,
        jump,
        np.maximum(np.log(close[before] / open_[today]) / jump, np.log(close[before] / close[today]) / jump),
    )
