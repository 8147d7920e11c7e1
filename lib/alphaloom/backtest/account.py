"""Cash, shares and a log of orders. Only this file changes them.

Each rebalance makes at most one trade in a stock, at the close, so shares bought on one day can't
be sold before the next (T+1). Sales come first, and their proceeds can buy on the same day.
"""

from typing import NamedTuple

import numpy as np

from alphaloom.backtest.exchange import Exchange
from alphaloom.types import Flags, Floats, Integers

REASONS = ("suspended", "limit_up", "limit_down", "volume_cap", "below_one_lot")
_NO_STOCKS = np.empty(0, np.int64)
_FACTOR_ROUNDING = 1e-6
_DUST = 1e-9  # of the account's value


class Wish(NamedTuple):
    """What a strategy wants to hold.

    `weights` are shares of the account's value, and NaN leaves a holding as it is. `newcomers` are
    taken in order until the account holds `slots` stocks, and split its cash equally.
    """

    weights: Floats
    newcomers: Integers = _NO_STOCKS
    slots: int = 0


class Account:
    def __init__(self, exchange: Exchange, capital: float) -> None:
        self.exchange, self.cash, self.day = exchange, capital, 0
        self.shares = np.zeros(len(exchange.symbols))
        self._factor = np.ones(len(exchange.symbols))  # as it was when each holding was last scaled
        self.fills: list[tuple[int, Integers, Floats, Floats, Floats, bool]] = []
        self.blocked: list[tuple[int, Integers, int, int]] = []  # day, stocks, side, reason
        self.borrow_costs = np.zeros(len(exchange.dates))

    @property
    def held(self) -> Integers:
        return self.shares.nonzero()[0]

    @property
    def value(self) -> float:
        held = self.held
        return self.cash + float(self.shares[held] @ self.exchange.price[self.day, held])

    def advance(self, day: int) -> None:
        """Carry the holdings to a day's close: borrow costs, splits and dividends, then delistings."""
        exchange, held = self.exchange, self.held
        short_value = -self.shares[held].clip(max=0) @ exchange.price[self.day, held]
        self.borrow_costs[day] = exchange.daily_borrow * short_value
        self.cash -= self.borrow_costs[day]
        self.day = day
        change = exchange.factor[day, held] / self._factor[held]
        moved = np.abs(change - 1) > _FACTOR_ROUNDING
        if moved.any():
            scaled = self.shares[held[moved]] * change[moved]
            is_whole = np.abs(np.round(scaled) / scaled - 1) < _FACTOR_ROUNDING
            self.shares[held[moved]] = np.where(is_whole, np.round(scaled), scaled)
            self._factor[held[moved]] *= change[moved]
        gone = held[exchange.delisted[day, held]]
        self._fill(gone, -self.shares[gone], settled=True)

    def follow(self, wish: Wish) -> None:
        price, value = self.exchange.price[self.day], max(self.value, 0.0)
        wanted = wish.weights * value / price - self.shares
        wanted[np.abs(wanted) * price < _DUST * value] = 0
        # Only today's members can be opened or added to.
        closed = ~self.exchange.universe[self.day] & self.exchange.traded[self.day]
        wanted[closed] = wanted[closed].clip(np.minimum(-self.shares[closed], 0), np.maximum(-self.shares[closed], 0))

        sales = self._allowed((wanted < 0).nonzero()[0], -1)
        self._fill(sales, -self._sized(sales, -wanted[sales], -1))
        purchases = self._allowed((wanted > 0).nonzero()[0], 1)
        self._buy(purchases, wanted[purchases])
        newcomers = self._first_allowed(wish.newcomers, wish.slots - len(self.held))
        self._buy(newcomers, self._affordable(newcomers, self.cash / max(1, len(newcomers))))

    def _buy(self, stocks: Integers, shares: Floats) -> None:
        """If the cash can't pay for all, each purchase shrinks by the same share."""
        if not len(stocks):
            return
        amounts = shares * self.exchange.price[self.day, stocks]
        needed = amounts + self._costs(stocks, amounts)
        if needed.sum() > self.cash:
            shares = self._affordable(stocks, needed * (self.cash / needed.sum())).clip(max=shares)
        self._fill(stocks, self._sized(stocks, shares, 1))

    def _affordable(self, stocks: Integers, budget: Floats | float) -> Floats:
        exchange = self.exchange
        markup = 1 + exchange.slippage + exchange.duty[0, self.day] * exchange.pays_duty[stocks]
        amount = np.minimum(budget / (markup + exchange.commission), (budget - exchange.min_fee[stocks]) / markup)
        return np.maximum(amount, 0) / exchange.price[self.day, stocks]

    def _costs(self, stocks: Integers, amounts: Floats) -> Floats:
        """Of trades whose amounts are positive for purchases."""
        exchange, size = self.exchange, np.abs(amounts)
        duty = np.where(amounts > 0, *exchange.duty[:, self.day]) * exchange.pays_duty[stocks]
        return np.maximum(size * exchange.commission, exchange.min_fee[stocks]) + size * (exchange.slippage + duty)

    def _allowed(self, stocks: Integers, side: int) -> Integers:
        exchange = self.exchange
        suspended = ~exchange.traded[self.day, stocks]
        locked = (exchange.limit_up if side > 0 else exchange.limit_down)[self.day, stocks]
        self._block(stocks, suspended, side, "suspended")
        self._block(stocks, locked, side, "limit_up" if side > 0 else "limit_down")
        return stocks[~(suspended | locked)]

    def _first_allowed(self, candidates: Integers, count: int) -> Integers:
        """A candidate that can't be bought gives its place to the next."""
        if count <= 0:
            return _NO_STOCKS
        exchange = self.exchange
        candidates = candidates[(exchange.universe[self.day] | ~exchange.traded[self.day])[candidates]]
        open_ = exchange.traded[self.day, candidates] & ~exchange.limit_up[self.day, candidates]
        return self._allowed(candidates[: np.searchsorted(open_.cumsum(), count) + 1], 1)

    def _sized(self, stocks: Integers, shares: Floats, side: int) -> Floats:
        """Within the volume cap and in whole lots, except that a position may be closed whole."""
        cap = self.exchange.share_cap[self.day, stocks]
        closes = (shares == -side * self.shares[stocks]) & (shares <= cap)
        sized = np.where(closes, shares, self.exchange.whole_lots(stocks, np.minimum(shares, cap)))
        if side < 0:  # a sale that doesn't cover its own fee would overdraw the account
            amounts = sized * self.exchange.price[self.day, stocks]
            sized[(self._costs(stocks, -amounts) > amounts) & (self.cash < self.exchange.min_fee[stocks].sum())] = 0
        self._block(stocks, shares > cap, side, "volume_cap")
        self._block(stocks, (sized == 0) & (shares <= cap) & (self.shares[stocks] == 0), side, "below_one_lot")
        return sized

    def _block(self, stocks: Integers, blocked: Flags, side: int, reason: str) -> None:
        if blocked.any():
            self.blocked.append((self.day, stocks[blocked], side, REASONS.index(reason)))

    def _fill(self, stocks: Integers, shares: Floats, settled: bool = False) -> None:
        stocks, shares = stocks[shares != 0], shares[shares != 0]
        if not len(stocks):
            return
        price = self.exchange.price[self.day, stocks] * self.exchange.recovery[self.day, stocks]
        amounts = shares * price
        costs = np.zeros(len(stocks)) if settled else self._costs(stocks, amounts)
        self.cash -= float(amounts.sum() + costs.sum())
        self.shares[stocks] += shares
        self._factor[stocks] = self.exchange.factor[self.day, stocks]
        self.fills.append((self.day, stocks, shares, price, costs, settled))
