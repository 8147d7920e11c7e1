"""Cash, shares, open orders and a log of fills. Only this file changes them.

A stock trades at most once a day, so shares bought on one day can't be sold before the next (T+1).
Sales come first, and their proceeds can buy on the same day.
"""

from typing import NamedTuple

import numpy as np

from alphaloom.backtest.exchange import Exchange
from alphaloom.portfolio import Orders, Positions, Terms
from alphaloom.portfolio.strategy import Works
from alphaloom.portfolio.terms import BUY, SELL
from alphaloom.types import Flags, Floats, Integers

REASONS = ("suspended", "limit_up", "limit_down", "volume_cap", "below_one_lot")
_FACTOR_ROUNDING = 1e-6


class Fills(NamedTuple):
    day: int
    stocks: Integers
    shares: Floats
    prices: Floats
    costs: Floats
    settled: bool  # at a delisting


class Blocks(NamedTuple):
    day: int
    stocks: Integers
    side: int
    reason: int


class Account:
    """An account on an exchange. `orders` holds the shares of each stock that are still to be bought or sold."""

    def __init__(self, exchange: Exchange, capital: float, shares: Floats | None = None) -> None:
        """It starts with `capital` in cash, and any `shares`, at the first day's close."""
        self.exchange = exchange
        self.cash = capital
        self.day = 0
        self.shares = np.zeros(len(exchange.symbols)) if shares is None else shares.copy()
        self.orders = np.zeros(len(exchange.symbols))
        # As it was when each holding or order was last scaled.
        self._factor = np.where(self.shares != 0, exchange.factor[0], 1.0)
        self.fills: list[Fills] = []
        self.blocked: list[Blocks] = []
        self.borrow_costs = np.zeros(len(exchange.dates))

    @property
    def positions(self) -> Positions:
        return Positions(self.shares.copy(), self.cash)

    @property
    def value(self) -> float:
        return Positions(self.shares, self.cash).value(self.exchange.price[self.day])

    def advance(self, day: int) -> None:
        """Carry the holdings and orders to a day: borrow costs, splits and dividends, then delistings."""
        exchange, stocks = self.exchange, np.flatnonzero((self.shares != 0) | (self.orders != 0))
        short_value = -self.shares[stocks].clip(max=0) @ exchange.price[self.day, stocks]
        self.borrow_costs[day] = exchange.daily_borrow * short_value
        self.cash -= self.borrow_costs[day]
        self.day = day

        change = exchange.factor[day, stocks] / self._factor[stocks]
        moved = np.abs(change - 1) > _FACTOR_ROUNDING
        if moved.any():
            for quantities in (self.shares, self.orders):
                scaled = quantities[stocks[moved]] * change[moved]
                is_whole = np.abs(np.round(scaled) - scaled) < _FACTOR_ROUNDING * np.abs(scaled)
                quantities[stocks[moved]] = np.where(is_whole, np.round(scaled), scaled)
            self._factor[stocks[moved]] *= change[moved]
        if len(gone := stocks[exchange.delisted[day, stocks]]):
            prices = exchange.price[day, gone] * exchange.recovery[day, gone]
            self._book(Fills(day, gone, -self.shares[gone], prices, np.zeros(len(gone)), settled=True))
            self.orders[gone] = 0

    def place(self, orders: Orders) -> None:
        """Replace the open orders with these, which are in today's shares."""
        self.orders = orders.shares.copy()
        fresh = (self.orders != 0) & (self.shares == 0)
        self._factor[fresh] = self.exchange.factor[self.day, fresh]
        for side in (BUY, SELL):
            self._block(np.flatnonzero(orders.below_one_lot == side), side, "below_one_lot")

    def work(self, terms: Terms, works: Works) -> None:
        """Fill what today allows, and cancel the rest unless it is to be tried again."""
        capped = self.fill(terms)
        if not (works == "all" or (works == "capped" and capped.any())):
            self.orders[:] = 0

    def fill(self, terms: Terms) -> Flags:
        """Fill what today allows of the open orders, and say which stocks' volume held theirs back.

        What a block or the volume held back stays open, and so do purchases that wait for the cash of such sales.
        """
        closed = ~terms.member  # these can only be reduced
        held = self.shares[closed]
        self.orders[closed] = self.orders[closed].clip(np.minimum(-held, 0), np.maximum(-held, 0))
        capped = terms.traded & (np.abs(self.orders) > terms.share_cap)
        sales, purchases = self._allowed(SELL, terms), self._allowed(BUY, terms)

        shares = -self._sized(sales, SELL, terms)
        if self.cash < terms.min_fee[sales].sum():  # a sale that doesn't cover its own fee would overdraw the account
            shares[terms.outlay(sales, shares) > 0] = 0
        self._trade(sales, shares, terms)
        self.orders[sales[~capped[sales]]] = 0

        shares = self._sized(purchases, BUY, terms)
        is_short_of_cash = terms.outlay(purchases, shares).sum() > self.cash
        if is_short_of_cash:
            shares = np.minimum(shares, terms.purchases_within(purchases, shares, self.cash))
        self._trade(purchases, shares, terms)
        if not (is_short_of_cash and (self.orders < 0).any()):
            self.orders[purchases[~capped[purchases]]] = 0
        return capped & np.where(self.orders > 0, terms.can_trade(BUY), terms.can_trade(SELL))

    def _allowed(self, side: int, terms: Terms) -> Integers:
        stocks = np.flatnonzero(side * self.orders > 0)
        locked = (terms.limit_up if side == BUY else terms.limit_down)[stocks]
        self._block(stocks[~terms.traded[stocks]], side, "suspended")
        self._block(stocks[locked], side, "limit_up" if side == BUY else "limit_down")
        return stocks[terms.traded[stocks] & ~locked]

    def _sized(self, stocks: Integers, side: int, terms: Terms) -> Floats:
        """Within the volume cap and in whole lots, except that a position may be closed whole."""
        ordered, cap = side * self.orders[stocks], terms.share_cap[stocks]
        self._block(stocks[ordered > cap], side, "volume_cap")
        closes = (self.orders[stocks] == -self.shares[stocks]) & (ordered <= cap)
        return np.where(closes, ordered, terms.whole_lots(stocks, np.minimum(ordered, cap)))

    def _block(self, stocks: Integers, side: int, reason: str) -> None:
        if len(stocks):
            self.blocked.append(Blocks(self.day, stocks, side, REASONS.index(reason)))

    def _trade(self, stocks: Integers, shares: Floats, terms: Terms) -> None:
        self._book(Fills(self.day, stocks, shares, terms.price[stocks], terms.costs(stocks, shares), settled=False))
        self.orders[stocks] -= shares

    def _book(self, fills: Fills) -> None:
        if (done := fills.shares != 0).any():
            stocks, shares, prices, costs = (column[done] for column in fills[1:5])
            self.cash -= float(shares @ prices + costs.sum())
            self.shares[stocks] += shares
            self.fills.append(Fills(fills.day, stocks, shares, prices, costs, fills.settled))
