"""From a vendor's rows to bars whose returns can be believed.

1. `screening` sets aside the rows that are impossible on their face.
2. `adjustment` works out what the adjusting columns mean, and turns them into one factor.
3. `repairs` judges the adjusted series, stock by stock, whatever it came from.
4. `volume` puts the volume on the prices' basis, and derives the vwap.

What a column means is one decision for the file. A bar is judged by those before it and at most the one after, so
new days never change an old one. `diagnosis` refuses a file that is wrong as a whole, and `findings` lists the rest.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from alphaloom.params import DataParams
from alphaloom.sources.cleaning import diagnosis
from alphaloom.sources.cleaning.adjustment import adjust
from alphaloom.sources.cleaning.findings import Findings
from alphaloom.sources.cleaning.repairs import repair
from alphaloom.sources.cleaning.screening import screen
from alphaloom.sources.cleaning.series import rebased_factor
from alphaloom.sources.cleaning.volume import TradedValue, align_volume
from alphaloom.sources.rows import (
    by_symbol_and_date,
    repeats_a_row,
    rows_of,
    set_column,
    without_unused_symbols,
)


@dataclass(frozen=True, eq=False)
class CleanBars:
    """The bars that traded and are sound, by symbol and date. A price times `factor` is adjusted and rebased."""

    bars: pd.DataFrame
    suspensions: pd.DataFrame  # the date and symbol of every other row
    findings: pd.DataFrame
    raw_prices: bool
    notes: list[str]  # on how the file was read
    finding_notes: list[str]


def clean(table: pd.DataFrame, options: DataParams, corrections: pd.DataFrame | None = None) -> CleanBars:
    """Screen, adjust and repair the rows that `read_table` gave. It uses up `table`."""
    amount_unit = table.attrs.get("amount_unit", 1)
    table = by_symbol_and_date(table)
    findings = Findings(table, corrections)
    with np.errstate(all="ignore"):
        if options.check_adjustment:
            diagnosis.refuse_negative_prices(table)
        usable = screen(table, findings)
        once = ~repeats_a_row(table)  # or its split would count twice
        table, usable = rows_of(table, once), usable[once]
        others = table.loc[~usable, ["date", "symbol", "close"]]
        bars, adjustment = adjust(table, usable, options, findings)
        notes = [*adjustment.notes, *diagnosis.check_calendar(bars)]
        if options.check_adjustment and adjustment.adj_close is not None:
            diagnosis.refuse_subtracted_adj_close(bars, adjustment.adj_close)
        bars, spikes = repair(bars, others[others["close"] > 0], options, findings)
        value = TradedValue(bars, adjustment.shows_raw_prices, amount_unit)
        if options.check_adjustment and not adjustment.has_events:
            if value.fits is False:
                diagnosis.refuse_subtracted_prices(bars, value, options.market)
            if options.prices != "adjusted":
                diagnosis.refuse_unadjusted(bars, findings)
        if "amount" not in bars:
            align_volume(bars, adjustment, findings)
        notes += value.settle(findings)
        del bars["announced"]
        set_column(bars, "factor", rebased_factor(bars))
    del bars["step"]
    bars["symbol"] = without_unused_symbols(bars)
    suspensions = pd.concat([others[["date", "symbol"]], spikes], ignore_index=True)
    finding_notes = findings.notes() + diagnosis.survivorship_note(bars)
    raw_prices = adjustment.prices_are_raw(value.fits)
    return CleanBars(bars, suspensions, findings.table(), raw_prices, notes, finding_notes)
