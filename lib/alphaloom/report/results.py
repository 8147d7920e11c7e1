"""Everything that the report shows of one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from alphaloom.evaluation import Signal, daily_ic, mean_of_known
from alphaloom.evaluation.breakdown import ic_by_horizon, ic_by_year, quantile_returns
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.evaluation.objectives import alpha_covariance
from alphaloom.formulas.lists import library_names
from alphaloom.market import Dataset
from alphaloom.methods import Model
from alphaloom.methods.combiners.common.model import CombinedModel
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.types import Floats

DRIVERS = 20


@dataclass(frozen=True, eq=False)
class Breakdown:
    """What is worked out from a signal. All but a pool's `formulas` is on test days that the model never saw."""

    by_year: pd.DataFrame
    by_horizon: pd.DataFrame
    quantiles: pd.DataFrame
    unscored: int
    correlation: Floats | None
    formulas: pd.DataFrame | None

    @classmethod
    def of(cls, signal: Signal, model: Model, dataset: Dataset, quantiles: int) -> Self:
        panel = dataset.panel
        test = dataset.labelled_days("test")
        labels = dataset.labels[test]
        signal = signal.held_out()
        scores = signal.grid(panel, slice(None))
        pool, weights = _main_formulas(model)
        alphas = pool.alphas(panel, test) if pool else signal.alpha_grids(panel, test)
        return cls(
            by_year=ic_by_year(scores, dataset).query("window == 'test'"),
            by_horizon=ic_by_horizon(scores, dataset, "test"),
            quantiles=quantile_returns(scores[test], labels, quantiles, dataset.label.horizon),
            unscored=int((~np.isnan(labels) & np.isnan(scores[test])).sum()),
            correlation=_correlation(alphas, dataset) if len(alphas) > 1 else None,
            formulas=_formulas(pool, weights, dataset) if pool else None,
        )


@dataclass(frozen=True, eq=False)
class ModelResults:
    """One model's results. `figures` has train, valid and test; from `backtest` to `capacity` is its backtest's."""

    name: str
    learnt_until: date | None
    figures: dict[str, Any]
    curve: pd.DataFrame
    backtest: dict[str, Any]
    daily: pd.DataFrame
    attribution: pd.DataFrame
    exposures: pd.DataFrame
    risk: pd.DataFrame
    capacity: pd.DataFrame
    breakdown: Breakdown

    @property
    def traded_in_sample(self) -> bool:
        """Whether `backtest.period` asked for days that it learnt from."""
        return self.learnt_until is not None and self.backtest["first"] < str(self.learnt_until)


@dataclass(frozen=True, eq=False)
class Tuning:
    """One method's tuning. `trials` has a column for each tuned param, by dotted key. Trial 0 is the untuned run."""

    method: str
    tuned_name: str
    objective: str
    winner: int
    trials: pd.DataFrame

    @property
    def keys(self) -> list[str]:
        return [column for column in self.trials.columns if "." in column]

    @property
    def verdict(self) -> str:
        if self.winner:
            return f"Trial {self.winner} beat the untuned run, trial 0, by more than a standard error."
        return "No trial beat the untuned run, trial 0, by a standard error, so the untuned params stay."


def _correlation(alphas: Sequence[Floats], dataset: Dataset) -> Floats:
    covariance = alpha_covariance(alphas, dataset.panel.universe[dataset.labelled_days("test")])
    spread = np.sqrt(covariance.diagonal()).clip(1e-12)
    return covariance / np.outer(spread, spread)


def _main_formulas(model: Model) -> tuple[PoolModel | None, dict[str, Any]]:
    """All of a pool, or those that drive a larger model, with the columns that say how much each counts."""
    if isinstance(model, CombinedModel):
        drivers = model.drivers(DRIVERS)
        slopes = tuple(model.slopes[n] for n in drivers)
        pool = PoolModel(tuple(model.formulas[n] for n in drivers), slopes, model.anchors)
        shares = [model.shares[n] for n in drivers]
        return pool, {
            "name": [library_names().get(formula, "mined") for formula in pool.formulas],
            "share": shares,
            "slope": slopes,
        }
    return (model, {"weight": model.weights}) if isinstance(model, PoolModel) else (None, {})


def _formulas(pool: PoolModel, weights: dict[str, Any], dataset: Dataset) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "no.": np.arange(1, len(pool.formulas) + 1),
        "formula": [str(formula) for formula in pool.formulas],
        **weights,
    }
    for window in dataset.split.windows:
        days = dataset.labelled_days(window, pool.lookback)
        ics = [daily_ic(alpha, dataset.labels[days]) for alpha in pool.alphas(dataset.panel, days)]
        columns[f"{window}_ic"] = [mean_of_known(daily) for daily in ics]
        columns[f"{window}_ic_margin"] = [margin_of_mean(daily, dataset.label.horizon) for daily in ics]
    return pd.DataFrame(columns)
