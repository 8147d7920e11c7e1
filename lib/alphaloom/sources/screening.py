"""Finding what is wrong with bars. A few faults are set aside and counted; many stop the run.

Each check looks only at a bar and those before it, so new data never changes how old data was cleaned.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.runtime.compiled import Flags, Floats
from alphaloom.runtime.errors import InputError
from alphaloom.sources.adjustment import rebased_factor
from alphaloom.sources.columns import PRICES
from alphaloom.sources.diagnosis import survivorship_note
from alphaloom.sources.market import Market
from alphaloom.sources.rows import calendar_positions, day_numbers, example, range_excess, starts_stock, stock_codes
from alphaloom.sources.turnover import VWAP_SLACK

FEW_ROWS, FEW_SHARE = 5, 0.02
QUIET_DAY_SHARE, USUAL_DAYS = 0.1, 21

# A factor's log jump is an error when the raw price shows under a quarter of it, and it is too
# large for the market to have hidden: a factor falls only in a reverse split, and a stock can
# reopen far from where it was suspended.
_MATCHED_SHARE = 0.25
_LARGEST_FALL, _LARGEST_RISE, _LARGEST_RISE_AFTER_SUSPENSION = 0.01, 0.045, 0.12
_PRICE_SLACK = 1e-4
_EXAMPLES = 3


@dataclass(frozen=True)
class Check:
    """Holds where `measure` lies within `low..high` or is NaN. It fails as a whole past `allowed` faults."""

    name: str
    column: str
    problem: str
    remedy: str
    measure: np.ndarray
    low: float
    high: float
    allowed: int

    @cached_property
    def faults(self) -> Flags:
        return (self.measure < np.float64(self.low)) | (self.measure > np.float64(self.high))


class Screening:
    def __init__(self, market: Market) -> None:
        self.market, self.bars = market, market.bars
        self.checks: list[Check] = []
        self._stock, self._day = stock_codes(self.bars), day_numbers(self.bars)
        self._kept = np.ones(len(self.bars), bool)
        self._traded = self.bars["volume"].to_numpy() > 0
        self._few = int(min(max(FEW_ROWS, FEW_SHARE * len(self.bars)), self._traded.sum() / 2))
        with np.errstate(all="ignore"):
            self._check_repeats()
            self._check_values()
            self._check_calendar()
            self._check_factor_jumps()

    def verdict(self, passed: dict[str, bool] | None = None) -> None:
        """Raise if a check failed. `passed` is a suite's judgement of each, when one was run."""
        for check in self.checks:
            count = int(check.faults.sum())
            if not (passed[check.name] if passed else count <= check.allowed):
                raise InputError(
                    f"bad bars: {check.problem} in {count:,} of {len(self.bars):,} rows "
                    f"(column {check.column}; {', '.join(self.examples(check))})"
                )
        if not (self._kept & self._traded).any():
            raise InputError("bad bars: no row has a positive volume, so nothing ever traded (column volume)")

    def examples(self, check: Check) -> list[str]:
        return [example(self.bars, row) for row in np.flatnonzero(check.faults)[:_EXAMPLES]]

    def findings(self) -> list[str]:
        """A sentence for each check that found something, and one if the stocks look like survivors."""
        counts = [(check, int(check.faults.sum())) for check in self.checks]
        return [
            f"In {count:,} row{'s' * (count > 1)} {check.problem}: {check.remedy} ({', '.join(self.examples(check))})."
            for check, count in counts
            if count
        ] + survivorship_note(self.bars.loc[self._kept & self._traded, ["date", "symbol"]])

    def summary(self) -> dict[str, Any]:
        live = self._kept & self._traded
        days = np.flatnonzero(np.bincount(self._day[live] - self._day.min())) + self._day.min()
        return {
            "data": "synthetic" if self.market.synthetic else "user",
            "rows": len(self.bars),
            "stocks": int(starts_stock(self._stock[live]).sum()),
            "days": len(days),
            "first": str(days[0].astype("datetime64[D]")),
            "last": str(days[-1].astype("datetime64[D]")),
            "suspended": int((self._kept & ~self._traded).sum()),
            "set_aside": {check.name: int(check.faults.sum()) for check in self.checks},
            "notes": [*self.market.notes, *self.findings()],
        }

    def cleaned(self) -> Market:
        """Only the sound bars that traded, with false factor jumps undone."""
        live = self._kept & self._traded
        bars = self.bars.assign(factor=self.bars["factor"].to_numpy() * self._factor_repair)
        if "vwap" in bars:
            bars["vwap"] = bars["vwap"].mask(self._bad_vwap)
        bars = bars[live].reset_index(drop=True)
        bars["symbol"] = bars["symbol"].cat.remove_unused_categories()
        bars["factor"] = rebased_factor(bars)
        return replace(self.market, bars=bars, suspensions=self.bars.loc[~live, ["date", "symbol"]])

    def _check(
        self,
        name: str,
        column: str,
        problem: str,
        remedy: str,
        measure: np.ndarray,
        bounds: tuple[float, float],
        allowed: int,
    ) -> Flags:
        self.checks.append(Check(name, column, problem, remedy, measure, *bounds, allowed))
        return self.checks[-1].faults

    def _set_aside(self, name: str, column: str, problem: str, measure: Floats, bounds: tuple[float, float]) -> None:
        measure = np.where(self._kept & self._traded, measure, np.nan).astype(np.float32, copy=False)
        self._kept &= ~self._check(name, column, problem, "bar set aside", measure, bounds, self._few)

    def _check_repeats(self) -> None:
        repeat = ~starts_stock(self._stock) & (np.diff(self._day, prepend=0) == 0)
        rows = np.flatnonzero(repeat)
        conflict, columns = np.zeros(len(repeat), np.int8), []
        for name in self.bars.columns.drop(["date", "symbol"]):
            values = self.bars[name].to_numpy()
            differs = (values[rows] != values[rows - 1]) & ~(np.isnan(values[rows]) & np.isnan(values[rows - 1]))
            conflict[rows[differs]] = 1
            columns += [name] * bool(differs.any())
        problem = "a symbol and date appear twice with different values"
        self._check("conflicting_rows", " and ".join(columns) or "any", problem, "stops the run", conflict, (0, 0), 0)
        self._check(
            "repeated_rows",
            "any",
            "a row appears twice",
            "kept once",
            repeat.view(np.int8),
            (0, 0),
            len(repeat),
        )
        self._kept &= ~repeat

    def _check_values(self) -> None:
        # A missing value counts as 0: a range check alone would pass a column that is all missing.
        positive = (float(np.finfo(np.float32).tiny), 1e30)
        for name in (*PRICES, "factor"):
            column = "adj_factor or adj_close" if name == "factor" else name
            values = np.nan_to_num(self.bars[name].to_numpy())
            self._set_aside(f"bad_{name}", column, f"the {name} is missing or not a positive number", values, positive)
        problem = "the volume is negative or infinite"
        self._kept &= ~self._check(
            "bad_volume",
            "volume",
            problem,
            "bar set aside",
            self.bars["volume"].to_numpy(),
            (0, 1e30),
            self._few,
        )
        for name in ("open", "close"):
            excess = range_excess(self.bars, self.bars[name].to_numpy())
            self._set_aside(
                f"{name}_outside_range", name, f"the {name} lies outside low..high", excess, (0, _PRICE_SLACK)
            )
        if "vwap" in self.bars:
            excess = np.where(self._kept & self._traded, range_excess(self.bars, self.bars["vwap"].to_numpy()), np.nan)
            problem = "the vwap lies outside low..high"
            self._bad_vwap = self._check(
                "vwap_outside_range", "vwap", problem, "vwap set aside", excess, (0, VWAP_SLACK), len(excess)
            )

    def _check_calendar(self) -> None:
        """Judges each date against the month before it; the first month against itself."""
        live, offset = self._kept & self._traded, self._day - self._day.min()
        counts = pd.Series(np.bincount(offset[live], minlength=offset.max() + 1))
        counts = counts[counts > 0]
        usual = counts.rolling(max(1, min(USUAL_DAYS, len(counts)))).median().bfill()
        activity = (counts / usual).reindex(range(offset.max() + 1)).to_numpy(np.float32)
        measure = np.where(live, activity[offset], np.nan)
        problem = "next to nothing else traded on the date"
        bounds = (QUIET_DAY_SHARE + 1e-6, 1e30)
        self._kept &= ~self._check(
            "stray_rows", "date", problem, "date left out of the calendar", measure, bounds, len(live)
        )

    def _check_factor_jumps(self) -> None:
        rows = np.flatnonzero(self._kept & self._traded)
        factor = self.bars["factor"].to_numpy()
        moved = np.abs(factor[rows[1:]] / factor[rows[:-1]] - 1) > _LARGEST_FALL / 2
        moved &= self._stock[rows[1:]] == self._stock[rows[:-1]]
        today, before = rows[1:][moved], rows[:-1][moved]
        jump = np.log(factor[today] / factor[before])
        open_, close = self.bars["open"].to_numpy(), self.bars["close"].to_numpy()
        matched = np.maximum(np.log(close[before] / open_[today]) / jump, np.log(close[before] / close[today]) / jump)
        position = calendar_positions(self._day, rows)
        resumed = position[today] - position[before] > 1
        telling = (jump < -_LARGEST_FALL) | (jump > np.where(resumed, _LARGEST_RISE_AFTER_SUSPENSION, _LARGEST_RISE))

        measure = np.full(len(factor), np.nan, np.float32)
        measure[today[telling]] = matched[telling]
        problem = "the factor jumps with no matching move in the raw price"
        false = self._check(
            "false_factor_jumps",
            "adj_factor or adj_close",
            problem,
            "jump undone",
            measure,
            (_MATCHED_SHARE, 1e30),
            self._few,
        )
        self._factor_repair = np.ones(len(factor))
        for row, size in zip(today[false[today]], jump[false[today]], strict=True):
            self._factor_repair[row : np.searchsorted(self._stock, self._stock[row], side="right")] *= np.exp(-size)
