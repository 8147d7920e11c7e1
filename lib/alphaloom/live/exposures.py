"""An account through the risk model's eyes, on one day."""

import numpy as np

from alphaloom.params import BacktestParams
from alphaloom.portfolio import FactorRisk, MarketView, Positions, Terms, estimate_risk
from alphaloom.portfolio.optimized import OPTIMISM
from alphaloom.portfolio.styles import STYLES
from alphaloom.types import Floats

TRACKING_ERROR = "tracking_error"
INVESTED = "invested"
SECTOR = "sector_"


class Exposures:
    """The exposures that an account of this value would have with any shares. `risk` is the optimiser's, if it ran."""

    def __init__(
        self, view: MarketView, positions: Positions, terms: Terms, params: BacktestParams, risk: FactorRisk | None
    ) -> None:
        if risk is None:
            risk = estimate_risk(view, np.flatnonzero(view.member | (positions.shares != 0)))
            risk = risk.scaled(OPTIMISM if params.strategy_name == "optimized" else 1)
        is_hedged = params.market_neutral or params.strategy_name == "long_short"
        self._risk = risk
        self._benchmark = np.zeros(len(risk.stocks)) if is_hedged else view.benchmark[risk.stocks]
        self._weight_of_a_share = np.nan_to_num(terms.price[risk.stocks]) / positions.value(terms.price)
        self._names = [*(SECTOR + view.sector_names[code] for code in risk.sectors), *STYLES]

    def of(self, shares: Floats) -> dict[str, float]:
        """The forecast tracking error, the share that is invested, and the active exposure to each sector and style."""
        weights = shares[self._risk.stocks] * self._weight_of_a_share
        active = weights - self._benchmark
        whole = {TRACKING_ERROR: float(self._risk.volatility(active)), INVESTED: float(weights.sum())}
        return whole | dict(zip(self._names, (active @ self._risk.named_exposures).tolist(), strict=True))

    def tilts(self, scores: Floats) -> dict[str, float]:
        """The correlation of the scores with each style."""
        scores = scores[self._risk.stocks]
        scored = ~np.isnan(scores)
        columns = np.column_stack([scores[scored], self._risk.styles[scored]])
        columns -= columns.mean(axis=0)
        columns /= np.linalg.norm(columns, axis=0).clip(1e-30)
        return dict(zip(STYLES, (columns[:, 0] @ columns[:, 1:]).tolist(), strict=True))
