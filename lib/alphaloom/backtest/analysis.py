"""A finished account through the risk model's eyes: its exposures, its forecast risk, and the sources of its return."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.portfolio import FactorRisk, History, estimate_risk
from alphaloom.portfolio.attribution import attribute
from alphaloom.portfolio.optimized import OPTIMISM
from alphaloom.portfolio.styles import STYLES
from alphaloom.types import Floats

SOURCES = ("market", "sectors", "styles", "selection", "timing", "costs")
# A risk model serves for at most this many days.
_REFRESH_DAYS = 10
_REALISED_DAYS = 60


class Analysis:
    """Three tables, each with a row for every day but the first: `attribution`, `exposures` and `risk`.

    `weights` and `benchmark` are days x stocks at each close, and `returns` is what each stock earned on the next day.
    `known_risks` are the models that the optimiser estimated, by day.
    """

    def __init__(
        self,
        daily: pd.DataFrame,
        weights: Floats,
        benchmark: Floats,
        returns: Floats,
        history: History,
        known_risks: Mapping[int, FactorRisk],
    ) -> None:
        days, view = len(returns), history.view(0)
        active = (weights - benchmark)[:-1]
        names = [*(f"sector_{name}" for name in view.sector_names), *STYLES]
        exposures, factors = np.zeros((2, days, len(names)))
        market, selection, forecast = np.zeros((3, days))
        for start, stop in pairwise([*_refresh_days(known_risks, days), days]):
            block, view = slice(start, stop), history.view(start)
            stocks = np.flatnonzero(view.member | active[start].astype(bool))
            if not len(stocks):
                selection[block] = np.sum(active[block] * returns[block], axis=1)
                continue
            risk = known_risks.get(start) or estimate_risk(view, stocks).scaled(OPTIMISM if known_risks else 1)
            parts = attribute(active[block], returns[block], risk)
            columns = np.append(risk.sectors, len(view.sector_names) + np.arange(len(STYLES)))
            exposures[block, columns], factors[block, columns] = parts.exposures, parts.factors
            market[block], selection[block] = parts.market, parts.selection
            forecast[block] = risk.volatility(active[block][:, risk.stocks])

        after = daily.iloc[1:].reset_index(drop=True)
        excess = after["return"] - after["benchmark_return"]
        by_style = factors[:, -len(STYLES) :]
        self.attribution = after[["date"]].assign(
            excess_return=excess,
            market=market,
            sectors=factors[:, : -len(STYLES)].sum(axis=1),
            styles=by_style.sum(axis=1),
            selection=selection,
            timing=after["gross_return"] - np.sum(weights[:-1] * returns, axis=1),
            costs=after["return"] - after["gross_return"],
            **{f"style_{name}": by_style[:, place] for place, name in enumerate(STYLES)},
        )
        exposed = {
            name: values for name, values in zip(names, exposures.T, strict=True) if name in STYLES or values.any()
        }
        self.exposures = pd.DataFrame({"date": after["date"], "market": active.sum(axis=1), **exposed})
        root_year = np.sqrt(view.days_per_year)
        self.risk = after[["date"]].assign(forecast=forecast, realised=excess.rolling(_REALISED_DAYS).std() * root_year)
        is_invested = weights[:-1].any(axis=1) & (forecast > 0)
        self._standardised = (excess * root_year / forecast)[is_invested]

    def figures(self, days_per_year: int) -> dict[str, Any]:
        """Each source's part of the yearly excess return, and the bias statistic, which is 1 if risk was foreseen."""
        yearly = self.attribution[list(SOURCES)].mean() * days_per_year
        return {"attribution": yearly.to_dict(), "risk_bias": float(self._standardised.std())}


def _refresh_days(known: Mapping[int, FactorRisk], days: int) -> list[int]:
    edges = sorted({0, *known, days})
    return [day for start, stop in pairwise(edges) for day in range(start, stop, _REFRESH_DAYS)]
