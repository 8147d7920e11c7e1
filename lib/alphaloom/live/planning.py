"""Tomorrow's orders: one more day of the backtest, from real holdings.

1. The day's bars must be current and whole, and the model young enough.
2. On the eve of a rebalance the backtest's strategy gives a target, and its planner the orders. On other days the
   orders are what is left of the last ones.
3. They are cut to what the account can sell, and written as tickets.
"""

import logging
import math
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest.exchange import Exchange
from alphaloom.backtest.simulation import strategy_of
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.live.book import Book, book_of, by_symbol
from alphaloom.live.calendar import Calendar
from alphaloom.live.exposures import Exposures
from alphaloom.live.holdings import Holdings
from alphaloom.live.journal import AccountRecord, Action, Entry, Journal
from alphaloom.live.schedule import is_rebalance, missed_rebalance
from alphaloom.live.tickets import tickets
from alphaloom.live.unfinished import unfinished_orders
from alphaloom.live.versions import Card
from alphaloom.live.wording import named
from alphaloom.market import Panel
from alphaloom.methods import Model
from alphaloom.methods.ranking import day_of, partial_delivery, ranked_list
from alphaloom.params import BacktestParams, Params
from alphaloom.portfolio import History, Skill, Strategy, Target, Terms, plan_orders
from alphaloom.portfolio.terms import BUY
from alphaloom.types import Floats

logger = logging.getLogger(__name__)

_MOST_CASH = 1e15
_NOT_FOR_ONE_ACCOUNT = {
    "sleeves": "keeps several accounts, which start on different days",
    "weights": "trades a table of weights, and no model",
}


@dataclass(frozen=True, eq=False)
class Plan:
    """A day's `orders`, sales first, and the ranked `scores` behind them.

    `exposures` has the forecast tracking error and the active exposures, `before` and `after` the orders.
    `account` is what the journal keeps, such as the `action`, the `trade_date` and the holdings `left_alone`.
    """

    orders: pd.DataFrame
    scores: pd.DataFrame
    exposures: pd.DataFrame
    account: AccountRecord

    @property
    def turnover(self) -> float:
        """One way, as a share of the account."""
        return float(self.orders["amount"].sum()) / 2 / self.account.value

    @property
    def cash_after(self) -> float:
        """If every order fills at its reference price and estimated cost."""
        proceeds = self.orders["amount"].where(self.orders["side"] == "sell", -self.orders["amount"])
        return self.account.cash + float(proceeds.sum() - self.orders["estimated_cost"].sum())


def checked_calendar(panel: Panel, asked: Any, params: Params) -> Calendar:
    """The calendar from a day that orders can be planned on: the newest, if it is current, or the date `asked` for."""
    day = day_of(panel, asked)
    calendar = Calendar.around(panel, day, params.live.calendar)
    if asked is None and not panel.synthetic:
        calendar.require_current()
    calendar.require_no_gap()
    if finding := partial_delivery(panel, day):
        raise InputError(f"{finding}. No orders are made from part of a day: wait for the rest")
    quotes = (panel.quotes["close"], panel.quotes["volume"])
    if day and all(np.array_equal(values[day - 1], values[day], equal_nan=True) for values in quotes):
        raise InputError(f"the bars of {calendar.today} are stale: every close and volume repeats the day before")
    return calendar


def plan_day(
    model: Model,
    card: Card,
    panel: Panel,
    calendar: Calendar,
    holdings: Holdings,
    cash: float,
    params: Params,
    journal: Journal | None = None,
    now: bool = False,
) -> Plan:
    """The orders for the trading day after the calendar's today. `now` rebalances off the schedule."""
    trading, today = params.backtest, calendar.today
    day = panel.days_between(today, today).start
    _require_usable(model, card, panel, today, params)
    if not (math.isfinite(cash) and abs(cash) <= _MOST_CASH):
        raise InputError(f"the cash should be an amount of money, not {cash}")
    if holdings.as_of and holdings.as_of > calendar.tomorrow.astype(date):
        raise InputError(f"the holdings are dated {holdings.as_of}, after {calendar.tomorrow}, the day of these orders")
    ranking = ranked_list(model, panel, today)

    earlier = [entry for entry in journal.accounts() if entry.date < today.astype(date)] if journal else []
    previous = earlier[-1] if earlier else None
    exchange = Exchange(panel, slice(day, day + 1), trading)
    book = book_of(holdings, cash, exchange, previous)
    terms = _real_terms(exchange, book)
    value = book.positions.value(terms.price)
    if value <= 0:
        raise InputError(f"the cash and the holdings that have bars come to {value:,.2f}: there is nothing to trade")
    view = History(panel, exchange.days, exchange.listed, exchange.usual_days_per_year).view(0)
    scores = Signal(ranking).grid(panel, exchange.days)

    orders = unfinished_orders(previous, book, panel, day) if previous else np.zeros(len(panel.symbols))
    dates = panel.dates[: day + 1]
    action: Action
    if now or is_rebalance(calendar, dates, trading.interval, earlier):
        target = strategy_for(card, trading, dates[0]).target(scores, view, book.positions, terms)
        _check_mandate(target)
        orders = _rebalancing_orders(target, book, terms)
        action, works, risk = "rebalance", target.works, target.risk
    else:
        if missed := missed_rebalance(dates, trading.interval, earlier):
            logger.warning(f"No orders were planned for the rebalance of {missed}. To make it up, add --now.")
            orders[:] = 0
        orders = _in_lots(orders, book, terms)
        action, risk = "follow_up" if orders.any() else "hold", None
        works = previous.account.works if previous else "none"

    _tell_of_prices(exchange, book, terms)
    held = book.positions.shares
    exposures = Exposures(view, book.positions, terms, trading, risk)
    table = pd.DataFrame({"before": exposures.of(held), "after": exposures.of(held + orders)})
    is_split = book.reported != held
    account = AccountRecord(
        action=action,
        trade_date=calendar.tomorrow.astype(date),
        cash=book.positions.cash,
        value=value,
        shares=by_symbol(held, panel),
        reported=by_symbol(book.reported * is_split, panel),
        left_alone=book.left_alone,
        orders=by_symbol(orders, panel),
        works=works,
        before=table["before"].to_dict(),
        after=table["after"].to_dict(),
        tilts=exposures.tilts(scores[0]),
        settings=trading,
    )
    return Plan(
        tickets(panel, day, calendar.tomorrow, orders, held, terms, params.live.limit_band), ranking, table, account
    )


def issue(plan: Plan, card: Card, panel: Panel, journal: Journal) -> Entry:
    """Record a plan. Do so before its orders go anywhere."""
    return journal.append(card, panel, plan.scores, plan.account, plan.orders)


def strategy_for(card: Card, trading: BacktestParams, since: Any) -> Strategy:
    """The backtest's strategy, with the skill that the model showed on validation."""
    return strategy_of(trading, {since: Skill(**card.skill)} if card.skill else {})


def _require_usable(model: Model, card: Card, panel: Panel, today: np.datetime64, params: Params) -> None:
    strategy = params.backtest.strategy_name
    if strategy in _NOT_FOR_ONE_ACCOUNT:
        raise InputError(f"backtest.strategy: {strategy} {_NOT_FOR_ONE_ACCOUNT[strategy]}, so it gives no orders")
    if model.origin == "synthetic" and not panel.synthetic:
        raise InputError("the model was fitted on the synthetic demo market, and these bars are yours: fit it on them")
    if card.age(today) > params.live.max_age:
        raise InputError(
            f"the model is too old: it learnt until {card.learnt_until}, {card.age(today):,} days before {today}, "
            f"and live.max_age is {params.live.max_age}. Refit it with `alphaloom live`"
        )


def _real_terms(exchange: Exchange, book: Book) -> Terms:
    """The backtest's terms, in whole shares at the least. A holding with nothing to sell is as good as locked."""
    terms = exchange.foreseen_terms(0)
    is_frozen = (book.positions.shares > 0) & (book.sellable == 0)
    return replace(terms, least=terms.least.clip(1), step=terms.step.clip(1), limit_down=terms.limit_down | is_frozen)


def _check_mandate(target: Target) -> None:
    for limit, allowed, planned in target.breaches:
        if limit == "solver":
            raise InputError("the optimiser found no portfolio for this mandate and these holdings")
        if limit == "max_turnover":
            raise InputError(
                f"the orders would turn over {planned:.1%} of the account, and backtest.max_turnover is {allowed:.1%}. "
                "Check the holdings and the cash. To allow it this once, raise that with --set"
            )
    for limit, allowed, planned in target.breaches:
        logger.warning(f"The mandate's {limit} of {allowed:.4g} can't be kept: the orders leave it at {planned:.4g}.")


def _rebalancing_orders(target: Target, book: Book, terms: Terms) -> Floats:
    """The backtest's orders, but for those that it places only to record that they are blocked."""
    held, value = book.positions.shares, book.positions.value(terms.price)
    least_weights = (held - _most_to_sell(book, terms)) * terms.price / value
    weights = np.where(book.sellable < held, np.maximum(target.weights, least_weights), target.weights)
    weights[~terms.traded] = np.nan
    orders = plan_orders(replace(target, weights=weights), book.positions, terms).shares
    is_unfunded = (orders > 0) & (orders != -held) & ~terms.can_trade(BUY)
    return _in_lots(np.where(is_unfunded, 0, orders), book, terms)


def _most_to_sell(book: Book, terms: Terms) -> Floats:
    """Where some shares can't be sold, the whole lots of those that can. Elsewhere there is no limit."""
    lots = terms.whole_lots(np.arange(len(book.sellable)), book.sellable.clip(0))
    return np.where(book.sellable < book.positions.shares, lots, np.inf)


def _in_lots(orders: Floats, book: Book, terms: Terms) -> Floats:
    """Whole lots, within the sellable shares. A position may be closed whole."""
    orders = np.maximum(orders, -_most_to_sell(book, terms))
    lots = np.sign(orders) * terms.whole_lots(np.arange(len(orders)), np.abs(orders))
    return np.where(orders == -book.positions.shares, orders, lots) + 0.0


def _tell_of_prices(exchange: Exchange, book: Book, terms: Terms) -> None:
    symbols, held = np.array(exchange.symbols), book.positions.shares
    if not exchange.panel.raw_prices:
        logger.warning("The bars have no raw prices. The orders are right only if the last close is the traded price.")
    if exchange.market == "none" and not exchange.panel.synthetic:
        logger.warning("No market's rules apply, so a lot is one share. Set data.market to cn, us or jp for theirs.")
    if (halted := (held != 0) & ~terms.traded).any():
        logger.warning(
            f"These holdings didn't trade, and count at their last price: {named(symbols[halted].tolist())}."
        )
    if (frozen := book.sellable < held).any():
        logger.info(f"Sales are held to the sellable shares of {named(symbols[frozen].tolist())}.")
