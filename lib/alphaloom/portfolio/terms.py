"""The terms on which stocks trade on one day: prices, blocks, lots and costs."""

from dataclasses import dataclass

import numpy as np

from alphaloom.types import Flags, Floats, Integers

BUY, SELL = 1, -1
_LOT_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Terms:
    """One day's terms, as they were or as they are foreseen on the evening before. Each array is by stock.

    A trade of x in money costs max(`commission` x, `min_fee`) + its side's rate x + `impact` x^1.5.
    """

    price: Floats
    traded: Flags
    member: Flags  # only members can be opened or added to
    limit_up: Flags
    limit_down: Flags
    share_cap: Floats
    least: Floats  # the smallest order
    step: Floats  # the step above it; 0 allows any fraction
    commission: float
    min_fee: Floats
    buy_rate: Floats
    sell_rate: Floats
    impact: Floats
    daily_borrow: float

    def can_trade(self, side: int) -> Flags:
        return self.traded & ~(self.limit_up if side == BUY else self.limit_down)

    def costs(self, stocks: Integers, shares: Floats) -> Floats:
        """What each trade costs. Shares are negative for a sale."""
        amount = np.abs(shares) * self.price[stocks]
        rate = np.where(shares > 0, self.buy_rate[stocks], self.sell_rate[stocks])
        fee = np.where(shares != 0, np.maximum(amount * self.commission, self.min_fee[stocks]), 0)
        return fee + amount * (rate + self.impact[stocks] * np.sqrt(amount))

    def outlay(self, stocks: Integers, shares: Floats) -> Floats:
        """The cash that each trade takes, costs included. It is negative for a sale that brings some in."""
        return shares * self.price[stocks] + self.costs(stocks, shares)

    def affordable(self, stocks: Integers, budget: Floats | float) -> Floats:
        """How many shares of each stock a budget buys, costs included, before rounding to lots."""
        markup = 1 + self.buy_rate[stocks] + self.impact[stocks] * np.sqrt(np.maximum(budget, 0))
        amount = np.minimum(budget / (markup + self.commission), (budget - self.min_fee[stocks]) / markup)
        return np.maximum(amount, 0) / self.price[stocks]

    def whole_lots(self, stocks: Integers, shares: Floats) -> Floats:
        """The most of each positive quantity that can be traded."""
        step = self.step[stocks]
        rounded = np.where(step > 0, np.floor(shares / np.maximum(step, 1) + _LOT_ROUNDING) * step, shares)
        return np.where(rounded >= self.least[stocks], rounded, 0.0)

    def purchases_within(self, stocks: Integers, shares: Floats, cash: float) -> Floats:
        """Purchases in whole lots. If the cash can't pay for all, each shrinks by the same share.

        Rounding each down would leave a small account in cash, so those nearest another lot get it while cash lasts.
        """
        if not len(stocks):
            return shares
        needed = self.outlay(stocks, shares)
        budget = min(max(cash, 0.0), float(needed.sum()))
        if budget < needed.sum():
            shares = np.minimum(shares, self.affordable(stocks, needed * (budget / needed.sum())))
        lots = self.whole_lots(stocks, shares)
        larger = np.maximum(lots + self.step[stocks], self.least[stocks])
        short = np.flatnonzero((shares - lots > _LOT_ROUNDING * shares) & (larger <= self.share_cap[stocks]))
        short = short[np.argsort((lots - shares)[short] / (larger - lots)[short], kind="stable")]
        spent = self.outlay(stocks, lots)
        extra = self.outlay(stocks[short], larger[short]) - spent[short]
        raised = short[extra.cumsum() <= budget - spent.sum()]
        lots[raised] = larger[raised]
        return lots
