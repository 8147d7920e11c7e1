"""The columns of each kind of file, and how to find them among its headers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError, did_you_mean
from alphaloom.sources.aliases import ALIASES

PRICES = ("open", "high", "low", "close")
LIMITS = ("limit_up", "limit_down", "is_st")
ADJUSTERS = ("adj_factor", "adj_close", "pre_close")
CORPORATE_ACTIONS = ("dividend", "split")
DATE_COLUMNS = ("date", "start", "end")
TEXT_COLUMNS = ("symbol", "name", "sector", "finding", "action")
SPLIT_VOLUME = "split_volume"  # a column that marks bars whose volume may be adjusted though their prices are not
FIELD_PREFIX = "field_"  # of the extra columns that `data.fields` names


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of file, such as bars or membership."""

    what: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    from_name: tuple[str, ...] = ()  # the file's name may stand in for one of these
    prefix: str | None = None  # columns that start with it are kept too
    order: tuple[str, ...] = ()  # of the columns in a file with no header
    may_be_empty: tuple[str, ...] = ()  # dates and texts that a row need not have
    preferred: tuple[tuple[str, str], ...] = ()  # our name, and a header that beats its usual ones in this kind of file
    renamed: tuple[tuple[str, str], ...] = ()  # our name, and the user's header

    def given(self, options: DataParams) -> Self:
        """With the user's `columns` and `fields`."""
        extra = [FIELD_PREFIX + name for name in options.fields] if self.what == "bars" else []
        layout = replace(self, required=(*self.required, *extra))
        if not isinstance(options.columns, Mapping):
            return replace(layout, order=options.columns) if self.what == "bars" else layout
        known = {*ALIASES, *options.fields}
        renamed = [(a, b) if a in known else (b, a) for a, b in options.columns.items()]  # either way round
        for ours, theirs in renamed:
            if ours not in known:
                raise InputError(f"data.columns: {theirs} is not one of our columns{did_you_mean(theirs, known)}")
        return replace(layout, renamed=tuple(renamed))

    def recognise(self, headers: Iterable[str]) -> dict[str, int]:
        """The position of each of our columns among the headers."""
        headers = [header.strip().casefold() for header in headers]
        positions = {header_key(header): at for at, header in reversed(list(enumerate(headers)))}
        found = {
            column: positions[present[0]]
            for column, spellings in self._spellings.items()
            if (present := [spelling for spelling in spellings if spelling in positions])
        }
        if self.prefix:
            found |= {header: at for at, header in enumerate(headers) if header.startswith(self.prefix)}
        return found

    def lacks(self, found: Iterable[str]) -> list[str]:
        """A name can give a symbol or a date, but not both."""
        missing = [column for column in self.required if column not in found]
        spared = next((column for column in self.from_name if column in missing), None)
        return [column for column in missing if column != spared]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        renamed = dict(self.renamed)
        taken = {header_key(header) for header in renamed.values()}
        fields = [column.removeprefix(FIELD_PREFIX) for column in self.required if column.startswith(FIELD_PREFIX)]
        spellings = {}
        for column in (*self.required, *self.optional):
            name = column.removeprefix(FIELD_PREFIX)
            preferred = [header for ours, header in self.preferred if ours == name]
            usual = [key for key in map(header_key, (*preferred, name, *ALIASES.get(name, ()))) if key not in taken]
            if column in (*CORPORATE_ACTIONS, "raw_close"):
                if name in fields:
                    continue  # the user's own field, which may mean anything
                usual = [key for key in usual if key not in map(header_key, fields)]
            own = [header_key(renamed[name])] if name in renamed else []
            # In bars, a header that was named and isn't there is a mistake; other files may not use it.
            spellings[column] = own if own and self.what == "bars" else own + usual
        return spellings


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


BARS = Layout(
    "bars",
    ("date", "symbol", *PRICES, "volume"),
    ("name", "amount", "vwap", *ADJUSTERS, "raw_close", *CORPORATE_ACTIONS, *LIMITS),
    from_name=("symbol", "date"),
)
MEMBERS = Layout("membership", ("symbol", "start", "end"), order=("symbol", "start", "end"), may_be_empty=("end",))
BENCHMARK = Layout("benchmark", ("date", "close"), ("adj_close",))
SECTORS = Layout("sector", ("symbol", "sector"), may_be_empty=("sector",))
SIGNAL = Layout("signal", ("date", "symbol", "score"), prefix="alpha_")
_DELISTING_DATES = (
    "delisting_date",
    "delist_date",
    "delisted_date",
    "dlstdt",
    "delistingdt",
    "退市日期",
    "终止上市日期",
)
DELISTINGS = Layout(
    "delisting", ("symbol", "date"), ("return",), preferred=tuple(("date", header) for header in _DELISTING_DATES)
)
CORRECTIONS = Layout(
    "correction", ("symbol", "date"), ("finding", "action"), may_be_empty=("date", "finding", "action")
)
