"""An account run through the days, and its records as tables."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest.account import REASONS, Account
from alphaloom.backtest.exchange import Exchange
from alphaloom.backtest.figures import returns_of
from alphaloom.portfolio import Positions, Target, Terms, plan_orders
from alphaloom.portfolio.strategy import Breach
from alphaloom.types import Floats, Integers


class Ledger:
    """An account's run. On the evening before each of the `rebalances`, `decide` gives the target from that day.

    It starts with `capital` in cash, and any `shares`.
    """

    def __init__(
        self,
        exchange: Exchange,
        capital: float,
        rebalances: Collection[int],
        decide: Callable[[int, Positions, Terms], Target],
        shares: Floats | None = None,
    ) -> None:
        self.account = account = Account(exchange, capital, shares)
        self.values, self.cash = np.empty((2, len(exchange.dates)))
        self.positions: list[tuple[int, Integers, Floats]] = []
        self.orders: list[tuple[int, Integers, Floats]] = []
        self.targets: dict[int, Target] = {}  # by the day of the decision
        unfinished: Target | None = None
        for day in range(len(exchange.dates)):
            account.advance(day)
            if unfinished:
                unfinished = self._work(unfinished, exchange.terms(day))
            self.values[day], self.cash[day] = account.value, account.cash
            held = account.shares.nonzero()[0]
            self.positions.append((day, held, account.shares[held]))
            if day + 1 in rebalances:
                terms = exchange.foreseen_terms(day)
                self.targets[day] = unfinished = decide(day, account.positions, terms)
                orders = plan_orders(unfinished, account.positions, terms)
                stocks = orders.shares.nonzero()[0]
                self.orders.append((day, stocks, orders.shares[stocks]))
                if not unfinished.sized_at_fill:
                    account.place(orders)

    def _work(self, target: Target, terms: Terms) -> Target | None:
        """Trade towards the target for a day, and return what is left of it."""
        account = self.account
        if target.sized_at_fill:
            account.place(plan_orders(target, account.positions, terms))
        account.work(terms, target.works)
        if not account.orders.any():
            return None
        return replace(target, weights=np.where(account.orders != 0, target.weights, np.nan))


def daily_table(ledgers: Sequence[Ledger], exchange: Exchange, benchmark: Floats) -> pd.DataFrame:
    days = len(exchange.dates)
    value = np.sum([ledger.values for ledger in ledgers], axis=0)
    day, _, shares, price, cost, _ = _stacked([fill for ledger in ledgers for fill in ledger.account.fills], 6)
    cost = np.bincount(day, cost, days) + sum(ledger.account.borrow_costs for ledger in ledgers)
    before = np.append(value[0], value[:-1])
    per_value = np.divide(1, before, out=np.zeros(days), where=before > 0)
    net = np.append(0, returns_of(value))
    return pd.DataFrame(
        {
            "date": exchange.dates.astype("datetime64[s]"),
            "value": value,
            "cash": np.sum([ledger.cash for ledger in ledgers], axis=0),
            "return": net,
            "gross_return": net + cost * per_value,
            "benchmark_return": np.append(0, benchmark),
            "turnover": np.bincount(day, np.abs(shares) * price, days) * per_value / 2,
            "cost": cost,
        }
    )


def weights_of(ledgers: Sequence[Ledger], exchange: Exchange, values: Floats) -> Floats:
    """Days x stocks, at each close. An account that has lost everything has none."""
    day, stock, shares = _stacked([record for ledger in ledgers for record in ledger.positions], 3)
    amounts = np.zeros(exchange.price.shape)
    np.add.at(amounts, (day, stock), shares * exchange.price[day, stock])
    return np.divide(amounts, values[:, None], out=np.zeros_like(amounts), where=values[:, None] > 0)


def breaches_table(ledger: Ledger, exchange: Exchange) -> pd.DataFrame:
    rows = [(exchange.dates[day], *breach) for day, target in ledger.targets.items() for breach in target.breaches]
    return pd.DataFrame(rows, columns=["date", *Breach._fields]).astype({"date": "datetime64[s]"})


def holdings_table(ledgers: Sequence[Ledger], exchange: Exchange, values: Floats) -> pd.DataFrame:
    day, stock, shares = _stacked([record for ledger in ledgers for record in ledger.positions], 3)
    if len(ledgers) > 1:
        cells, where = np.unique(day * len(exchange.symbols) + stock, return_inverse=True)
        (day, stock), shares = np.divmod(cells, len(exchange.symbols)), np.bincount(where, shares)
    price = exchange.price[day, stock]
    return _table(exchange, day, stock, weight=shares * price / values[day], shares=shares, price=price)


def trades_table(ledgers: Sequence[Ledger], exchange: Exchange) -> pd.DataFrame:
    fills = [fill for ledger in ledgers for fill in ledger.account.fills]
    day, stock, shares, price, cost, settled = _stacked(fills, 6)
    return _table(
        exchange,
        day,
        stock,
        side=_labels(shares > 0, ["sell", "buy"]),
        shares=np.abs(shares),
        price=price,
        amount=np.abs(shares) * price,
        cost=cost,
        reason=_labels(settled, ["rebalance", "delisted"]),
    )


def orders_table(ledgers: Sequence[Ledger], exchange: Exchange) -> pd.DataFrame:
    """Dated on the evening that they were planned, at that day's close."""
    day, stock, shares = _stacked([record for ledger in ledgers for record in ledger.orders], 3)
    side = _labels(shares > 0, ["sell", "buy"])
    return _table(exchange, day, stock, side=side, shares=np.abs(shares), price=exchange.price[day, stock])


def blocked_table(ledgers: Sequence[Ledger], exchange: Exchange) -> pd.DataFrame:
    day, stock, side, reason = _stacked([order for ledger in ledgers for order in ledger.account.blocked], 4)
    return _table(exchange, day, stock, side=_labels(side > 0, ["sell", "buy"]), reason=_labels(reason, REASONS))


def _stacked(records: Sequence[tuple[Any, ...]], width: int) -> list[np.ndarray]:
    """Columns from records of (day, stocks, ...), in order of day. A single value stands for all its stocks."""
    if not records:
        return [np.empty(0, np.int64)] * width
    records = sorted(records, key=lambda record: record[0])
    counts = [len(record[1]) for record in records]
    return [
        np.concatenate(column) if isinstance(column[0], np.ndarray) else np.repeat(column, counts)
        for column in zip(*records, strict=True)
    ]


def _labels(codes: np.ndarray, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes.astype(np.int64), pd.Index(names))


def _table(exchange: Exchange, day: Integers, stock: Integers, **columns: Any) -> pd.DataFrame:
    dates = exchange.dates.astype("datetime64[s]")[day]
    return pd.DataFrame({"date": dates, "symbol": _labels(stock, exchange.symbols), **columns})
