"""Evolve as a method."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from alphaloom.errors import NothingLearnt
from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.formulas import OPERATORS, Call, Engine, Formula
from alphaloom.market import Dataset
from alphaloom.market.thinning import thinned
from alphaloom.methods.base import Fit, Method, Run
from alphaloom.methods.combiners.common.matrix import SampledRows
from alphaloom.methods.combiners.common.targets import train_targets
from alphaloom.methods.formula_model import anchors_for
from alphaloom.methods.model import Model
from alphaloom.methods.searches.common.model import PoolModel, combine
from alphaloom.methods.searches.evolve.language import factors
from alphaloom.methods.searches.evolve.ridge import STYLE_FORMULAS
from alphaloom.methods.searches.evolve.search import Evolution
from alphaloom.params.evolve import EvolutionParams, EvolveParams

_STOCKS_FOR_THE_CURVE = 500


class Evolve(EvolveParams, Method):
    """A small pool of readable formulas, each bred for what it adds to the others beyond sectors and styles.

    Its settings are those of the section `evolve` in `params.yaml`.
    """

    name = "evolve"

    @property
    def file_name(self) -> str:
        return PoolModel.file_name

    @property
    def budget(self) -> int:
        return self.candidates

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        wanted = train_targets(dataset, self)
        shared = self.model_dump(include=set(EvolutionParams.model_fields))
        evolution = Evolution(dataset, [], wanted, EvolutionParams(size=self.pool_size, **shared), run)
        days = dataset.labelled_days("valid")
        validation = Engine(thinned(dataset.panel, days, _STOCKS_FOR_THE_CURVE, run.seed), self.max_lookback, days)

        def valid_ic() -> float:
            ridge = evolution.ridge
            scores = combine(list(map(_tamed, ridge.kept)), ridge.weights()[ridge.fixed :], validation)
            return mean_of_known(daily_ic(scores, dataset.labels[days]))

        evolution.finish(valid_ic)
        last = evolution.curve[-1]
        if not last["kept"]:
            raise NothingLearnt(
                f"none of the {last['formulas']:,} formulas tried earned anything on held-out years and stocks: "
                "raise evolve.candidates, or give it more stocks and days"
            )
        model = self._weighted(list(map(_tamed, evolution.best())), dataset)
        figures = {"formulas": last["formulas"], "pairs": last["pairs"], "pool_size": len(model.formulas)}
        return Fit(model, {}, pd.DataFrame(evolution.curve), {"search": figures})

    def refit(self, model: Model, dataset: Dataset, run: Run) -> PoolModel:
        return self._weighted(model.as_a(PoolModel).formulas, dataset)

    def _weighted(self, formulas: Sequence[Formula], dataset: Dataset) -> PoolModel:
        """The pool, heaviest first. The styles are in the regression too, so that no formula stands in for one."""
        moments = SampledRows(dataset, "train", self).moments([*formulas, *STYLE_FORMULAS])
        weights = moments.ridge(self.ridge)[: len(formulas)]
        order = np.argsort(-np.abs(weights), kind="stable")
        pool = tuple(formulas[number] for number in order)
        return PoolModel(pool, tuple(weights[order].tolist()), anchors_for(pool, dataset.anchors))


def _tamed(formula: Formula) -> Formula:
    """A pool sums plain z-scores, which a statistic's outliers would swamp. A product is of ranks already."""
    return formula if factors(formula) else Call(OPERATORS["Rank"], (formula,))
