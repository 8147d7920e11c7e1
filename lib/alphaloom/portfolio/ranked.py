"""The strategies that pick stocks by rank, as the papers do, and the one that trades given weights."""

from dataclasses import dataclass

import numpy as np

from alphaloom.errors import InputError
from alphaloom.portfolio.strategy import Positions, Target
from alphaloom.portfolio.terms import Terms
from alphaloom.portfolio.view import MarketView
from alphaloom.types import Floats

_WEIGHT_ROUNDING = 0.01
_MOST_GROSS = 10  # more is likely to be in percent


@dataclass(frozen=True)
class TopK:
    """Hold the best `stocks`, swapping at most `drop` of them. A holding with no score is always sold."""

    stocks: int
    drop: int

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        score, held, is_held = scores[0], positions.held, positions.shares != 0
        # Best first. A tie goes to a holding, then to the earlier symbol.
        ranked = np.lexsort((~is_held, -score))[: np.count_nonzero(~np.isnan(score))]
        unscored = held[np.isnan(score[held])]
        outsiders, insiders = ranked[~is_held[ranked]], ranked[is_held[ranked]]

        # A suspended holding can't be sold, so it doesn't use up a swap.
        swaps = max(0, self.drop - np.count_nonzero(terms.traded[unscored]))
        places = self.stocks - np.count_nonzero(~terms.traded[unscored])
        beaten = ranked[places:][is_held[ranked[places:]]]
        weights = np.full(len(score), np.nan)
        weights[unscored] = 0
        weights[beaten[::-1][: max(swaps, len(insiders) - places)]] = 0
        return Target(weights, outsiders, self.stocks, sized_at_fill=True, works="capped")


@dataclass(frozen=True)
class Sleeves:
    """MAPLE's portfolio: each alpha holds its own best `stocks` with an equal share of the money."""

    stocks: int
    softmax: bool

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        best = np.argsort(-scores, axis=1, kind="stable")[:, : self.stocks]
        picked = np.take_along_axis(scores, best, axis=1).astype(np.float64)
        shares = np.nan_to_num(np.exp(picked - picked[:, :1]) if self.softmax else picked * 0 + 1)
        shares /= shares.sum(axis=1, keepdims=True).clip(1) * len(scores)
        # Each later day's volume is for the phase that trades on it.
        return Target(np.bincount(best.ravel(), shares.ravel(), scores.shape[1]), sized_at_fill=True, works="none")


@dataclass(frozen=True)
class LongShort:
    """The top quantile long and the bottom one short, each for the account's whole value. Ties stay together."""

    quantiles: int

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        score = scores[0]
        ordered = np.sort(score[~np.isnan(score)])
        size = max(1, len(ordered) // self.quantiles)
        high = (score >= ordered[-size]) & (score > ordered[0])
        low = (score <= ordered[size - 1]) & (score < ordered[-1])
        long, short = high & ~low, low & ~high
        weights = long / long.sum() - short / short.sum() if long.any() and short.any() else np.zeros(len(score))
        return Target(weights, sized_at_fill=True, works="capped")


class GivenWeights:
    """The scores are the user's own target weights. A stock that has none is sold."""

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        weights = np.nan_to_num(scores[0].astype(np.float64))
        net, gross = weights.sum(), np.abs(weights).sum()
        if net > 1 + _WEIGHT_ROUNDING or gross > _MOST_GROSS:
            raise InputError(
                f"the weights for {view.date} sum to {net:.4g}, and their sizes to {gross:.4g}. They should be shares "
                f"of the account, such as 0.02, that sum to at most 1, and their sizes to at most {_MOST_GROSS}"
            )
        return Target(weights, sized_at_fill=True)
