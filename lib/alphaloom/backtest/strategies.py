"""A strategy sees one day's scores and what is held, and says what it wants to hold.

`scores` is columns x stocks, NaN for a stock with no score or outside that day's universe.
"""

from collections.abc import Callable

import numpy as np

from alphaloom.backtest.account import Wish
from alphaloom.params import BacktestParams
from alphaloom.types import Flags, Floats, Integers

# From the scores, the stocks held, which stocks traded on the scores' day, and the params.
Strategy = Callable[[Floats, Integers, Flags, BacktestParams], Wish]


def top_k(scores: Floats, held: Integers, traded: Flags, params: BacktestParams) -> Wish:
    """Hold the best k, swapping at most `drop` of them. A holding with no score is always sold."""
    score = scores[0]
    is_held = np.zeros(len(score), bool)
    is_held[held] = True
    # Best first. A tie goes to a holding, then to the earlier symbol.
    ranked = np.lexsort((~is_held, -score))[: np.count_nonzero(~np.isnan(score))]
    unscored = held[np.isnan(score[held])]
    outsiders, insiders = ranked[~is_held[ranked]], ranked[is_held[ranked]]

    # A suspended holding can't be sold, so it doesn't use up a swap.
    swaps = max(0, params.drop - np.count_nonzero(traded[unscored]))
    places = params.stocks - np.count_nonzero(~traded[unscored])
    beaten = ranked[places:][is_held[ranked[places:]]]
    weights = np.full(len(score), np.nan)
    weights[unscored] = 0
    weights[beaten[::-1][: max(swaps, len(insiders) - places)]] = 0
    return Wish(weights, outsiders, params.stocks)


def sleeves(scores: Floats, held: Integers, traded: Flags, params: BacktestParams) -> Wish:
    """MAPLE's portfolio: each alpha holds its own best k with an equal share of the money."""
    best = np.argsort(-scores, axis=1, kind="stable")[:, : params.stocks]
    picked = np.take_along_axis(scores, best, axis=1).astype(np.float64)
    shares = np.exp(picked - picked[:, :1]) if params.weighting == "softmax" else picked * 0 + 1
    shares = np.nan_to_num(shares)
    shares /= shares.sum(axis=1, keepdims=True).clip(1) * len(scores)
    return Wish(np.bincount(best.ravel(), shares.ravel(), scores.shape[1]))


def long_short(scores: Floats, held: Integers, traded: Flags, params: BacktestParams) -> Wish:
    """The top quantile long and the bottom one short, each for the account's whole value. Ties stay together."""
    score = scores[0]
    ordered = np.sort(score[~np.isnan(score)])
    size = max(1, len(ordered) // params.quantiles)
    long = (score >= ordered[-size]) & (score > ordered[0])
    short = (score <= ordered[size - 1]) & (score < ordered[-1])
    long, short = long & ~short, short & ~long
    if not (long.any() and short.any()):
        return Wish(np.zeros(len(score)))
    return Wish(long / long.sum() - short / short.sum())


STRATEGIES: dict[str, Strategy] = {"top_k": top_k, "sleeves": sleeves, "long_short": long_short}
