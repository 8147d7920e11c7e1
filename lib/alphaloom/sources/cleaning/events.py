"""The splits and dividends that each kind of column speaks of, as steps of the factor."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from alphaloom.compute.compiled import kernel
from alphaloom.sources.rows import calendar_positions, day_numbers, rows_by_day, starts_stock, stock_codes
from alphaloom.types import Flags, Floats, Integers

_HALF_A_CENT, _ROUNDING = np.float32(0.0051), np.float32(0.003)
_BEYOND_ANY_DAY = 0.25


class Events(NamedTuple):
    """Rows of a table, in order, and a size for each."""

    rows: Integers
    sizes: Floats

    def where(self, chosen: Flags) -> "Events":
        return Events(self.rows[chosen], self.sizes[chosen])

    def reversed(self) -> "Events":
        return Events(self.rows, -self.sizes)

    def on_traded_bars(self, stock: Integers, usable: Flags) -> "Events":
        """As rows of the usable bars alone. An event on a suspended day counts on the stock's next bar."""
        if usable.all():
            return self.where(~starts_stock(stock)[self.rows])
        skipped = np.flatnonzero(~usable)
        place = self.rows - np.searchsorted(skipped, self.rows)
        traded_stock = stock[usable]
        between = (place > 0) & (place < len(traded_stock))
        between &= traded_stock[place.clip(max=len(traded_stock) - 1)] == traded_stock[place - 1]
        rows = place[between]
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        return Events(rows[starts], np.add.reduceat(self.sizes[between], starts))


NO_EVENTS = Events(np.empty(0, np.int64), np.empty(0))


def steps_of_running(levels: Floats, stock: Integers, usable: Flags) -> Events:
    """Of a factor that holds its level between events. One that is missing stays as it was."""
    rows, earlier = _changes(levels, starts_stock(stock), usable)
    return Events(rows, np.log(levels[rows].astype(np.float64) / levels[earlier]))


@kernel
def _changes(levels: Floats, first: Flags, usable: Flags) -> tuple[Integers, Integers]:
    """The rows whose level differs from their stock's last known one, and the rows of those."""
    rows, earlier = np.empty(len(levels), np.int64), np.empty(len(levels), np.int64)
    found, last = 0, -1
    for row in range(len(levels)):
        if first[row]:
            last = -1
        if usable[row] and levels[row] > 0:
            if last >= 0 and levels[row] != levels[last]:
                rows[found], earlier[found] = row, last
                found += 1
            last = row
    return rows[:found], earlier[:found]


def steps_of_ratios(ratios: Floats) -> Events:
    """Of a column that holds a ratio on the day of an event, and 1, 0 or nothing on the others."""
    rows = np.flatnonzero((ratios > 0) & (ratios != 1) & np.isfinite(ratios))
    return Events(rows, np.log(ratios[rows], dtype=np.float64))


def holds_its_level(ratios: Floats, stock: Integers) -> bool:
    """Whether a value other than 1 is usually repeated on the next row, as a running factor's is."""
    other = (ratios > 0) & (ratios != 1)
    repeats = other[1:] & other[:-1] & (stock[1:] == stock[:-1])
    return bool(other.any() and 2 * np.count_nonzero(repeats) >= np.count_nonzero(other))


def steps_of_previous_close(table: pd.DataFrame, quoted: Floats) -> Events:
    """On an ex-date the exchange quotes a previous close below the real one, and their ratio is the adjustment.

    The two also differ after a missing row, so there only a change that no day's move could make is believed.
    """
    stock, day = stock_codes(table), day_numbers(table)
    day = calendar_positions(day, rows_by_day(day).index.to_numpy())
    previous = np.roll(table["close"].to_numpy(), 1)
    differs = np.abs(previous - quoted) > np.minimum(_HALF_A_CENT, _ROUNDING * quoted)
    rows = np.flatnonzero(~starts_stock(stock) & differs & (quoted > 0))
    steps = np.log(previous[rows] / quoted[rows], dtype=np.float64)
    elapsed = day[rows] - day[rows - 1]
    # Where most stocks differ at once, the whole market's previous day is missing.
    listed = np.bincount(day)
    crowded = np.bincount(day[rows], minlength=len(listed)) > np.maximum(2, listed / 2)
    ordinary = (elapsed == 1) & ~crowded[day[rows]] & (steps > 0)
    unmistakable = (elapsed > 0) & (np.abs(steps) > _BEYOND_ANY_DAY)
    return Events(rows, steps).where((ordinary | unmistakable) & np.isfinite(steps))
