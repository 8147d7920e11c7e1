"""Rows that are impossible on their face. A few are set aside; many, across many stocks, stop the run."""

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.sources.cleaning.findings import KINDS, SET_ASIDE, Findings
from alphaloom.sources.columns import PRICES
from alphaloom.sources.rows import (
    count_stocks,
    day_numbers,
    few_stocks,
    range_excess,
    repeats_a_row,
    rows_by_day,
    stock_codes,
)
from alphaloom.types import Flags, Floats, Integers

PRICE_SLACK = 1e-4
_FEW_ROWS, _FEW_SHARE = 5, 0.02
_ROWS_PER_CONFLICT = 100_000  # more conflicts than that are two series or two downloads in one table
_QUIET_DAY_SHARE, _USUAL_DAYS = 0.1, 21
_TINY, _HUGE = np.finfo(np.float32).tiny, np.float32(1e30)


def screen(table: pd.DataFrame, findings: Findings) -> Flags:
    """Which rows traded and are sound."""
    screening = _Screening(table, findings)
    screening.check_repeats()
    screening.check_values()
    if not screening.usable.any():
        raise InputError("bad bars: no sound row has a positive volume, so nothing ever traded (column volume)")
    screening.check_calendar()
    return screening.usable


class _Screening:
    """The checks in turn. Each sees only the rows that are still `usable`."""

    def __init__(self, table: pd.DataFrame, findings: Findings) -> None:
        self.table = table
        self.findings = findings
        self.usable: Flags = table["volume"].to_numpy() > 0
        self._allowed = min(max(_FEW_ROWS, _FEW_SHARE * len(table)), self.usable.sum() / 2)
        self._unwanted = findings.asked(SET_ASIDE, table)
        self._set_aside("corrected_bars", self._unwanted)

    def check_repeats(self) -> None:
        table = self.table
        rows = np.flatnonzero(repeats_a_row(table))
        rows = np.setdiff1d(rows, self._unwanted)
        differing = {}
        for name in table.columns.drop(["date", "symbol"]):
            second, first = table[name].to_numpy()[rows], table[name].to_numpy()[rows - 1]
            differing[name] = (second != first) & ~(np.isnan(second) & np.isnan(first))
        conflicting = np.logical_or.reduce(list(differing.values()))
        self._set_aside("repeated_rows", rows[~conflicting])
        self._set_aside("conflicting_rows", rows[conflicting])
        for row in rows[conflicting][: len(table) // _ROWS_PER_CONFLICT]:
            while row in rows:  # back to the first row of that symbol and date
                row -= 1
            self.usable[row] = False
        if conflicting.sum() > len(table) // _ROWS_PER_CONFLICT:
            columns = " and ".join(name for name, differs in differing.items() if differs.any())
            raise InputError(
                f"{self._fault('conflicting_rows', columns)}. If a column tells two series apart, choose one with "
                "data.rows, as in {SERIES: EQ}; or set those bars aside with data.corrections"
            )

    def check_values(self) -> None:
        table = self.table
        for name in PRICES:
            self._check(f"bad_{name}", name, ~_is_positive(table[name].to_numpy()) & self.usable)
        for name in table.columns.intersection(["adj_factor", "adj_close"]):
            values = table[name].to_numpy()
            # A column of events may hold 0 on all other days.
            if np.count_nonzero(values == 0) < np.count_nonzero(values > 0) or (values < 0).any():
                self._check("bad_factor", name, ~_is_positive(values) & ~np.isnan(values) & self.usable)
        volume = table["volume"].to_numpy()
        self._check("bad_volume", "volume", (volume < 0) | (volume > _HUGE))
        for name in ("open", "close"):
            outside = range_excess(table, table[name].to_numpy()) > np.float32(PRICE_SLACK)
            self._check(f"{name}_outside_range", name, outside & self.usable)

    def check_calendar(self) -> None:
        """Judge each date against the month before it, and the first month against itself.

        The newest date always stays: it may be half delivered, and the day before must not pass for it.
        """
        day = day_numbers(self.table)
        counts = rows_by_day(day, self.usable)
        usual = counts.rolling(min(_USUAL_DAYS, len(counts))).median().bfill()
        quiet = counts.index[counts <= _QUIET_DAY_SHARE * usual].difference(counts.index[-1:])
        if len(quiet):
            self._set_aside("stray_rows", np.flatnonzero(np.isin(day, quiet) & self.usable))

    def _check(self, kind: str, column: str, faulty: Flags) -> None:
        """A few stocks may be bad throughout. The rest may have a few bad rows among them."""
        rows = np.flatnonzero(faulty)
        self._set_aside(kind, rows)
        if len(rows) > self._allowed:
            worst_first = np.sort(np.bincount(stock_codes(self.table)[rows]))[::-1]
            if worst_first[few_stocks(count_stocks(self.table)) :].sum() > self._allowed:
                raise InputError(self._fault(kind, column))

    def _set_aside(self, kind: str, rows: Integers) -> None:
        self.usable[rows[self.findings.record(kind, self.table, rows)]] = False

    def _fault(self, kind: str, column: str) -> str:
        count = len(self.findings.acted_on(kind))
        return (
            f"bad bars: {KINDS[kind].problem} in {count:,} of {len(self.table):,} rows "
            f"(column {column}; {self.findings.examples(kind)})"
        )


def _is_positive(values: Floats) -> Flags:
    return (values >= _TINY) & (values <= _HUGE)
