"""The columns of each kind of file, and how to find them among its headers."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from alphaloom.errors import InputError, did_you_mean
from alphaloom.params import DataParams
from alphaloom.params.data import is_field_name
from alphaloom.sources.aliases import ALIASES

PRICES = ("open", "high", "low", "close")
LIMITS = ("limit_up", "limit_down", "is_st")
ADJUSTERS = ("adj_factor", "adj_close", "pre_close")
CORPORATE_ACTIONS = ("dividend", "split")
DATE_COLUMNS = ("date", "start", "end", "announced")
TEXT_COLUMNS = ("symbol", "name", "sector", "industry", "subindustry", "finding", "action", "series", "index", "period")
AMOUNT_UNITS = {"amount in thousands": 1000, "amount in ten thousands": 10_000}  # its name until it is typed
FIELD_PREFIX = "field_"  # of the extra columns that `data.fields` names
FILTER_PREFIX = "filter_"  # of the columns that `data.rows` chooses rows by


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of file, such as bars or membership."""

    what: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    from_name: tuple[str, ...] = ()  # the file's name may stand in for one of these
    prefix: str | None = None  # columns that start with it are kept too
    keeps_others: bool = False  # every other column is kept as a field, if its header can name one
    fields_elsewhere: tuple[str, ...] = ()  # those of `data.fields` that other files hold
    order: tuple[str, ...] = ()  # of the columns in a file with no header
    may_be_empty: tuple[str, ...] = ()  # dates and texts that a row need not have
    skips_undated: bool = False  # a row with no date says nothing
    spelt: tuple[tuple[str, tuple[str, ...]], ...] = ()  # our name, and its headers where they differ in this kind
    value: str | None = None  # the column that may have any name, or be spread over a column for each symbol
    alternative: "Layout | None" = None  # another shape of the same kind of file
    renamed: tuple[tuple[str, str], ...] = ()  # our name, and the user's header

    @property
    def is_bars(self) -> bool:
        return self.what == "bars"

    def given(self, options: DataParams) -> Self:
        """This layout with the user's `columns`, `fields` and `rows`."""
        layout = replace(self, alternative=self.alternative and self.alternative.given(options))
        if self.is_bars:
            fields = [FIELD_PREFIX + name for name in options.fields if name not in self.fields_elsewhere]
            filters = [FILTER_PREFIX + header for header in options.rows]
            layout = replace(layout, required=(*self.required, *fields, *filters))
        if "announced" in self.required:
            fields = [FIELD_PREFIX + name for name in options.fields]
            layout = replace(layout, optional=(*self.optional, *fields))
        if not isinstance(options.columns, Mapping):
            return replace(layout, order=options.columns) if self.is_bars else layout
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
        if "time" in found and found["time"] == found.get("date"):
            del found["time"]
        if self.prefix:
            found |= {header: at for at, header in enumerate(headers) if header.startswith(self.prefix)}
        # A header that ends in a separator was split in the wrong way.
        if self.keeps_others and not self.lacks(found) and not any(header.endswith((",", ";")) for header in headers):
            names = {at: re.sub(r"\W+", "_", header).strip("_") for at, header in enumerate(headers)}
            others = {FIELD_PREFIX + name: at for at, name in names.items() if at not in found.values()}
            found = {column: at for column, at in others.items() if is_field_name(plain_name(column))} | found
        if self.alternative and set(found) <= set(self.alternative.required):
            other = self.alternative.recognise(headers)
            return found if self.alternative.lacks(other) else other
        return found

    def lacks(self, found: Collection[str]) -> list[str]:
        """The required columns that were not found. A file's name can give a symbol or a date, but not both."""
        if self.alternative and not self.alternative.lacks(found):
            return []
        missing = [column for column in self.required if column not in found]
        spared = next((column for column in self.from_name if column in missing), None)
        return [column for column in missing if column != spared]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The keys of the headers that each column may have, best first."""
        renamed = dict(self.renamed)
        taken = {header_key(header) for header in renamed.values()}
        fields = {header_key(plain_name(column)) for column in self.required if column.startswith(FIELD_PREFIX)}
        spellings = {}
        for column in (*self.required, *self.optional):
            name = plain_name(column)
            usual = [header_key(header) for header in dict(self.spelt).get(name, _usual_headers(name))]
            if column in (*CORPORATE_ACTIONS, "raw_close"):
                if header_key(name) in fields:
                    continue  # the user's own field, which may mean anything
                usual = [key for key in usual if key not in fields]
            if not column.startswith(FILTER_PREFIX):
                usual = [key for key in usual if key not in taken]
            own = [header_key(renamed[name])] if name in renamed else []
            # In bars, a header that was named and isn't there is a mistake; other files may not use it.
            spellings[column] = own if own and self.is_bars else own + usual
        return spellings


def plain_name(column: str) -> str:
    """The name that the user gave a field or a filter."""
    return column.removeprefix(FIELD_PREFIX if column.startswith(FIELD_PREFIX) else FILTER_PREFIX)


def _usual_headers(name: str) -> tuple[str, ...]:
    return (name, *ALIASES.get(name, ()))


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


BARS = Layout(
    "bars",
    ("date", "symbol", *PRICES, "volume"),
    ("name", "amount", "vwap", *ADJUSTERS, "raw_close", *CORPORATE_ACTIONS, *LIMITS, "time", "series"),
    from_name=("symbol", "date"),
    may_be_empty=("series",),
)
_MEMBER_HEADERS = ("con_code", "s_con_windcode", "成分券代码", *_usual_headers("symbol"))
_LIST_HEADERS = ("tickers", "symbols", "codes", "members", "constituents", "components")
SNAPSHOTS = Layout(
    "membership",
    ("symbol", "date"),
    ("weight", "index", "action"),
    spelt=(
        ("symbol", (*_MEMBER_HEADERS, *_LIST_HEADERS)),
        ("index", ("index_code", "指数代码")),
        ("action", ("action", "event", "change_type")),
    ),
)
MEMBERS = Layout(
    "membership",
    ("symbol", "start", "end"),
    order=("symbol", "start", "end"),
    may_be_empty=("end", "index", "action"),
    spelt=(("symbol", _MEMBER_HEADERS),),
    alternative=SNAPSHOTS,
)
BENCHMARK = Layout("benchmark", ("date", "close"), ("adj_close",))
WEIGHTS = Layout("weight", ("date", "symbol", "weight"), spelt=(("symbol", _MEMBER_HEADERS),))
SECTORS = Layout(
    "sector",
    ("symbol", "sector"),
    ("start", "industry", "subindustry"),
    may_be_empty=("sector", "start", "industry", "subindustry"),
)
FUNDAMENTALS = Layout("fundamentals", ("symbol", "announced"), ("period",), may_be_empty=("announced", "period"))
SIGNAL = Layout(
    "signal",
    ("date", "symbol", "score"),
    ("in_sample",),
    prefix="alpha_",
    spelt=(("symbol", (*_usual_headers("symbol"), "asset", "stock")), ("score", (*_usual_headers("score"), "factor"))),
    value="score",
)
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
    "delisting",
    ("symbol", "date"),
    ("return",),
    may_be_empty=("date",),
    skips_undated=True,
    spelt=(("date", (*_DELISTING_DATES, *_usual_headers("date"))),),
)
CORRECTIONS = Layout("correction", ("symbol", "date"), ("finding", "action"), may_be_empty=("finding", "action"))
