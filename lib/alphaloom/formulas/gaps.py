"""The gap rule: windows and lags count a stock's own bars, and skip the days on which it didn't trade.

No operator knows of gaps. The engine closes them up in each stock's column before any operator
runs, and opens them again for an operator across stocks and for the result:

    calendar   a b . c | d . . e f
    closed up    a b c | d e f          (| is the slab's first day, which both layouts share)

Days before a stock's first bar are not gaps. They stay missing, so a new listing waits for a full window.
"""

import numpy as np

from alphaloom.runtime.compiled import Flags, Floats, Integers, kernel

# A value is missing if its bars span more untraded days than this. It bounds how far back a value can reach.
MAX_SKIPPED = 120


def gap_days(traded: Flags) -> Flags:
    """The days after a stock's first bar on which it has none."""
    return np.logical_or.accumulate(traded, axis=0) & ~traded


def has_history(traded: Flags, days: slice, lookback: int) -> Flags:
    """For each of the `days`, the stocks that traded and have `lookback` earlier bars within reach."""
    start, stop, _ = days.indices(len(traded))
    first = max(0, start - lookback - MAX_SKIPPED)
    bars = np.cumsum(traded[first:stop], axis=0, dtype=np.int32)
    reach = lookback + MAX_SKIPPED + 1
    bars[reach:] -= bars[:-reach].copy()
    return traded[start:stop] & (bars[start - first :] > lookback)


class Gaps:
    """The gaps in a block of days x stocks, and the moves that close and open them.

    The block's last `days` rows are the slab's. The methods take any number of the block's last
    rows, so cells are numbered back from its end, as negative indices are.
    """

    def __init__(self, traded: Flags, days: int) -> None:
        rows, stocks = traded.shape
        is_gap = gap_days(traded)
        gapped = np.flatnonzero(is_gap.any(axis=0))
        is_gap = is_gap[:, gapped]
        skipped = np.cumsum(is_gap, axis=0, dtype=np.int32)

        def cell_numbers(row: Integers, column: Integers) -> Integers:
            return ((row - rows) * stocks + gapped[column]).astype(np.int32)

        self._untraded = (np.flatnonzero(~traded[-days:]) - days * stocks).astype(np.int32)

        shift = skipped - is_gap[:-days].sum(axis=0, dtype=np.int32)
        row, column = np.nonzero((shift != 0) & ~is_gap)
        self._on_calendar = cell_numbers(row, column)
        self._closed_up = cell_numbers(row - shift[row, column], column)

        # Walking back from a bar, its reach ends at the first gap day that is one too many.
        row, column = np.nonzero((skipped > MAX_SKIPPED) & ~is_gap)
        gap_rows = np.nonzero(is_gap.T)[1]  # stock by stock
        first_gap = np.cumsum(skipped[-1]) - skipped[-1]
        one_too_many = gap_rows[first_gap[column] + skipped[row, column] - MAX_SKIPPED - 1]
        self._cut_off = cell_numbers(row, column)
        self._bars_in_reach = row - one_too_many - 1 - MAX_SKIPPED

        self.are_any = bool(len(self._untraded) or len(self._on_calendar) or len(self._cut_off))

    def close(self, values: Floats, out: Floats) -> None:
        """Copy calendar rows to closed-up ones. Rows that no bar moves to hold leftovers, which no value uses."""
        np.copyto(out, values)
        _move(values, self._on_calendar, self._closed_up, self._on_calendar, out)

    def open(self, values: Floats, lookback: int, out: Floats) -> None:
        """Copy closed-up rows to calendar ones, for a formula that needs `lookback` earlier bars.

        `out` may be `values` if they are just the slab's days. Before those days, untraded cells hold leftovers.
        """
        if out is not values:
            np.copyto(out, values)
        _move(values, self._closed_up, self._on_calendar, self._on_calendar, out)
        _blank(self._untraded, self._cut_off, self._bars_in_reach, lookback, out)


@kernel
def _move(values: Floats, sources: Integers, targets: Integers, on_calendar: Integers, out: Floats) -> None:
    """Makes the moves whose calendar cell lies within `out`."""
    size = out.size
    before, after = values.reshape(size), out.reshape(size)
    # Opening moves the slab's bars to later rows, so taking the latest first overwrites none that has yet to move.
    for move in range(len(sources) - 1, np.searchsorted(on_calendar, -size) - 1, -1):
        after[np.uint64(size + targets[np.uint64(move)])] = before[np.uint64(size + sources[np.uint64(move)])]


@kernel
def _blank(untraded: Integers, cut_off: Integers, bars_in_reach: Integers, lookback: int, out: Floats) -> None:
    size = out.size
    cells = out.reshape(size)
    for cell in untraded:
        cells[np.uint64(size + cell)] = np.nan
    for number in range(np.searchsorted(cut_off, -size), len(cut_off)):
        if bars_in_reach[np.uint64(number)] < lookback:
            cells[cut_off[number]] = np.nan
