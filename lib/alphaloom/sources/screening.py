"""Finding what is wrong with bars. A few faults are set aside and counted; many stop the run.

Each check looks only at a bar and those before it, so new data never changes how old data was cleaned.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.errors import InputError
from alphaloom.sources.adjustment import rebased_factor
from alphaloom.sources.checks import Check
from alphaloom.sources.columns import PRICES
from alphaloom.sources.diagnosis import survivorship_note
from alphaloom.sources.factors import MATCHED_SHARE, factor_jumps
from alphaloom.sources.market import Market
from alphaloom.sources.rows import day_numbers, example, range_excess, repeats_a_row, starts_stock, stock_codes
from alphaloom.sources.turnover import VWAP_SLACK

FEW_ROWS, FEW_SHARE = 5, 0.02
QUIET_DAY_SHARE, USUAL_DAYS = 0.1, 21
_PRICE_SLACK = 1e-4
_TINY, _HUGE = float(np.finfo(np.float32).tiny), 1e30
_FACTOR_COLUMNS = "adj_factor or adj_close"
_EXAMPLES = 3


class Screening:
    def __init__(self, market: Market) -> None:
        self.market, self.bars = market, market.bars
        self.checks: dict[str, Check] = {}
        self._stock, self._day = stock_codes(self.bars), day_numbers(self.bars)
        self._live = self.bars["volume"].to_numpy() > 0  # traded, and sound so far
        self._suspended = int(np.count_nonzero(~self._live))
        self._few = int(min(max(FEW_ROWS, FEW_SHARE * len(self.bars)), self._live.sum() / 2))
        with np.errstate(all="ignore"):
            self._check_repeats()
            self._check_values()
            self._check_calendar()
            self._check_factor_jumps()

    def verdict(self, passed: dict[str, bool] | None = None) -> None:
        """Raise if a check failed. `passed` is a suite's judgement of each, when one was run."""
        for name, check in self.checks.items():
            if not (passed[name] if passed else len(check.faults) <= check.allowed):
                raise InputError(
                    f"bad bars: {check.problem} in {len(check.faults):,} of {len(self.bars):,} rows "
                    f"(column {check.column}; {self._examples(check)})"
                )
        if not self._live.any():
            raise InputError("bad bars: no row has a positive volume, so nothing ever traded (column volume)")

    def findings(self) -> list[str]:
        """A sentence for each check that found something, and one if the stocks look like survivors."""
        return [
            f"In {count:,} row{'s' * (count > 1)} {check.problem}: {check.remedy} ({self._examples(check)})."
            for check in self.checks.values()
            if (count := len(check.faults))
        ] + survivorship_note(self._stock[self._live], self._day[self._live])

    def summary(self) -> dict[str, Any]:
        days = np.flatnonzero(np.bincount(self._day[self._live] - self._day.min())) + self._day.min()
        return {
            "data": "synthetic" if self.market.synthetic else "user",
            "rows": len(self.bars),
            "stocks": int(starts_stock(self._stock[self._live]).sum()),
            "days": len(days),
            "first": str(days[0].astype("datetime64[D]")),
            "last": str(days[-1].astype("datetime64[D]")),
            "suspended": self._suspended,
            "set_aside": {name: len(check.faults) for name, check in self.checks.items()},
            "notes": [*self.market.notes, *self.findings()],
        }

    def cleaned(self) -> Market:
        """Only the sound bars that traded, with false factor jumps undone."""
        columns = {name: self.bars[name].to_numpy() for name in self.bars.columns.drop("symbol")}
        if self._false_jumps:
            columns["factor"] = factor = columns["factor"].copy()
            for row, jump in self._false_jumps.items():
                factor[row : np.searchsorted(self._stock, self._stock[row], side="right")] *= np.exp(-jump)
        if "vwap" in columns and len(rows := self.checks["vwap_outside_range"].faults):
            columns["vwap"] = columns["vwap"].copy()
            columns["vwap"][rows] = np.nan

        live = slice(None) if self._live.all() else self._live
        stock, symbols = self._stock[live], self.bars["symbol"].cat.categories
        present = np.isin(np.arange(len(symbols)), stock[starts_stock(stock)])
        symbol = pd.Categorical.from_codes((present.cumsum() - 1).astype(stock.dtype)[stock], symbols[present])
        bars = pd.DataFrame({"symbol": symbol} | {name: values[live] for name, values in columns.items()}, copy=False)
        bars["factor"] = rebased_factor(bars)
        return replace(self.market, bars=bars, suspensions=self.bars.loc[~self._live, ["date", "symbol"]])

    def _examples(self, check: Check) -> str:
        return ", ".join(example(self.bars, row) for row in check.faults[:_EXAMPLES])

    def _set_aside(
        self,
        name: str,
        column: str,
        problem: str,
        measure: Callable[[], Floats],
        bounds: tuple[float, float],
        **more: Any,
    ) -> None:
        options = {"among": self._live.copy(), "allowed": self._few, "remedy": "bar set aside"} | more
        self.checks[name] = Check(column, problem, measure, *bounds, **options)
        self._live[self.checks[name].faults] = False

    def _check_repeats(self) -> None:
        repeat = repeats_a_row(self._stock, self._day)
        rows, conflict, columns = np.flatnonzero(repeat), np.zeros(len(repeat), bool), list[str]()
        for name in self.bars.columns.drop(["date", "symbol"]):
            values = self.bars[name].to_numpy()
            differs = (values[rows] != values[rows - 1]) & ~(np.isnan(values[rows]) & np.isnan(values[rows - 1]))
            conflict[rows[differs]] = True
            columns += [name] * bool(differs.any())
        problem, column = "a symbol and date appear twice with different values", " and ".join(columns) or "any"
        self._set_aside("conflicting_rows", column, problem, lambda: conflict, (0, 0), among=True, allowed=0)
        options = {"among": True, "allowed": len(repeat), "remedy": "kept once"}
        self._set_aside("repeated_rows", "any", "a row appears twice", lambda: repeat, (0, 0), **options)

    def _check_values(self) -> None:
        bars = self.bars
        for name in (*PRICES, "factor"):
            column, problem = (
                _FACTOR_COLUMNS if name == "factor" else name,
                f"the {name} is missing or not a positive number",
            )
            self._set_aside(f"bad_{name}", column, problem, bars[name].to_numpy, (_TINY, _HUGE), required=True)
        problem = "the volume is negative or infinite"
        self._set_aside("bad_volume", "volume", problem, bars["volume"].to_numpy, (0, _HUGE), among=True)
        for name in ("open", "close"):
            excess = partial(range_excess, bars, bars[name].to_numpy())
            self._set_aside(
                f"{name}_outside_range", name, f"the {name} lies outside low..high", excess, (0, _PRICE_SLACK)
            )
        if "vwap" in bars:
            problem, excess = "the vwap lies outside low..high", partial(range_excess, bars, bars["vwap"].to_numpy())
            check = Check("vwap", problem, excess, 0, VWAP_SLACK, self._live.copy(), len(bars), "vwap set aside")
            self.checks["vwap_outside_range"] = check

    def _check_calendar(self) -> None:
        """Judges each date against the month before it; the first month against itself."""
        offset = self._day - self._day.min()
        counts = pd.Series(np.bincount(offset[self._live], minlength=offset.max() + 1))
        counts = counts[counts > 0]
        usual = counts.rolling(max(1, min(USUAL_DAYS, len(counts)))).median().bfill()
        activity = (counts / usual).reindex(range(offset.max() + 1)).to_numpy(np.float32)
        problem, bounds = "next to nothing else traded on the date", (QUIET_DAY_SHARE + 1e-6, _HUGE)
        options = {"allowed": len(offset), "remedy": "date left out of the calendar"}
        self._set_aside("stray_rows", "date", problem, lambda: activity[offset], bounds, **options)

    def _check_factor_jumps(self) -> None:
        rows, jumps, matched = factor_jumps(self.bars, self._live)

        def measure() -> Floats:
            shares = np.full(len(self.bars), np.nan, np.float32)
            shares[rows] = matched
            return shares

        problem = "the factor jumps with no matching move in the raw price"
        check = Check(_FACTOR_COLUMNS, problem, measure, MATCHED_SHARE, _HUGE, True, self._few, "jump undone")
        self.checks["false_factor_jumps"] = check
        self._false_jumps = dict(zip(check.faults, jumps[np.isin(rows, check.faults)], strict=True))
