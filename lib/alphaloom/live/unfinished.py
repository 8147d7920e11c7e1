"""What is left of the last orders. They are tried again just where a backtest would try them again."""

import logging

import numpy as np

from alphaloom.backtest.account import Account
from alphaloom.backtest.exchange import Exchange
from alphaloom.live.book import Book, by_stock
from alphaloom.live.journal import Entry
from alphaloom.live.wording import named
from alphaloom.market import Panel
from alphaloom.portfolio import Orders
from alphaloom.types import Floats

logger = logging.getLogger(__name__)


def unfinished_orders(previous: Entry, book: Book, panel: Panel, day: int) -> Floats:
    """Those that a suspension, a price limit or the volume held back, less what the holdings show as done.

    An order that the market allowed is never repeated: if the holdings were merely out of date, it would be doubled.
    """
    record, then = previous.account, panel.days_between(previous.date, previous.date)
    ordered = by_stock(record.orders, panel)
    if not ordered.any() or then.start == then.stop:
        return np.zeros(len(ordered))
    exchange = Exchange(panel, slice(then.start, day + 1), record.settings)
    account = Account(exchange, record.cash, by_stock(record.shares, panel))
    account.place(Orders(ordered, np.zeros(len(ordered), np.int64)))
    account.advance(1)
    account.work(exchange.terms(1), record.works)
    for later in range(2, len(exchange.dates)):  # days on which the job didn't run, and nothing was sent
        account.advance(later)

    is_untouched = book.reported == by_stock(record.shares | record.reported, panel)
    fills = [fill.stocks for fill in account.fills if not fill.settled]
    fillable = np.concatenate(fills) if fills else np.zeros(0, np.int64)
    if len(fillable) and is_untouched[ordered != 0].all():
        logger.warning(
            f"The holdings show none of the orders for {record.trade_date} as filled. "
            "If any were sent, the holdings are out of date: export them again before you send more."
        )
        return np.zeros(len(ordered))
    if len(lapsed := fillable[is_untouched[fillable]]):
        symbols = named([panel.symbols[stock] for stock in np.sort(lapsed)])
        logger.warning(f"These orders for {record.trade_date} could have been filled, weren't, and lapse: {symbols}.")
    held, still_open = book.positions.shares, account.orders
    left = (account.shares + still_open - held).clip(np.minimum(still_open, 0), np.maximum(still_open, 0))
    closes = (still_open != 0) & np.isclose(still_open, -account.shares) & np.isclose(left, -held)
    return np.where(closes, -held, left)
