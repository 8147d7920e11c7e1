"""The extra fields' values on each bar: the bars' own columns, and the latest figures that were announced before it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.market.symbols import match_symbols
from alphaloom.market.units import SPLITS, UNIT_POWERS, as_quoted, split_ratios
from alphaloom.sources.columns import FIELD_PREFIX
from alphaloom.sources.market import Market
from alphaloom.sources.rows import day_numbers, starts_stock, stock_codes
from alphaloom.types import Floats, Integers

_SURELY_A_SPLIT = np.log(1.4)  # even if the bars' split column doesn't have it


class ExtraFields:
    """A market's extra fields, as arrays with a value for each of its bars."""

    def __init__(self, market: Market) -> None:
        self._market = market
        self._bars = market.bars
        self._stock = stock_codes(market.bars)

    def values(self) -> Iterator[tuple[str, Floats]]:
        """Each field's name and values. One that follows splits comes adjusted for them, and then as it was quoted."""
        units = self._market.units
        for name, unit in units.items():
            power = UNIT_POWERS[unit]
            given, splits_then = self._as_given(name, follows_splits=bool(power))
            if not power:
                yield name, given
                continue
            yield name, given * splits_then**power
            yield as_quoted(name), given * (splits_then / self._splits) ** power
        if any(UNIT_POWERS[unit] for unit in units.values()):
            yield SPLITS, self._splits

    def _as_given(self, name: str, *, follows_splits: bool) -> tuple[Floats, Floats]:
        """The figure as it was written, and the stock's `_splits` at that time."""
        splits = self._splits if follows_splits else np.ones(len(self._bars), np.float32)
        if FIELD_PREFIX + name in self._bars:
            return self._bars[FIELD_PREFIX + name].to_numpy(), splits
        table = self._market.reference["fundamentals"]
        table, stock, keys = self._in_order(table[table["field"] == name])
        if table.empty:
            spelling = self._bars["symbol"].iloc[0]
            raise InputError(f"no stock with {name} in data.fundamentals has bars, where symbols are like {spelling}")
        latest = np.searchsorted(keys, self._keys) - 1  # before the bar's own day
        is_known = (latest >= 0) & (stock[latest] == self._stock)
        is_known &= self._bars["date"].to_numpy() <= table["expires"].to_numpy()[latest]
        # Before a stock's first bar there may have been a split that the bars don't show.
        bar_then = np.searchsorted(self._keys, keys, side="right") - 1
        splits_then = np.where((bar_then >= 0) & (self._stock[bar_then] == stock), splits[bar_then], np.nan)
        return np.where(is_known, table["value"].to_numpy()[latest], np.nan), splits_then[latest]

    @cached_property
    def _keys(self) -> Integers:
        return _sort_keys(self._stock, self._bars)

    @cached_property
    def _splits(self) -> Floats:
        """How many shares each of those on the stock's first bar has become."""
        factor = self._bars["factor"].to_numpy()
        steps = np.where(starts_stock(self._stock), 1, factor / np.roll(factor, 1))
        ratios = np.ones(len(steps))
        ratios[steps != 1] = split_ratios(steps[steps != 1])
        if "splits" in self._market.reference:
            ratios[np.abs(np.log(steps)) < _SURELY_A_SPLIT] = 1
            table, _, keys = self._in_order(self._market.reference["splits"])
            rows = np.searchsorted(self._keys, keys).clip(max=len(steps) - 1)
            shown = np.log(steps[rows])
            stated = np.copysign(np.log(table["split"].to_numpy()), shown)  # vendors give it either way up
            agrees = np.abs(shown - stated) < np.minimum(np.abs(stated), _SURELY_A_SPLIT / 2)
            ratios[rows[agrees]] = np.exp(stated[agrees])
        return pd.Series(ratios).groupby(self._stock).cumprod().to_numpy()

    def _in_order(self, table: pd.DataFrame) -> tuple[pd.DataFrame, Integers, Integers]:
        """The rows of stocks that have bars, in the bars' order, with their stocks and sort keys."""
        stock = match_symbols(table["symbol"].cat.categories, self._bars["symbol"].cat.categories)[stock_codes(table)]
        keys = _sort_keys(stock, table)
        order = np.argsort(keys, kind="stable")
        order = order[stock[order] >= 0]
        return table.iloc[order], stock[order], keys[order]


def _sort_keys(stock: Integers, table: pd.DataFrame) -> Integers:
    return (stock.astype(np.int64) << 32) + day_numbers(table)
