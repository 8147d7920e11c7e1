"""What a strategy may know: the market up to one day's close."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alphaloom.market import Panel
from alphaloom.market.weights import benchmark_weights
from alphaloom.types import Flags, Floats, Integers

LOOKBACK = 250
_MARKET_VALUE_FIELDS = ("market_value", "market_cap", "cap")


@dataclass(frozen=True, eq=False)
class MarketView:
    """The market as it stood at the close of `date`. It holds nothing later, and its arrays are read-only.

    `returns` and `traded_value` are days x stocks, for up to 250 days that end on `date`, and NaN without trading.
    The other arrays are by stock. `sector` is a place in `sector_names`, or -1.
    """

    date: np.datetime64
    symbols: tuple[str, ...]
    member: Flags
    benchmark: Floats
    returns: Floats
    traded_value: Floats
    market_value: Floats | None
    sector: Integers
    sector_names: tuple[str, ...]
    days_per_year: int


class History:
    """The source of the views for some days of a panel. `listed` is days x stocks, for those days."""

    def __init__(self, panel: Panel, days: slice, listed: Flags, days_per_year: int) -> None:
        self._panel = panel
        self._days = days
        self._with_lookback = slice(max(0, days.start - LOOKBACK), days.stop)
        self._days_per_year = days_per_year
        # Whether a panel has a stock that has yet to trade as a member depends on later bars, so it doesn't count.
        first_traded = np.where(panel.universe.any(axis=0), panel.universe.argmax(axis=0), len(panel.dates))
        listed = listed & (np.arange(days.start, days.stop)[:, None] >= first_traded)
        self._member = _read_only(panel.member[days] & listed)
        self.benchmark = _read_only(benchmark_weights(panel, days, listed))

    @cached_property
    def returns(self) -> Floats:
        """From the look-back on."""
        return _read_only(self._panel.returns(self._with_lookback))

    @cached_property
    def traded_value(self) -> Floats:
        """From the look-back on."""
        fields, days = self._panel.fields, self._with_lookback
        return _read_only(fields["close"][days] * fields["volume"][days])

    def view(self, day: int) -> MarketView:
        """`day` counts from the first of the days."""
        panel, row = self._panel, self._days.start + day
        stop = row + 1 - self._with_lookback.start
        past = slice(max(0, stop - LOOKBACK), stop)
        market_value = next((panel.fields[name] for name in _MARKET_VALUE_FIELDS if name in panel.fields), None)
        if market_value is not None:
            market_value = market_value[panel.last_traded[row], np.arange(len(panel.symbols))]
            market_value = _read_only(np.where(panel.last_traded[row] >= 0, market_value, np.nan))
        return MarketView(
            date=panel.dates[row],
            symbols=panel.symbols,
            member=self._member[day],
            benchmark=self.benchmark[day],
            returns=self.returns[past],
            traded_value=self.traded_value[past],
            market_value=market_value,
            sector=panel.groups["sector"][row] if "sector" in panel.groups else np.full(len(panel.symbols), -1),
            sector_names=panel.group_names.get("sector", ()),
            days_per_year=self._days_per_year,
        )


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
