"""The panel: read-only days x stocks arrays on one calendar."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from alphaloom.runtime.compiled import Flags, Floats, Integers
from alphaloom.runtime.files import read_json, reading, write_json

FORMAT_VERSION = 1
FIELD_POWERS = {"open": 1, "high": 1, "low": 1, "close": 1, "vwap": 1, "volume": -1}

Dates = NDArray[np.datetime64]


@dataclass(frozen=True, eq=False)
class Panel:
    """`fields` are what formulas see: adjusted, rebased float32, and NaN where a stock didn't trade.

    `quotes` are what an exchange sees: the raw close and volume, and any limit prices, ST flag or delisting return.
    There a suspended stock has volume 0, and one with no row has none.
    `derived` holds values computed from the fields ahead of time, by name. `sectors` are by symbol.
    `rules` is `data.market`: whose trading rules apply.
    """

    dates: Dates
    symbols: tuple[str, ...]
    fields: Mapping[str, Floats]
    member: Flags
    quotes: Mapping[str, Floats] = field(default_factory=dict)
    derived: Mapping[str, Floats] = field(default_factory=dict)
    raw_prices: bool = False
    synthetic: bool = False
    sectors: Mapping[str, str] = field(default_factory=dict)
    rules: str = "auto"

    def __post_init__(self) -> None:
        for array in (self.member, *self.fields.values(), *self.quotes.values(), *self.derived.values()):
            array.flags.writeable = False

    def __repr__(self) -> str:
        fields = ", ".join(self.fields)
        return f"Panel({len(self.symbols):,} stocks, {self.dates[0]} to {self.dates[-1]}, {self.origin} data: {fields})"

    @cached_property
    def traded(self) -> Flags:
        return ~np.isnan(self.fields["close"])

    @cached_property
    def universe(self) -> Flags:
        """The stocks that a day's cross-sections and purchases see: its members that traded."""
        return self.member & self.traded

    @cached_property
    def last_traded(self) -> Integers:
        """For each cell, the latest day up to it on which the stock traded; -1 if there is none."""
        days = np.arange(len(self.dates), dtype=np.int32)[:, None]
        return np.maximum.accumulate(np.where(self.traded, days, np.int32(-1)), axis=0)

    @property
    def origin(self) -> str:
        """The label that every result from this panel carries."""
        return "synthetic" if self.synthetic else "user"

    def days_between(self, first: Any, last: Any) -> slice:
        start = np.searchsorted(self.dates, np.datetime64(first, "D"))
        stop = np.searchsorted(self.dates, np.datetime64(last, "D"), side="right")
        return slice(int(start), int(stop))

    def with_history(self, days: slice, lookback: int) -> slice:
        """Those of the `days` that have that many days before them."""
        start, stop, _ = days.indices(len(self.dates))
        return slice(min(max(start, lookback), stop), stop)

    def until(self, stop: int) -> Self:
        """The panel as it stood before day `stop`, with no trace of stocks that joined later."""
        stocks = np.flatnonzero(self.universe[:stop].any(axis=0))

        def cut(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
            return {name: array[:stop].take(stocks, axis=1) for name, array in arrays.items()}

        symbols = tuple(self.symbols[stock] for stock in stocks)
        return replace(
            self,
            dates=self.dates[:stop],
            symbols=symbols,
            sectors={symbol: self.sectors[symbol] for symbol in symbols if symbol in self.sectors},
            member=self.member[:stop].take(stocks, axis=1),
            fields=cut(self.fields),
            quotes=cut(self.quotes),
            derived=cut(self.derived),
        )

    def save(self, folder: Path) -> None:
        groups = {"fields": self.fields, "quotes": self.quotes, "derived": self.derived}
        description = {
            "format_version": FORMAT_VERSION,
            "synthetic": self.synthetic,
            "raw_prices": self.raw_prices,
            "rules": self.rules,
            **{group: list(arrays) for group, arrays in groups.items()},
            "symbols": self.symbols,
            "sectors": self.sectors,
            "dates": self.dates.astype(str),
        }
        write_json(folder / "panel.json", description)
        np.save(folder / "member.npy", self.member)
        for group, arrays in groups.items():
            for name, array in arrays.items():
                np.save(folder / f"{group}.{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        what = "a panel written by `alphaloom features`"
        about = read_json(folder / "panel.json", what, FORMAT_VERSION)
        with reading(folder, what):
            groups: dict[str, Any] = {
                group: {name: map_array(folder / f"{group}.{name}.npy") for name in about[group]}
                for group in ("fields", "quotes", "derived")
            }
            return cls(
                dates=np.array(about["dates"], "datetime64[D]"),
                symbols=tuple(about["symbols"]),
                member=map_array(folder / "member.npy"),
                raw_prices=about["raw_prices"],
                synthetic=about["synthetic"],
                rules=about.get("rules", "auto"),
                sectors=about.get("sectors", {}),
                **groups,
            )


def map_array(path: Path) -> NDArray[Any]:
    with reading(path, "an array written by `alphaloom features`"):
        return np.asarray(np.load(path, mmap_mode="r"))
