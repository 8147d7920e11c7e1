"""From a target to orders in whole lots. Planning changes no account, so it serves a backtest and a live one alike."""

from typing import NamedTuple

import numpy as np

from alphaloom.portfolio.strategy import Positions, Target
from alphaloom.portfolio.terms import BUY, SELL, Terms
from alphaloom.types import Flags, Floats, Integers

_DUST = 1e-9  # of the account's value
# Less cash than this share of the account isn't worth a round of top-ups.
_IDLE_CASH = 0.01


class Orders(NamedTuple):
    """The `shares` of each stock to buy, or to sell if negative, and the side of any that came to less than a lot."""

    shares: Floats
    below_one_lot: Integers


def plan_orders(target: Target, positions: Positions, terms: Terms) -> Orders:
    """The orders that take an account to a target. Purchases fit the cash that the sales are expected to leave."""
    held, value = positions.shares, max(positions.value(terms.price), 0.0)
    wanted = np.nan_to_num(target.weights * value / terms.price - held)
    wanted[np.abs(wanted) * terms.price < _DUST * value] = 0
    closed = ~terms.member  # these can only be reduced
    wanted[closed] = wanted[closed].clip(np.minimum(-held[closed], 0), np.maximum(-held[closed], 0))

    shares = np.zeros(len(held))
    sales = np.flatnonzero(wanted < 0)
    shares[sales] = -_sale_sizes(sales, -wanted[sales], held[sales], target.weights[sales] >= 0, terms)
    cash = positions.cash - terms.outlay(sales, shares[sales]).clip(max=0).sum()
    purchases = np.flatnonzero(wanted > 0)
    covers = wanted[purchases] == -held[purchases]
    shares[purchases] = np.where(covers, wanted[purchases], terms.whole_lots(purchases, wanted[purchases]))
    open_ = purchases[~covers & terms.can_trade(BUY)[purchases]]
    cash -= terms.outlay(purchases[covers], shares[purchases[covers]]).sum()
    shares[open_] = terms.purchases_within(open_, wanted[open_], cash)

    if target.slots:
        stocks, budgets = _fill_slots(target, positions, shares, terms)
        wanted[stocks] = terms.affordable(stocks, budgets)
        shares[stocks] = terms.whole_lots(stocks, wanted[stocks])
    return Orders(shares, np.where((shares == 0) & (held == 0), np.sign(wanted), 0).astype(np.int64))


def _sale_sizes(stocks: Integers, wanted: Floats, held: Floats, stays_long: Flags, terms: Terms) -> Floats:
    """To the nearest lot, except that a holding may be sold whole."""
    nearest = terms.whole_lots(stocks, wanted + terms.step[stocks] / 2)
    return np.where(stays_long & (np.maximum(nearest, wanted) >= held), held, nearest)


def _fill_slots(target: Target, positions: Positions, orders: Floats, terms: Terms) -> tuple[Integers, Floats]:
    """The stocks to buy, and the money for each. None is taken above an equal share of the account.

    A sale that can't be finished keeps its slot. A newcomer that can't be bought gives its place to the next,
    and is ordered all the same, so that the block is recorded.
    """
    sales = np.flatnonzero((orders < 0) & terms.can_trade(SELL))
    sold = np.minimum(-orders[sales], terms.share_cap[sales])
    sold = np.where(sold == -orders[sales], sold, terms.whole_lots(sales, sold))
    cash = positions.cash - terms.outlay(sales, -sold).sum()
    kept = len(positions.held) - int(np.sum(sold == positions.shares[sales]))

    can_buy = terms.can_trade(BUY)
    candidates = target.newcomers[(terms.member & (positions.shares == 0))[target.newcomers]]
    free = max(0, target.slots - kept)
    newcomers = candidates[: np.searchsorted(can_buy[candidates].cumsum(), free) + 1] if free else candidates[:0]
    bought = int(can_buy[newcomers].sum())
    value = positions.value(terms.price)
    share = value / max(1, min(target.slots, kept + len(candidates)))
    budget = min(share, cash / max(1, bought))
    cash -= budget * bought

    holdings = np.flatnonzero((positions.shares > 0) & np.isnan(target.weights) & terms.member & can_buy)
    if cash < _IDLE_CASH * value:
        holdings = holdings[:0]
    top_ups = _levelled(positions.shares[holdings] * terms.price[holdings], cash, share)
    return np.append(newcomers, holdings), np.append(np.full(len(newcomers), budget), top_ups)


def _levelled(amounts: Floats, cash: float, ceiling: float) -> Floats:
    """What each amount gets when the cash raises the smallest to one level, which is at most `ceiling`."""
    levels = (cash + np.sort(amounts).cumsum()) / np.arange(1, len(amounts) + 1)
    return np.maximum(levels.min(initial=ceiling) - amounts, 0)
