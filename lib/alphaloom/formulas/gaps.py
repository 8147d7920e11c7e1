"""The gap rule: windows and lags count a stock's own bars, and skip the days on which it didn't trade.

No operator knows of gaps. The engine closes them up in each stock's column before any operator
runs, and opens them again for an operator across stocks and for the result:

    calendar   a b . c | d . . e f
    closed up    a b c | d e f          (| is the slab's first day, which both layouts share)

Days before a stock's first bar are not gaps. They stay missing, so a new listing waits for a full window.
"""

import numpy as np

from alphaloom.compute.compiled import kernel
from alphaloom.types import Flags, Floats, Integers

# A value is missing if its bars span more untraded days than this. It bounds how far back a value can reach.
MAX_SKIPPED = 120


@kernel
def count_gap_days(traded: Flags) -> Integers:
    """For each stock, the days after its first bar on which it has none."""
    days, stocks = traded.shape
    is_listed = np.zeros(stocks, np.bool_)
    count = np.zeros(stocks, np.int32)
    for t in range(days):
        for s in range(stocks):
            is_listed[s] |= traded[t, s]
            count[s] += is_listed[s] & ~traded[t, s]
    return count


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
        self._untraded = (np.flatnonzero(~traded[-days:]) - traded[-days:].size).astype(np.int32)
        self._on_calendar, self._closed_up, self._cut_off, self._bars_in_reach = _plan_moves(traded, days)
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
def _plan_moves(traded: Flags, days: int) -> tuple[Integers, Integers, Integers, Integers]:
    """Each moving bar's cell in both layouts; then the cells behind which lie too many gaps, and their reach."""
    rows, stocks = traded.shape
    gapped = np.flatnonzero(count_gap_days(traded))
    before_slab = count_gap_days(traded[: rows - days])[gapped]
    on_calendar, closed_up, cut_off, bars_in_reach = np.empty((4, rows * len(gapped)), np.int32)
    is_listed = np.zeros(len(gapped), np.bool_)
    skipped = np.zeros(len(gapped), np.int32)
    gap_rows = np.empty((len(gapped), rows), np.int32)
    moves = cuts = 0
    for t in range(rows):
        for g in range(len(gapped)):
            has_bar = traded[t, gapped[g]]
            is_listed[g] |= has_bar
            if is_listed[g] and not has_bar:
                gap_rows[g, skipped[g]] = t
                skipped[g] += 1
                continue
            cell = (t - rows) * stocks + gapped[g]
            if skipped[g] != before_slab[g]:
                on_calendar[moves] = cell
                closed_up[moves] = cell - (skipped[g] - before_slab[g]) * stocks
                moves += 1
            if skipped[g] > MAX_SKIPPED:
                one_too_many = gap_rows[g, skipped[g] - MAX_SKIPPED - 1]
                cut_off[cuts] = cell
                bars_in_reach[cuts] = t - one_too_many - 1 - MAX_SKIPPED
                cuts += 1
    return on_calendar[:moves].copy(), closed_up[:moves].copy(), cut_off[:cuts].copy(), bars_in_reach[:cuts].copy()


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
