"""From whichever adjusting columns a file has to one series of steps.

The columns are taken in turn, from the one that leaves the least doubt. Each adds only the events that those before it
lack, and only if the prices still show them.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.cleaning.events import (
    NO_EVENTS,
    Events,
    holds_its_level,
    steps_of_previous_close,
    steps_of_ratios,
    steps_of_running,
)
from alphaloom.sources.cleaning.evidence import Evidence
from alphaloom.sources.cleaning.findings import Findings
from alphaloom.sources.cleaning.series import add_steps, first_bars, neighbours, start_steps, traded_prices
from alphaloom.sources.columns import PRICES
from alphaloom.sources.rows import rows_of, starts_stock, stock_codes
from alphaloom.types import Flags, Floats

SPLIT_STEP = 0.2  # a step this large is a split or a bonus issue, and no dividend
_LEAST_STEP = 1e-3
_SLIGHT, _FAIR, _STRONG = 1.0, 2.5, 3.9  # log odds; one plain split outweighs any
_LARGEST_YIELD = 0.9
_MOST_EX_DATES = 0.3  # of the rows; a weekly payer has a fifth
_COLUMNS = ("adj_close", "adj_factor", "pre_close", "split", "dividend", "raw_close")


@dataclass
class Adjustment:
    """What the adjusting columns turned out to mean."""

    applied: list[str] = field(default_factory=list)  # columns whose events the prices showed
    already_in_prices: list[str] = field(default_factory=list)
    raw_prices: bool | None = None  # None: only the amount traded can tell
    adj_close: Floats | None = None  # of each bar, if it adjusts the prices
    notes: list[str] = field(default_factory=list)

    @property
    def has_events(self) -> bool:
        return bool(self.applied or self.already_in_prices)

    @property
    def shows_raw_prices(self) -> bool:
        return bool(self.applied) and not self.already_in_prices

    def prices_are_raw(self, amount_fits: bool | None) -> bool:
        """Whether they are the prices that were traded, which lots and price limits need."""
        if self.raw_prices is None:
            return bool(amount_fits)
        return self.raw_prices and (self.shows_raw_prices or amount_fits is not False)


def adjust(
    table: pd.DataFrame, usable: Flags, options: DataParams, findings: Findings
) -> tuple[pd.DataFrame, Adjustment]:
    """The usable rows with their `step` and `announced`, in place of the adjusting columns. It uses up `table`."""
    adjuster = _Adjuster(table, usable, options, findings)
    adjuster.use_raw_close()
    adjuster.use_adj_close()
    adjuster.use_ratios("adj_factor")
    adjuster.use_previous_close()
    adjuster.use_ratios("split")
    adjuster.use_dividends()
    return adjuster.bars, adjuster.finish()


class _Adjuster:
    """Builds the steps, a column at a time. `given` columns have a value for every row, usable or not."""

    def __init__(self, table: pd.DataFrame, usable: Flags, options: DataParams, findings: Findings) -> None:
        self.options = options
        self.findings = findings
        self.result = Adjustment()
        self.usable = usable
        self.stock = stock_codes(table)
        self.given = {name: table.pop(name).to_numpy() for name in _COLUMNS if name in table}
        self.given = {name: values for name, values in self.given.items() if not np.isnan(values).all()}
        self._require_columns()
        self.quoted = NO_EVENTS
        if "pre_close" in self.given and "raw_close" not in self.given:
            self.quoted = self._traded(steps_of_previous_close(table, self.given["pre_close"]))
        self.bars = rows_of(table, usable)
        start_steps(self.bars)

    def use_raw_close(self) -> None:
        """Beside prices that are adjusted for splits, it gives back those that were traded."""
        if "raw_close" not in self.given:
            return
        bars, close = self.bars, self.bars["close"].to_numpy()
        scale = self._spread(self.given["raw_close"][self.usable] / close)
        scale = pd.Series(scale[self.usable]).where(lambda ratio: ratio > 0).groupby(stock_codes(bars)).ffill()
        scale = scale.fillna(1).to_numpy()
        if "adj_close" not in self.given:
            self.given["adj_close"] = self._spread(close)
        for name in bars.columns.intersection([*PRICES, "vwap"]):
            bars[name] = traded_prices(bars[name].to_numpy(), scale)
        bars["volume"] /= scale.astype(np.float32)
        self.result.raw_prices = True

    def use_adj_close(self) -> None:
        """It is the adjusted series itself, so its meaning is never in doubt."""
        if "adj_close" not in self.given:
            return
        adjusted = self.given["adj_close"]
        levels = adjusted / self._spread(self.bars["close"].to_numpy())
        self._record_missing(levels)
        self._apply("adj_close", self._traded(steps_of_running(levels, self.stock, self.usable)))
        if "adj_close" in self.result.applied:
            self.result.adj_close = adjusted[self.usable]

    def use_ratios(self, column: str) -> None:
        """A factor may be running or for each event, and a multiplier or a divisor."""
        if column not in self.given:
            return
        readings = self._readings(column)
        if not any(len(events.rows) for events in readings.values()):
            return
        evidence = Evidence(self.bars, self.quoted)
        reading = evidence.likeliest({name: self._new(events) for name, events in readings.items()})
        is_raw = self._weigh(column, readings[reading], evidence)
        if is_raw and column == "adj_factor" and reading != "multiplier" and column in self.result.applied:
            self.result.notes.append(f"The steps of the prices show that data.factor is {reading}.")

    def use_previous_close(self) -> None:
        """Beside adjusted prices it equals the last close, so whatever step it has is one that they show."""
        self._apply("pre_close", self._new(self.quoted))

    def use_dividends(self) -> None:
        """A dividend is a share of the last close, after any split on the same day."""
        if "dividend" not in self.given:
            return
        amounts = self.given["dividend"]
        rows = np.flatnonzero((amounts != 0) & ~np.isnan(amounts))
        if len(rows) > max(1, _MOST_EX_DATES * len(amounts)):
            self.result.notes.append("The dividend column is filled too often to mark ex-dates, so it isn't used.")
            return
        paid = self._traded(Events(rows, amounts[rows].astype(np.float64)))
        steps = self.bars["step"].to_numpy()[paid.rows]
        splits = np.where(np.abs(steps) > SPLIT_STEP / 2, steps, 0) if "split" in self.result.applied else 0
        yields = paid.sizes * np.exp(splits) / self.bars["close"].to_numpy()[paid.rows - 1]
        sound = (yields > 0) & (yields < _LARGEST_YIELD)
        self.findings.record("bad_dividend", self.bars, paid.rows[~sound])
        events = Events(paid.rows, -np.log1p(-yields)).where(sound)
        if len(events.rows):
            evidence = Evidence(self.bars, self.quoted)
            self._weigh("dividend", events, evidence)

    def finish(self) -> Adjustment:
        result, prices = self.result, self.options.prices
        if result.raw_prices:
            return result
        if prices != "auto" or result.already_in_prices:
            result.raw_prices = prices == "raw"
        elif "adj_factor" in self.given or {"pre_close", "split", "dividend"} & {*result.applied}:
            result.raw_prices = result.applied != ["adj_close", "dividend"]
        elif "adj_close" in self.given:
            # Yahoo's close is adjusted for splits, and only a split in the factor shows that another vendor's isn't.
            result.raw_prices = bool((np.abs(self.bars["step"].to_numpy()) > SPLIT_STEP).any()) or None
        elif "pre_close" not in self.given:
            result.raw_prices = False
        return result

    def _readings(self, column: str) -> dict[str, Events]:
        """The column's steps under each meaning that its shape allows, or under the one that the user gave."""
        values = self.given[column]
        told = self.options.factor if column == "adj_factor" or "adj_factor" not in self.given else "auto"
        is_running = holds_its_level(values, self.stock) if told == "auto" else not told.startswith("event")
        readings: dict[str, Events] = {}
        if not is_running:
            single = self._traded(steps_of_ratios(values))
            readings |= {"event_multiplier": single.reversed(), "event_divisor": single}
        # A running factor may be given only on the days when it changes, suspended or not.
        if column == "adj_factor" and np.isnan(values).mean() > 0.5 and not holds_its_level(values, self.stock):
            levels = np.where(np.isnan(values) & starts_stock(self.stock), 1, values)
            running = self._traded(steps_of_running(levels, self.stock, np.ones(len(levels), bool)))
            readings |= {"multiplier": running, "divisor": running.reversed()}
        elif is_running:
            self._record_missing(values)
            running = self._traded(steps_of_running(values, self.stock, self.usable))
            readings |= {"multiplier": running, "divisor": running.reversed()}
        return readings if told == "auto" else {told: readings[told]}

    def _weigh(self, column: str, events: Events, evidence: Evidence) -> bool:
        """Apply the events that no earlier column had, if the prices show them. Returns whether they do."""
        new = self._new(events)
        if column == "dividend" and "split" in self.result.applied and "adj_close" not in self.result.applied:
            new = self._new(events, same_day_splits=True)
        if 2 * len(new.rows) < len(events.rows):
            shown = True  # an earlier column has most of them, and the prices showed that one's
        elif self.options.prices == "auto":
            shown = evidence.shows(new, column, self._prior(column, events))
        else:
            shown = self.options.prices == "raw"
        contrary = evidence.contradict(new, shown) & (self.options.prices == "auto")
        kind = "false_factor_jumps" if shown else "missed_splits"
        moves = new.sizes[contrary] if shown else -new.sizes[contrary]
        contrary[contrary] = self.findings.record(kind, self.bars, new.rows[contrary], moves)
        self._apply(column, new.where(contrary != shown))
        add_steps(self.bars, "announced", *new.where(contrary == shown))
        if not shown and (np.abs(new.sizes) > _LEAST_STEP).any():
            self.result.already_in_prices.append(column)
            if column == "adj_factor":
                self.result.notes.append("The prices don't move with the factor, so they are taken as adjusted by it.")
        return shown

    def _new(self, events: Events, same_day_splits: bool = False) -> Events:
        """Those that no earlier column has, on that day or the next or last."""
        known = np.abs(neighbours(self.bars, self.bars["announced"].to_numpy(), events.rows, np.arange(-1, 2)))
        if same_day_splits:
            known[known > SPLIT_STEP / 2] = 0
        return events.where(np.fmax.reduce(known, axis=1) <= np.abs(events.sizes) / 2)

    def _prior(self, column: str, events: Events) -> float:
        """The log odds of raw prices before the gaps are seen. Traded prices are in cents, and adjusted seldom are."""
        if column == "split":
            return -_SLIGHT  # the gaps tell unless they contradict each other, and then each split is judged alone
        close = self.bars["close"].to_numpy()
        rows = events.rows[np.abs(events.sizes) >= min(_LEAST_STEP, np.abs(events.sizes).max())]
        rows = (rows - 2).clip(0)  # the last close less a dividend is in cents either way
        before = close[rows]
        if _share_on_cents(before) > 0.5:
            return _STRONG
        if column == "dividend":
            return -_SLIGHT
        ends_on_cents = _share_on_cents(close[np.roll(first_bars(self.bars), -1)]) > 0.9
        restores_cents = _share_on_cents(before / self.given[column][self.usable][rows], 2e-4) > 0.9
        return -_STRONG if ends_on_cents or restores_cents else _FAIR

    def _apply(self, column: str, events: Events) -> None:
        add_steps(self.bars, "step", *events)
        add_steps(self.bars, "announced", *events)
        if (np.abs(events.sizes) > _LEAST_STEP).any():
            self.result.applied.append(column)

    def _traded(self, events: Events) -> Events:
        return events.on_traded_bars(self.stock, self.usable)

    def _spread(self, values: Floats) -> Floats:
        """From the usable rows to every row."""
        everywhere = np.full(len(self.usable), np.nan)
        everywhere[self.usable] = values
        return everywhere

    def _record_missing(self, levels: Floats) -> None:
        """A stock with no factor at all is left to the later columns and the repairs."""
        missing = np.isnan(levels)[self.usable]
        if missing.any():
            stock = stock_codes(self.bars)
            has_some = np.bincount(stock, ~missing) > 0
            self.findings.record("missing_factor", self.bars, np.flatnonzero(missing & has_some[stock]))

    def _require_columns(self) -> None:
        if self.options.prices == "raw" and not self.given:
            raise InputError(f"data.prices is raw, but the bars have no column to adjust them: {', '.join(_COLUMNS)}")
        if self.options.factor != "auto" and not self.given.keys() & {"adj_factor", "split"}:
            raise InputError(f"data.factor is {self.options.factor}, but the bars have no adj_factor or split column")


def _share_on_cents(prices: Floats, slack: float = 0) -> float:
    return float(np.mean(np.abs(np.round(prices, 2) - prices) <= slack + 2e-7 * prices))
