"""Whether old bars have changed, told from two short lists of sums and not from a copy of the bars.

Each bar is boiled down to one number, made of ratios that a vendor's readjustment for a new split or dividend leaves
alone. The sums by day say when a revision lies, and those by stock say whose it is.
"""

from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from alphaloom.live.wording import named
from alphaloom.market import Panel
from alphaloom.market.panel import Dates
from alphaloom.market.periods import periods
from alphaloom.market.symbols import match_symbols
from alphaloom.params.kinds import Section
from alphaloom.storage.files import reading
from alphaloom.storage.hashing import content_hash
from alphaloom.types import Floats

# About a change of 0.05% in one price, or 1% in one volume.
_TOLERANCE = 5e-4
_PRICE_WEIGHTS = {"open": 0.8, "high": 1.1, "low": 1.4}
_VOLUME_WEIGHT = 0.05
_PRESENCE_WEIGHT = 0.3
_MEMBER_WEIGHT = 0.1


class Revision(Section):
    """The days and the stocks whose bars or membership have changed."""

    days: tuple[date, ...] = ()
    symbols: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.days or self.symbols)

    def __str__(self) -> str:
        whose = f" of {named(list(self.symbols), 5)}" if self.symbols else ""
        when = f" on {len(self.days):,} days from {self.days[0]} to {self.days[-1]}" if self.days else ""
        return f"The bars or membership{whose} were revised{f' on {self.days[0]}' if len(self.days) == 1 else when}"


@dataclass(frozen=True, eq=False)
class Digest:
    """The sums of some bars."""

    dates: Dates
    symbols: np.ndarray
    by_day: Floats
    by_stock: Floats

    @property
    def checksum(self) -> str:
        return content_hash(self.symbols.tolist(), self.dates.view(np.int64), self.by_day, self.by_stock)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, **asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading(path, "Alphaloom's digest of some bars"), np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)


class Marks:
    """The number for each bar of a panel."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._values = np.zeros(panel.member.shape, np.float32)  # the first day has none, as it has no return
        for days in periods(slice(1, len(panel.dates)), len(panel.symbols)):
            self._values[days] = _marks(panel, days)

    def digest(self, stop: int) -> Digest:
        """Of the days before row `stop`, and of the stocks that had been members by then."""
        stocks = np.flatnonzero(self._panel.universe[:stop].any(axis=0))
        return Digest(self._panel.dates[:stop], np.array(self._panel.symbols)[stocks], *self._sums(stop, stocks))

    def revision_since(self, earlier: Digest) -> Revision:
        """What differs from an earlier digest. A file that starts later, or ends sooner, is compared by day alone."""
        dates = self._panel.dates
        stop = int(np.searchsorted(dates, earlier.dates[-1], side="right"))
        stocks = match_symbols(earlier.symbols.tolist(), self._panel.symbols)
        is_there = stocks >= 0
        by_day, by_stock = self._sums(stop, stocks[is_there])

        changed = np.zeros(len(stocks), bool)
        if dates[0] == earlier.dates[0] and dates[-1] >= earlier.dates[-1]:
            changed = ~is_there
            changed[is_there] = np.abs(by_stock - earlier.by_stock[is_there]) > _TOLERANCE
        days = np.setxor1d(dates[:stop], earlier.dates)
        if is_there.all():  # else every day's sum lacks a stock
            common, now, then = np.intersect1d(dates[:stop], earlier.dates, return_indices=True)
            days = np.union1d(days, common[np.abs(by_day[now] - earlier.by_day[then]) > _TOLERANCE])
        days = days[(days > max(dates[0], earlier.dates[0])) & (days <= dates[-1])]
        return Revision(days=days.tolist(), symbols=earlier.symbols[changed].tolist())

    def _sums(self, stop: int, stocks: np.ndarray) -> tuple[Floats, Floats]:
        # A changed close moves two returns in opposite ways. Weights that differ by day keep those from cancelling.
        weights = 1.0 + np.busday_count("1970-01-01", self._panel.dates[:stop]) % 7
        is_counted = np.bincount(stocks, minlength=len(self._panel.symbols)).astype(np.float64)
        by_day, by_stock = np.empty(stop), np.zeros(len(is_counted))
        for days in periods(slice(0, stop), len(is_counted)):
            values = self._values[days].astype(np.float64)
            by_day[days] = np.einsum("ds,s->d", values, is_counted)
            by_stock += np.einsum("ds,d->s", values, weights[days])
        return by_day, by_stock[stocks]


def _marks(panel: Panel, days: slice) -> Floats:
    fields, before = panel.fields, slice(days.start - 1, days.stop - 1)
    close = fields["close"][days]
    shape = sum(weight * fields[name][days] for name, weight in _PRICE_WEIGHTS.items()) / close
    own = shape + (_PRESENCE_WEIGHT - sum(_PRICE_WEIGHTS.values()))
    with np.errstate(divide="ignore", invalid="ignore"):
        volume = np.log(fields["volume"][days] / fields["volume"][before])
    change = close / fields["close"][before] - 1 + _VOLUME_WEIGHT * volume
    marks = np.where(np.isfinite(own), own, 0) + np.where(np.isfinite(change), change, 0)
    return marks + np.float32(_MEMBER_WEIGHT) * panel.member[days]
