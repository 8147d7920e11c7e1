"""Orders as a broker takes them: sales first, each with a limit price on the exchange's ticks."""

import numpy as np
import pandas as pd

from alphaloom.market import Panel, a_shares
from alphaloom.market.symbols import board, market_of, under_chinese_rules
from alphaloom.portfolio import Terms
from alphaloom.types import Floats, Integers

# Tokyo's usual ticks, and the price up to which each holds. Its larger stocks' finer ticks divide these.
_TOKYO_TICKS = {
    3e3: 1,
    5e3: 5,
    3e4: 10,
    5e4: 50,
    3e5: 100,
    5e5: 500,
    3e6: 1e3,
    5e6: 5e3,
    3e7: 1e4,
    5e7: 5e4,
    np.inf: 1e5,
}
_ROUNDING = 1e-6  # of a tick


def tickets(
    panel: Panel, day: int, tomorrow: np.datetime64, orders: Floats, held: Floats, terms: Terms, band: float
) -> pd.DataFrame:
    """A row for each order of so many shares, which are negative for a sale. Within a side, the largest come first."""
    stocks = np.flatnonzero(orders)
    amounts = np.abs(orders[stocks]) * terms.price[stocks]
    stocks = stocks[np.lexsort((-amounts, orders[stocks] > 0))]
    shares, price = orders[stocks], terms.price[stocks]
    return pd.DataFrame(
        {
            "symbol": pd.array([panel.symbols[stock] for stock in stocks], "string"),
            "side": np.where(shares > 0, "buy", "sell"),
            "shares": np.abs(shares),
            "reference_price": price,
            "limit_price": limit_prices(panel, day, tomorrow, stocks, price, np.sign(shares), band),
            "amount": (np.abs(shares) * price).round(2),
            "estimated_cost": terms.costs(stocks, shares).round(2),
            "held": held[stocks],
            "trade_date": str(tomorrow),
        }
    )


def limit_prices(
    panel: Panel, day: int, tomorrow: np.datetime64, stocks: Integers, price: Floats, side: Floats, band: float
) -> Floats:
    """`band` above the `price` for a purchase and below it for a sale, but never past China's daily limit."""
    symbols = [panel.symbols[stock] for stock in stocks]
    chinese = under_chinese_rules(symbols, panel.rules)
    boards = np.array([board(symbol) for symbol in symbols], str)
    wanted = price * (1 + side * band)
    if market_of(panel.symbols, panel.rules) == "jp":
        tick = np.array(list(_TOKYO_TICKS.values()))[np.searchsorted(list(_TOKYO_TICKS), wanted)]
    else:
        tick = np.where(wanted < 1, 0.0001, 0.01)
    tick = np.where(chinese, np.where(np.isin(boards, a_shares.FUND_BOARDS), 0.001, 0.01), tick)
    # Towards the price, but a band under one tick must not leave the limit on the wrong side of it.
    ticks = np.maximum(np.floor(side * wanted / tick + _ROUNDING), np.ceil(side * price / tick - _ROUNDING))

    is_st = panel.quotes["is_st"][day, stocks] > 0 if "is_st" in panel.quotes else np.zeros(len(stocks), bool)
    percent = a_shares.limit_percent(boards, np.arange(len(stocks)), np.full(len(stocks), tomorrow), is_st)
    furthest = a_shares.limit_ticks(np.round(price / tick), side * percent, inward=boards == "beijing")
    ticks = np.where(chinese, np.fmin(ticks, side * furthest), ticks)
    return np.round(side * ticks * tick, 4)
