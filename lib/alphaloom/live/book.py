"""A broker's holdings laid on the bars, as they stand at a day's close."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from alphaloom.backtest.exchange import Exchange
from alphaloom.errors import InputError
from alphaloom.live.holdings import Holdings
from alphaloom.live.journal import Entry
from alphaloom.live.wording import named
from alphaloom.market import Panel
from alphaloom.market.symbols import match_symbols
from alphaloom.portfolio import Positions
from alphaloom.types import Floats, Integers

logger = logging.getLogger(__name__)

# The bars have one factor for splits and dividends. A smaller step of it than this is a dividend.
_LEAST_SPLIT = 1.095
# Only a split this large is followed in a list with no date, since a dividend can pass for a smaller one.
_PLAIN_SPLIT = 1.19
_FACTOR_NOISE = 1e-4
_RATIO_SLACK = 0.004  # an ex-rights price is rounded to a tick
_PRICE_SLACK = 1.3  # a day's move, or two, between the broker's price and the bars'
_FEWEST_TO_JUDGE = 5


@dataclass(frozen=True, eq=False)
class Book:
    """The positions to plan from, and how many shares of each are `sellable`.

    `reported` is the broker's count of each, before any split that it missed. `left_alone` are the holdings that the
    bars can't price, by the broker's symbols. They count for nothing in the account's value.
    """

    positions: Positions
    sellable: Floats
    reported: Floats
    left_alone: dict[str, float]


def book_of(holdings: Holdings, cash: float, exchange: Exchange, previous: Entry | None) -> Book:
    """The account on the exchange's only day. `previous` is the journal's last account before that."""
    panel, day, table = exchange.panel, exchange.days.start, holdings.table
    stocks = _stocks_of(list(table.index), exchange)
    is_known = stocks >= 0
    is_listed = is_known & exchange.listed[0, stocks]
    if len(table) >= _FEWEST_TO_JUDGE and not is_known.any():
        raise InputError(
            f"none of the {len(table):,} holdings has bars: they are spelt like {table.index[0]}, "
            f"and the bars like {panel.symbols[0]}"
        )
    for left, why in (
        (~is_known, "aren't among the bars' past or present members"),
        (is_known & ~is_listed, "are delisted, or have no recent bars"),
    ):
        if left.any():
            symbols = named(list(table.index[left]), most=len(table))
            logger.warning(f"These holdings {why}, so they are left alone and not counted: {symbols}.")
    stocks, listed = stocks[is_listed], table[is_listed]
    _require_same_prices(listed["last"].to_numpy(), stocks, exchange, holdings.as_of)
    reported, sellable = (np.bincount(stocks, listed[key], len(panel.symbols)) for key in ("shares", "sellable"))

    ratio, dividends = np.ones(len(reported)), 0.0
    if holdings.as_of:
        ratio, per_share = corporate_actions(panel, holdings.as_of, day)
        dividends = float(reported @ per_share)
    elif previous:
        ratio = _splits_not_booked(reported, previous, panel, day)
    if len(split := np.flatnonzero((ratio != 1) & (reported != 0))):
        changes = named([f"{panel.symbols[stock]} x {ratio[stock]:.4g}" for stock in split])
        logger.warning(
            f"The holdings are from before splits, which are applied. Check them with the broker: {changes}."
        )
    if dividends:
        logger.warning(f"Dividends since {holdings.as_of} come to {dividends:,.2f}, which is added to the cash.")
    shares, sellable = (
        np.where(ratio == 1, count, np.trunc(np.round(count * ratio, 6))) for count in (reported, sellable)
    )
    left_alone = table["shares"][~is_listed].to_dict()
    return Book(Positions(shares, cash + dividends), np.minimum(sellable, shares), reported, left_alone)


def corporate_actions(panel: Panel, since: date, day: int) -> tuple[Floats, Floats]:
    """For each share that was held at the close of `since`: the shares that it is by `day`, and its dividends."""
    start = panel.days_between(since, since).stop - 1
    if start < 0:
        raise InputError(f"the holdings are dated {since}, before the bars start")
    days = slice(min(start, day), day + 1)
    price = panel.carried(panel.quotes["close"], days).astype(np.float64)
    factor = panel.carried(panel.fields["close"], days) / price
    steps = np.nan_to_num(factor[1:] / factor[:-1], nan=1.0)
    splits = _split_within(steps)
    paid = np.where(steps / splits > 1 + _FACTOR_NOISE, price[:-1] * (1 - splits / steps), 0)
    return splits.prod(axis=0), (paid * splits.cumprod(axis=0) / splits).sum(axis=0)


def _split_within(steps: Floats) -> Floats:
    """The split in each step of the factor. What is left over is a dividend, as in China's 3 for 10 with some cash."""
    twelfths = np.round(steps * 12) / 12
    is_round = np.isin(np.round(twelfths * 12) % 12, (3, 4, 9)) & (np.abs(steps / twelfths.clip(1) - 1) < _RATIO_SLACK)
    forward = np.where(is_round, twelfths, np.floor(steps * (1 + _RATIO_SLACK) * 10) / 10)
    whole = np.round(steps)
    forward = np.where(np.abs(steps - whole) < _RATIO_SLACK * steps, whole, forward)
    merged = np.round(1 / steps)
    reverse = np.where(np.abs(steps * merged - 1) < 10 * _RATIO_SLACK, 1 / merged.clip(1), steps)
    return np.select([steps >= _LEAST_SPLIT, steps <= 1 / _LEAST_SPLIT], [forward, reverse], 1.0)


def by_stock(shares: Mapping[str, float], panel: Panel) -> Floats:
    """An array from shares by symbol. Symbols that the bars lack are dropped."""
    stocks = match_symbols(shares, panel.symbols)
    return np.bincount(stocks[stocks >= 0], np.array(list(shares.values()))[stocks >= 0], len(panel.symbols)).astype(
        float
    )


def by_symbol(shares: Floats, panel: Panel) -> dict[str, float]:
    """The shares that aren't 0."""
    return {panel.symbols[stock]: float(shares[stock]) for stock in np.flatnonzero(shares)}


def _stocks_of(symbols: list[str], exchange: Exchange) -> Integers:
    """Each symbol's place in the bars, or -1. Hong Kong's 00700 is not Shenzhen's 000700 less a zero."""
    stocks = match_symbols(symbols, exchange.symbols)
    is_of_hong_kong = np.array([len(code) == 5 and code.isdecimal() and code[0] == "0" for code in symbols], bool)
    is_spelt_so = np.isin(symbols, exchange.symbols)
    return np.where(is_of_hong_kong & ~is_spelt_so, -1, stocks)


def _splits_not_booked(reported: Floats, previous: Entry, panel: Panel, day: int) -> Floats:
    """The ratio for each holding whose count is as the journal last had it, though the stock has split since."""
    if previous.date < panel.dates[0].item():
        return np.ones(len(reported))
    account = previous.account
    then = by_stock(account.shares | account.reported, panel)
    splits, _ = corporate_actions(panel, previous.date, day)
    ratio = np.divide(by_stock(account.shares, panel), then, out=np.ones(len(then)), where=then != 0) * splits
    return np.where((reported == then) & (np.abs(np.log(ratio.clip(1e-9))) > np.log(_PLAIN_SPLIT)), ratio, 1.0)


def _require_same_prices(quoted: Floats, stocks: Integers, exchange: Exchange, since: date | None) -> None:
    """Compare the broker's prices with the bars'. On back-adjusted bars every order would have the wrong size."""
    panel, day = exchange.panel, exchange.days.start
    if since:
        day = max(0, min(day, panel.days_between(since, since).stop - 1))
    ratio = quoted / panel.carried(panel.quotes["close"], slice(day, day + 1))[0, stocks]
    is_priced = ratio > 0
    differs = is_priced & ((ratio > _PRICE_SLACK) | (ratio < 1 / _PRICE_SLACK))
    symbols = named([panel.symbols[stock] for stock in stocks[differs]], most=5)
    if is_priced.sum() >= _FEWEST_TO_JUDGE and differs.sum() > is_priced.sum() / 2:
        raise InputError(
            f"the holdings' prices are far from the bars' of {panel.dates[day]}, as for {symbols}: "
            "the holdings are of another day, or the bars aren't the prices that are traded"
        )
    if differs.any():
        logger.warning(f"The holdings' prices of {symbols} are far from the bars'. Check their shares for a split.")
