"""An account run through the days, and its records as tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest.account import REASONS, Account, Wish
from alphaloom.backtest.exchange import Exchange
from alphaloom.types import Floats, Integers


class Ledger:
    """`wish(score_day, held)` is asked on each day in `schedule`, which maps it to the day of its scores."""

    def __init__(
        self, exchange: Exchange, capital: float, schedule: Mapping[int, int], wish: Callable[[int, Integers], Wish]
    ) -> None:
        self.account = account = Account(exchange, capital)
        self.values, self.cash = np.empty((2, len(exchange.dates)))
        self.positions: list[tuple[int, Integers, Floats]] = []
        for day in range(len(exchange.dates)):
            account.advance(day)
            if day in schedule:
                account.follow(wish(schedule[day], account.held))
            self.values[day], self.cash[day], held = account.value, account.cash, account.held
            self.positions.append((day, held, account.shares[held]))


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
