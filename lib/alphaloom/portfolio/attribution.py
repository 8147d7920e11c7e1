"""Where an active return came from: the market, sectors, styles, and the choice of stocks within them."""

from typing import NamedTuple

import numpy as np

from alphaloom.portfolio.risk import FactorRisk, factor_estimator
from alphaloom.types import Floats


class Contributions(NamedTuple):
    """Each day's active return by source. `factors` and `exposures` are days x the risk model's sectors and styles."""

    market: Floats
    factors: Floats
    selection: Floats
    exposures: Floats


def attribute(active: Floats, returns: Floats, risk: FactorRisk) -> Contributions:
    """The parts sum to each day's active return.

    `active` weights and the `returns` that they earned are days x all stocks, and `risk` was known before those days.
    """
    exposures, covered = risk.named_exposures, returns[:, risk.stocks]
    market_return = covered.mean(axis=1)
    factor_returns = (covered - market_return[:, None]) @ factor_estimator(exposures).T
    active_exposures = active[:, risk.stocks] @ exposures
    market = active.sum(axis=1) * market_return
    factors = active_exposures * factor_returns
    selection = np.sum(active * returns, axis=1) - market - factors.sum(axis=1)
    return Contributions(market, factors, selection, active_exposures)
