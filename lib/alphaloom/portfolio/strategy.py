"""What a strategy is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

import numpy as np

from alphaloom.portfolio.risk import FactorRisk
from alphaloom.portfolio.terms import Terms
from alphaloom.portfolio.view import MarketView
from alphaloom.types import Floats, Integers

Works = Literal["all", "capped", "none"]


class Positions(NamedTuple):
    """An account's shares of each stock, negative if short, and its cash."""

    shares: Floats
    cash: float

    @property
    def held(self) -> Integers:
        return self.shares.nonzero()[0]

    def amounts(self, price: Floats) -> Floats:
        """Each holding in money."""
        return np.where(self.shares != 0, self.shares * price, 0.0)

    def value(self, price: Floats) -> float:
        held = self.held
        return self.cash + float(self.shares[held] @ price[held])


class Breach(NamedTuple):
    """A limit of the mandate that a target couldn't keep, and how near it came."""

    limit: str
    allowed: float
    planned: float


@dataclass(frozen=True, eq=False)
class Target:
    """What a strategy wants to hold.

    `weights` are shares of the account's value, and NaN leaves a holding as it is. With `slots`, `newcomers` are
    taken in order until the account holds that many stocks, and cash left over tops up the smallest holdings.

    Orders are fixed in shares on the evening before, unless they are `sized_at_fill`, as in the papers' backtests.
    `works` says which unfinished orders are tried again on later days, until the next target.
    """

    weights: Floats
    newcomers: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    slots: int = 0
    sized_at_fill: bool = False
    works: Works = "all"
    risk: FactorRisk | None = None
    breaches: tuple[Breach, ...] = ()
    tracking_error: float = np.nan  # as forecast


class Strategy(Protocol):
    """Anything that says what to hold, from the past and the present holdings."""

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        """`scores` is columns x stocks, NaN where there is none. `terms` are tomorrow's, as foreseen today."""
