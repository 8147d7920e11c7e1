"""The panel: read-only days x stocks arrays on one calendar."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from alphaloom.compute.compiled import kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.storage.files import read_json, reading, write_json
from alphaloom.types import Flags, Floats, Integers

FORMAT_VERSION = 1
FIELD_POWERS = {"open": 1, "high": 1, "low": 1, "close": 1, "vwap": 1, "volume": -1}
GROUP_LEVELS = ("sector", "industry", "subindustry")
_ARRAYS = ("fields", "quotes", "derived", "groups")
_MOST_CELLS_COPIED = 100_000_000

Dates = NDArray[np.datetime64]
Outsiders = Literal["none", "dropped", "kept"]


@dataclass(frozen=True, eq=False)
class Panel:
    """`fields` are what formulas see: adjusted, rebased float32, and NaN where a stock didn't trade.

    `quotes` are what an exchange sees: the raw close and volume, and any limit prices, ST flag or delisting return.
    There a suspended stock has volume 0, and one with no row has none.
    `derived` holds values computed from the fields ahead of time, by name.
    `groups` holds each day's sector, and any industry and subindustry, as a place in `group_names` or -1.
    `rules` is `data.market`: whose trading rules apply.
    `units` are the extra fields'. A price or share count among them is adjusted for splits, and is in `quotes` too.
    `rebased` makes formulas take the fields' own levels, and not the quoted ones.
    `outsiders` says what became of the stocks that are never members: there are `none` without a membership, and they
    are `kept` under `data.learn_from: all`.
    """

    dates: Dates
    symbols: tuple[str, ...]
    fields: Mapping[str, Floats]
    member: Flags
    quotes: Mapping[str, Floats] = field(default_factory=dict)
    derived: Mapping[str, Floats] = field(default_factory=dict)
    raw_prices: bool = False
    synthetic: bool = False
    groups: Mapping[str, Integers] = field(default_factory=dict)
    group_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    rules: str = "auto"
    units: Mapping[str, str] = field(default_factory=dict)
    rebased: bool = False
    outsiders: Outsiders = "none"

    def __post_init__(self) -> None:
        self.member.flags.writeable = False
        for kind in _ARRAYS:
            for array in getattr(self, kind).values():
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
        kind = np.int16 if len(self.dates) < 1 << 14 else np.int32
        latest = np.where(self.traded, np.arange(len(self.dates), dtype=kind)[:, None], kind(-1))
        return np.maximum.accumulate(latest, axis=0, out=latest)

    @cached_property
    def sectors(self) -> dict[str, str]:
        """Each symbol's sector on the last day, if it has one."""
        if "sector" not in self.groups:
            return {}
        names, codes = self.group_names["sector"], self.groups["sector"][-1]
        return {symbol: names[code] for symbol, code in zip(self.symbols, codes, strict=True) if code >= 0}

    @cached_property
    def market_returns(self) -> Floats:
        """For each bar, the return since the stock's last bar of the members, equally weighted each day."""
        close = self.fields["close"]
        daily = np.nan_to_num(_member_means(close[1:] / close[:-1] - 1, self.universe[1:]))
        level = np.append(0, np.cumsum(np.log1p(daily)))
        previous = self.last_traded[:-1]
        returns = np.full(close.shape, np.nan, np.float32)
        np.expm1(level[1:, None] - level[previous], out=returns[1:], where=self.traded[1:] & (previous >= 0))
        return returns

    @cached_property
    def market_intraday(self) -> Floats:
        """For each bar, the members' mean return from that day's open to its close."""
        means = _member_means(self.fields["close"] / self.fields["open"] - 1, self.universe)
        return np.where(self.traded, means[:, None].astype(np.float32), np.float32(np.nan))

    @property
    def keeps_own_levels(self) -> bool:
        """Whether formulas take the fields' levels as they are: rebased, or made with no quotes behind them."""
        return self.rebased or "close" not in self.quotes

    @property
    def has_levels(self) -> bool:
        """Whether formulas see prices and share counts as they were quoted."""
        return self.raw_prices and not self.keeps_own_levels

    @property
    def origin(self) -> str:
        """The label that every result from this panel carries."""
        return "synthetic" if self.synthetic else "user"

    def carried(self, values: Floats, days: slice) -> Floats:
        """A days x stocks array on those days, with each stock's last traded value where it didn't trade."""
        latest = self.last_traded[days]
        out = np.empty(latest.shape, values.dtype)
        _carry(values, latest, out)
        return out

    def returns(self, days: slice, price: str = "close") -> Floats:
        """The return from the previous traded close to that price of each bar; NaN without either."""
        start, stop, _ = days.indices(len(self.dates))
        previous = np.full((stop - start, len(self.symbols)), np.nan, np.float32)
        earlier = self.carried(self.fields["close"], slice(max(0, start - 1), max(0, stop - 1)))
        previous[len(previous) - len(earlier) :] = earlier
        return self.fields[price][days] / previous - 1

    def on_levels(self, *, rebased: bool) -> Self:
        """The panel with formulas reading its rebased levels, or its quoted ones."""
        return self if rebased == self.rebased else replace(self, rebased=rebased)

    def whole_market(self) -> Self:
        """The panel in which every stock is a member from its first bar. It shares this one's arrays."""
        if self.outsiders == "none":
            return self
        panel = replace(self, member=self.last_traded >= 0, outsiders="none")
        vars(panel).update(traded=self.traded, universe=self.traded, last_traded=self.last_traded)
        return panel

    def days_between(self, first: Any, last: Any) -> slice:
        start = np.searchsorted(self.dates, np.datetime64(first, "D"))
        stop = np.searchsorted(self.dates, np.datetime64(last, "D"), side="right")
        return slice(int(start), int(stop))

    def with_history(self, days: slice, lookback: int) -> slice:
        """Those of the `days` that have that many days before them."""
        start, stop, _ = days.indices(len(self.dates))
        return slice(min(max(start, lookback), stop), stop)

    def until(self, stop: int) -> Self:
        """The panel as it stood before day `stop`, with no trace of stocks that joined later.

        One that is too large to hold twice shares this one's rows instead, and keeps those stocks as non-members.
        """
        present = self.traded if self.outsiders == "kept" else self.universe
        stocks = np.flatnonzero(present[:stop].any(axis=0))
        if stop * len(stocks) > _MOST_CELLS_COPIED:
            return self._first_rows(stop)

        arrays: dict[str, Any] = {
            kind: {name: array[:stop].take(stocks, axis=1) for name, array in getattr(self, kind).items()}
            for kind in _ARRAYS
        }
        symbols = tuple(self.symbols[stock] for stock in stocks)
        member = self.member[:stop].take(stocks, axis=1)
        return replace(self, dates=self.dates[:stop], symbols=symbols, member=member, **arrays)

    def save(self, folder: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "synthetic": self.synthetic,
            "raw_prices": self.raw_prices,
            "rules": self.rules,
            "units": self.units,
            "rebased": self.rebased,
            "outsiders": self.outsiders,
            **{kind: list(getattr(self, kind)) for kind in _ARRAYS},
            "symbols": self.symbols,
            "group_names": self.group_names,
            "dates": self.dates.astype(str),
        }
        write_json(folder / "panel.json", description)
        arrays = {f"{kind}.{name}": array for kind in _ARRAYS for name, array in getattr(self, kind).items()}
        arrays["member"] = self.member
        parallel_map(lambda name: np.save(folder / f"{name}.npy", arrays[name]), list(arrays))

    @classmethod
    def load(cls, folder: Path) -> Self:
        what = "a panel written by `alphaloom features`"
        about = read_json(folder / "panel.json", what, FORMAT_VERSION)
        with reading(folder, what):
            arrays: dict[str, Any] = {
                kind: {name: map_array(folder / f"{kind}.{name}.npy") for name in about.get(kind, ())}
                for kind in _ARRAYS
            }
            return cls(
                dates=np.array(about["dates"], "datetime64[D]"),
                symbols=tuple(about["symbols"]),
                member=map_array(folder / "member.npy"),
                raw_prices=about["raw_prices"],
                synthetic=about["synthetic"],
                rules=about.get("rules", "auto"),
                units=about.get("units", {}),
                rebased=about.get("rebased", False),
                outsiders=about.get("outsiders", "none"),
                group_names={level: tuple(names) for level, names in about.get("group_names", {}).items()},
                **arrays,
            )

    def _first_rows(self, stop: int) -> Self:
        arrays: dict[str, Any] = {
            kind: {name: array[:stop] for name, array in getattr(self, kind).items()} for kind in _ARRAYS
        }
        panel = replace(self, dates=self.dates[:stop], member=self.member[:stop], **arrays)
        vars(panel).update({name: getattr(self, name)[:stop] for name in ("traded", "universe", "last_traded")})
        return panel


@kernel
def _carry(values: Floats, latest: Integers, out: Floats) -> None:
    if values.shape[1] != latest.shape[1] or (latest.size and latest[-1].max() >= len(values)):
        raise ValueError("expected an array of the panel's days x stocks")
    for day in range(len(latest)):
        for stock in range(latest.shape[1]):
            out[day, stock] = values[max(latest[day, stock], 0), stock]


def _member_means(values: Floats, universe: Flags) -> Floats:
    """Each day's mean; NaN if no member has a value."""
    known = universe & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=1, dtype=np.float64, where=known) / known.sum(axis=1)


def map_array(path: Path) -> NDArray[Any]:
    with reading(path, "an array written by `alphaloom features`"):
        return np.asarray(np.load(path, mmap_mode="r"))
