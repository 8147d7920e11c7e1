"""What can be traded on each day, at what price and cost. Arrays are days x stocks."""

from functools import cached_property

import numpy as np

from alphaloom.errors import InputError
from alphaloom.market import Panel, a_shares
from alphaloom.market.delisting import delisted, recovery
from alphaloom.market.limits import DOWN, UP, at_limit
from alphaloom.market.symbols import is_bare_code, kind_of, market_of, under_chinese_rules
from alphaloom.params import BacktestParams
from alphaloom.portfolio import Terms
from alphaloom.types import Flags, Floats

_LOT = {"us": 1, "jp": 100, "none": 0}  # 0: any fraction of a share
_CHINESE_MIN_FEE = 5.0
_DAYS_PER_YEAR = {"cn": 242, "jp": 245}
_NO_CAP = 1e30
# Impact rests on the volatility of this many days, and a plan on their mean volume.
_RECENT_DAYS = 20
_FEWEST_RETURNS = 5
_RANGE_OVER_VOLATILITY = 1.6  # of a random walk's day


class Exchange:
    """A market's rules, applied to some days of a panel. `notes` name each that the data could support only in part."""

    def __init__(self, panel: Panel, days: slice, params: BacktestParams) -> None:
        if params.fill not in panel.fields:
            raise InputError(f"backtest.fill is {params.fill}, but the bars have no vwap or amount: use close or open")
        self.panel, self.days, self._params = panel, days, params
        self.dates, self.symbols = panel.dates[days], panel.symbols
        self.market = market_of(panel.symbols, panel.rules)
        self.usual_days_per_year = _DAYS_PER_YEAR.get(self.market, 252)
        self.traded = panel.traded[days]
        self.delisted = delisted(panel, days, params.delist_after)
        self.listed = ~self.delisted & (panel.last_traded[days] >= 0)
        self.universe = panel.universe[days] & self.listed
        self.recovery = recovery(panel, days)
        # Both are carried over the days without trading.
        self.price = _as_written(panel.carried(panel.quotes["close"], days))
        self.factor = panel.carried(panel.fields["close"], days) / self.price

        chinese = under_chinese_rules(self.symbols, panel.rules)
        self.least, self.step = np.where(chinese, a_shares.lots(self.symbols), _LOT.get(self.market, 0))
        self.daily_borrow = params.borrow_bps / 1e4 / self.usual_days_per_year
        self._min_fee = np.where(chinese, _CHINESE_MIN_FEE, 0.0)
        if params.min_fee is not None:
            self._min_fee[:] = params.min_fee
        self._duty = a_shares.stamp_duty(self.dates)
        is_stock = np.array([kind_of(symbol, chinese=True) == "stock" for symbol in self.symbols])
        self._pays_duty = chinese & is_stock & params.stamp_duty
        self._limits = {
            price: (at_limit(panel, days, UP, price), at_limit(panel, days, DOWN, price))
            for price in {"close", params.fill}
        }
        self.notes = self._notes(bool(chinese.any()))

    def terms(self, day: int) -> Terms:
        """The terms on which that day's orders fill. A bar with no vwap fills at its close."""
        row, fields = self.days.start + day, self.panel.fields
        price, limits = self.price[day], [locked[day] for locked in self._limits["close"]]
        if self._params.fill != "close":
            ratio = fields[self._params.fill][row] / fields["close"][row].astype(np.float64)
            price = np.where(np.isnan(ratio), price, _as_written(price * ratio, digits=6))
            at_fill = self._limits[self._params.fill]
            limits = [
                np.where(np.isnan(ratio), closed, locked[day]) for closed, locked in zip(limits, at_fill, strict=True)
            ]
        return self._terms(day, price, self.panel.quotes["volume"][row].astype(np.float64), *limits)

    def foreseen_terms(self, day: int) -> Terms:
        """The next day's terms as they look at this day's close: its prices and blocks, and the usual volume."""
        fields, recent = self.panel.fields, self._recent(day)
        traded_value = np.nansum(fields["close"][recent] * fields["volume"][recent], axis=0, dtype=np.float64)
        volume = traded_value / self.panel.traded[recent].sum(axis=0).clip(1) / self.price[day]
        return self._terms(day, self.price[day], volume, *(locked[day] for locked in self._limits["close"]))

    @cached_property
    def returns(self) -> Floats:
        """What a holder earns on each day but the first: 0 while suspended, and after a delisting."""
        adjusted = self.price * self.factor
        return np.where(self.listed[:-1], adjusted[1:] * self.recovery[1:] / adjusted[:-1] - 1, 0.0)

    @cached_property
    def days_per_year(self) -> int:
        """For yearly figures: the market's usual number, unless the calendar is plainly not its daily one."""
        dates, usual = self.panel.dates, self.usual_days_per_year
        years = np.ptp(dates).astype(int) / 365.25
        seen = (len(dates) - 1) / years if years > 0.5 else usual
        return usual if abs(seen / usual - 1) < 0.1 else max(1, round(seen))

    def _terms(self, day: int, price: Floats, volume: Floats, limit_up: Flags, limit_down: Flags) -> Terms:
        params, traded = self._params, self.traded[day]
        buy_duty, sell_duty = self._duty[:, day]
        impact = np.zeros(len(price))
        if params.impact:
            np.divide(params.impact * self._volatility(day), np.sqrt(volume * price), out=impact, where=traded)
        return Terms(
            price=price,
            traded=traded,
            member=self.panel.member[self.days.start + day] & self.listed[day],
            limit_up=limit_up,
            limit_down=limit_down,
            share_cap=volume * (params.max_volume_share or _NO_CAP),
            least=self.least,
            step=self.step,
            commission=params.cost_bps / 1e4,
            min_fee=self._min_fee,
            buy_rate=params.slippage_bps / 1e4 + buy_duty * self._pays_duty,
            sell_rate=params.slippage_bps / 1e4 + sell_duty * self._pays_duty,
            impact=impact,
            daily_borrow=self.daily_borrow,
        )

    def _recent(self, day: int) -> slice:
        stop = self.days.start + day + 1
        return slice(max(0, stop - _RECENT_DAYS), stop)

    @cached_property
    def _squared_returns(self) -> tuple[Floats, Flags]:
        """From the first day's recent days on: the squares, 0 where unknown, and which are known."""
        returns = self.panel.returns(slice(self._recent(0).start, self.days.stop))
        return np.nan_to_num(returns) ** 2, ~np.isnan(returns)

    def _volatility(self, day: int) -> Floats:
        """Daily. For a stock with next to no recent returns, it comes from the day's range."""
        recent, first = self._recent(day), self._recent(0).start
        squares, known = (values[recent.start - first : recent.stop - first] for values in self._squared_returns)
        count, fields, row = known.sum(axis=0), self.panel.fields, recent.stop - 1
        from_range = (fields["high"][row] - fields["low"][row]) / fields["close"][row] / _RANGE_OVER_VOLATILITY
        return np.where(count >= _FEWEST_RETURNS, np.sqrt(squares.sum(axis=0) / count.clip(1)), from_range)

    def _notes(self, any_chinese: bool) -> list[str]:
        panel = self.panel
        notes = []
        if any_chinese and not panel.raw_prices:
            notes.append("There are no raw prices, so price limits are judged from adjusted returns.")
        if any_chinese and not {"is_st", "limit_up"} & panel.quotes.keys():
            notes.append("There is no is_st or limit_up column, so ST stocks get their board's usual limit.")
        if self.market != "none" and not panel.raw_prices:
            notes.append("There are no raw prices, so lots and fees are reckoned on adjusted ones.")
        if panel.rules == "auto" and not panel.synthetic:
            if any(map(is_bare_code, self.symbols)):
                notes.append(
                    "Six digits alone name no market, so such stocks get no lots, price limits or taxes. "
                    "If they are A-shares, set data.market: cn."
                )
            elif not any_chinese:
                notes.append("No lots, price limits or taxes apply. Set data.market to cn, us or jp for them.")
        return notes


def _as_written(prices: Floats, digits: int = 7) -> Floats:
    """10.01, not float32's 10.0100002."""
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(prices, dtype=np.float64)))
    return np.round(prices * scale) / scale
