"""The list of what the checks found and did, and the user's corrections to it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from alphaloom.errors import InputError, did_you_mean
from alphaloom.market.symbols import match_symbols
from alphaloom.sources.columns import PRICES
from alphaloom.sources.rows import example, row_keys, stock_codes
from alphaloom.types import Flags, Floats, Integers

KEEP, REPAIR, SET_ASIDE = ACTIONS = ("keep", "repair", "set_aside")
_EXAMPLES = 3
_WHERE_LISTED = (
    "Each is listed in a project's data/validated/findings.csv, or by `alphaloom validate --out FILE`. "
    "data.corrections overrules them."
)


class Kind(NamedTuple):
    """One kind of finding. An `impossible` one can't be kept, whatever the user says."""

    problem: str
    action: str
    remedy: str = "bar set aside"
    impossible: bool = False


KINDS = {
    "conflicting_rows": Kind("a symbol and date appear twice with different values", SET_ASIDE, impossible=True),
    "repeated_rows": Kind("a row appears twice", REPAIR, "kept once", impossible=True),
    **{
        f"bad_{name}": Kind(f"the {name} is missing or not a positive number", SET_ASIDE, impossible=True)
        for name in PRICES
    },
    "bad_factor": Kind("the factor is not a positive number", SET_ASIDE, impossible=True),
    "bad_volume": Kind("the volume is negative or infinite", SET_ASIDE, impossible=True),
    "open_outside_range": Kind("the open lies outside low..high", SET_ASIDE, impossible=True),
    "close_outside_range": Kind("the close lies outside low..high", SET_ASIDE, impossible=True),
    "stray_rows": Kind("next to nothing else traded on the date", SET_ASIDE, "date left out of the calendar"),
    "missing_factor": Kind("the factor is missing", REPAIR, "the last one is used", impossible=True),
    "bad_dividend": Kind("the dividend is negative, or most of the price", REPAIR, "left out", impossible=True),
    "spikes": Kind("a price leaps and is back at once, with no surge in volume", SET_ASIDE),
    "false_factor_jumps": Kind("the factor jumps with no matching move in the raw price", REPAIR, "jump undone"),
    "missed_splits": Kind("a split is missing from the adjustment, or is in it twice", REPAIR, "adjusted for"),
    "gaps_past_limit": Kind("the price opens further off than its daily limit allows", REPAIR, "gap closed"),
    "unit_changes": Kind("the prices change their unit", REPAIR, "put back in the earlier one"),
    "reused_tickers": Kind("a symbol returns after a long absence at another level", REPAIR, "gap closed"),
    "split_volumes": Kind("only one of price and volume is adjusted for a split", REPAIR, "earlier volumes rescaled"),
    "vwap_outside_range": Kind("the vwap lies outside low..high", REPAIR, "vwap set aside"),
    "large_moves": Kind("the price moves by half or more, and it looks real", KEEP, "kept"),
    "corrected_bars": Kind("data.corrections sets the bar aside", SET_ASIDE),
    "corrected_gaps": Kind("data.corrections takes the overnight gap for an error", REPAIR, "gap closed"),
}


class Findings:
    """Every bar that a check acted on or doubted. A check records its suspects, and acts on those it gets back."""

    def __init__(self, table: pd.DataFrame, corrections: pd.DataFrame | None) -> None:
        self._found: dict[str, pd.DataFrame] = {}
        self._corrections = None if corrections is None else _checked(corrections, table)
        self._unmatched = 0
        if self._corrections is not None:
            self._unmatched = int(np.count_nonzero(~np.isin(self._corrections["key"], row_keys(table))))

    def record(self, kind: str, bars: pd.DataFrame, rows: Integers, moves: Floats | None = None) -> Flags:
        """List these rows, with the log `moves` that raised the doubt. Returns which of them the user hasn't kept."""
        if not len(rows):
            return np.zeros(0, bool)
        found = bars.iloc[rows][["symbol", "date"]]
        kept = self.kept(kind, bars, rows)
        found = found.assign(
            finding=kind,
            action=np.where(kept, KEEP, KINDS[kind].action),
            move=np.nan if moves is None else np.expm1(moves, dtype=np.float64),
        )
        self._found[kind] = pd.concat([self._found[kind], found]) if kind in self._found else found
        return ~kept

    def kept(self, kind: str, bars: pd.DataFrame, rows: Integers) -> Flags:
        """The rows that the user wants as they are. One that is kept from one check isn't left to the next."""
        if self._corrections is None or KINDS[kind].impossible:
            return np.zeros(len(rows), bool)
        finding, action, key = (self._corrections[name] for name in ("finding", "action", "key"))
        keys = row_keys(bars.iloc[rows])
        spared = np.isin(keys, key[(action == KEEP) & (finding != "large_moves")])
        return spared & ~np.isin(keys, key[(action != KEEP) & (finding == kind)])

    def asked(self, action: str, bars: pd.DataFrame) -> Integers:
        """The rows for which the user wants this action, where it isn't what the named check does anyway."""
        if self._corrections is None:
            return np.empty(0, np.int64)
        usual = [name for name, kind in KINDS.items() if kind.action == action and not name.startswith("corrected")]
        own = self._corrections[(self._corrections["action"] == action) & ~self._corrections["finding"].isin(usual)]
        return np.flatnonzero(np.isin(row_keys(bars), own["key"]))

    def acted_on(self, kind: str) -> pd.DataFrame:
        found = self._found.get(kind, _NOTHING)
        return found[found["action"] == KINDS[kind].action]

    def examples(self, kind: str) -> str:
        """The first few, as in `AAA on 2021-08-02, -50%`."""
        found = self.acted_on(kind).head(_EXAMPLES)
        moves = ["" if np.isnan(move) else f", {move:+,.0%}" for move in found["move"]]
        return "; ".join(example(found, row) + move for row, move in enumerate(moves))

    def notes(self) -> list[str]:
        """A sentence for each kind that was found."""
        notes = [
            f"In {count:,} {'row' if count == 1 else 'rows'} {kind.problem}: {kind.remedy} ({self.examples(name)})."
            for name, kind in KINDS.items()
            if (count := len(self.acted_on(name)))
        ]
        if notes:
            notes.append(_WHERE_LISTED)
        if self._unmatched:
            notes.append(f"{self._unmatched:,} of the rows in data.corrections name no bar that was read.")
        return notes

    def table(self) -> pd.DataFrame:
        """`symbol`, `date`, `finding`, `action`, and the `move` that the bar would have shown."""
        table = pd.concat(list(self._found.values()) or [_NOTHING]).astype({"symbol": str})
        return table.sort_values(["symbol", "date"], kind="stable", ignore_index=True)


_NOTHING = pd.DataFrame(columns=["symbol", "date", "finding", "action", "move"]).astype(
    {"symbol": str, "date": "datetime64[s]", "finding": str, "action": str, "move": float}
)


def _checked(corrections: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Each correction's `finding`, `action`, and the `key` of its bar."""
    words = corrections.reindex(columns=["finding", "action"]).astype("string").fillna("")
    words = words.apply(lambda texts: texts.str.lower().str.replace(r"[ -]", "_", regex=True))
    for row, (finding, action) in enumerate(words.itertuples(index=False)):
        where = f"data.corrections, for {example(corrections, row)}"
        if action not in ACTIONS:
            raise InputError(f"{where}: the action is {action!r}, and should be one of {', '.join(ACTIONS)}")
        if finding and finding not in KINDS:
            raise InputError(f"{where}: there is no finding {finding}{did_you_mean(finding, KINDS)}")
        if finding and KINDS[finding].impossible and action not in (SET_ASIDE, KINDS[finding].action):
            raise InputError(f"{where}: {KINDS[finding].problem}, so only the bars themselves can put that right")
    known = list(table["symbol"].cat.categories)
    stocks = match_symbols(corrections["symbol"].cat.categories, known)[stock_codes(corrections)]
    return words.assign(key=row_keys(corrections, stocks))
