"""What a model is made of: its formulas, each with its own ICs, and how alike its alphas are."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from alphaloom.evaluation import Signal, daily_ic, mean_of_known
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.evaluation.objectives import alpha_covariance
from alphaloom.formulas import Engine, Formula
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.lists import library_names
from alphaloom.formulas.printing import infix
from alphaloom.market import Dataset
from alphaloom.methods import Model
from alphaloom.methods.combiners.common.model import CombinedModel
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.pages import Chart, Column, PageTable, charts
from alphaloom.types import Floats

DRIVERS = 20
_MOST_CORRELATED = 40  # alphas in a chart


@dataclass(frozen=True, eq=False)
class MakeUp:
    """A pool's `formulas`, or the `DRIVERS` of a larger model, with a row of `figures` for each.

    `size` counts all the model's formulas. `covariance` is that of these, or of a network's alphas, on the test window.
    """

    formulas: tuple[Formula, ...]
    figures: pd.DataFrame
    size: int
    covariance: Floats | None

    @classmethod
    def of(cls, model: Model, signal: Signal, dataset: Dataset) -> Self:
        panel, test = dataset.panel, dataset.labelled_days("test", model.lookback)
        pool, weights = _main_formulas(model)
        alphas = pool.alphas(panel, test) if pool else signal.alpha_grids(panel, test)
        covariance = alpha_covariance(alphas, panel.universe[test]) if len(alphas) > 1 else None
        if pool is None:
            return cls((), pd.DataFrame(), 0, covariance)
        numbered = {"no.": np.arange(1, len(pool.formulas) + 1), "formula": list(map(str, pool.formulas))}
        size = len(model.formulas if isinstance(model, CombinedModel) else pool.formulas)
        return cls(pool.formulas, pd.DataFrame(numbered | weights | _own_ics(pool, dataset)), size, covariance)

    @property
    def is_pool(self) -> bool:
        return "weight" in self.figures

    def title(self, name: str) -> str:
        if self.is_pool:
            return f"The pool of {name}"
        if len(self.formulas) == self.size:
            return f"The {self.size} formulas that drive {name}"
        return f"The formulas that drive {name}: {len(self.formulas)} of its {self.size:,}"

    @property
    def caption(self) -> str:
        if self.is_pool:
            return "A weight applies to the formula's daily z-score. Each IC is the formula's own."
        return (
            "Slopes are those of the linear model closest to it on the days that it learnt from, and shares split that "
            f"model's variance. These shares sum to {self.figures['share'].sum():.0%}, and the rest, which may be "
            "negative, is the other formulas'. Each IC is the formula's own."
        )

    def table(self, name: str) -> PageTable | None:
        """The formulas as people write them."""
        if not self.formulas:
            return None
        names = library_names()
        rows = self.figures.assign(formula=list(map(infix, self.formulas)))
        rows["name"] = [names.get(formula) for formula in self.formulas]
        columns = [Column("no.", "No.", "d"), Column("formula", "Formula", detail="name")]
        if self.is_pool:
            columns.append(Column("weight", "Weight", "+.4f"))
        else:
            columns += [Column("share", "Share", ".1%"), Column("slope", "Slope", "+.3f")]
        titles = {"train_ic": "Train IC", "valid_ic": "Validation IC", "test_ic": "Test IC"}
        columns += [Column(key, title, ".3f", margin=f"{key}_margin") for key, title in titles.items()]
        return PageTable(self.title(name), self.caption, rows, columns)

    def correlations(self, name: str) -> Chart | None:
        if self.covariance is None:
            return None
        covariance = self.covariance[:_MOST_CORRELATED, :_MOST_CORRELATED]
        spread = np.sqrt(covariance.diagonal()).clip(1e-12)
        numbers = range(1, len(covariance) + 1)
        matrix = pd.DataFrame(covariance / np.outer(spread, spread), numbers, numbers)
        parts = "formulas" if self.formulas else "alphas"
        caption = (
            "Their correlations on the test window. A dark square is a pair that makes the same or the opposite bet."
        )
        if len(covariance) < len(self.covariance):
            caption += f" These are the first {len(covariance)} of {len(self.covariance)}."
        return Chart(f"How alike the {parts} of {name} are", caption, charts.correlations(matrix))


def _main_formulas(model: Model) -> tuple[PoolModel | None, dict[str, Any]]:
    """All of a pool, or those that drive a larger model, with the columns that say how much each counts."""
    if isinstance(model, CombinedModel):
        drivers = model.drivers(DRIVERS)
        slopes = tuple(model.slopes[n] for n in drivers)
        pool = PoolModel(tuple(model.formulas[n] for n in drivers), slopes, model.anchors)
        return pool.with_provenance(model.provenance, None), {
            "name": [library_names().get(formula, "mined") for formula in pool.formulas],
            "share": [model.shares[n] for n in drivers],
            "slope": slopes,
        }
    return (model, {"weight": model.weights}) if isinstance(model, PoolModel) else (None, {})


def _own_ics(pool: PoolModel, dataset: Dataset) -> dict[str, list[float]]:
    """Each formula is judged from the end of its own look-back, so it has the same ICs in any pool."""
    days = slice(dataset.days("train").start, dataset.labelled_days("test").stop)
    engine = Engine(pool.on_its_levels(dataset.panel, days), pool.lookback, days)
    program = engine.program(pool.formulas)
    daily = np.full((len(pool.formulas), len(dataset.labels)), np.nan)

    def judge(slab: Slab) -> None:
        labels = slab.take(dataset.labels[slab.days])
        for number, values in slab.run(program):
            daily[number, slab.days] = daily_ic(values, labels)

    engine.sweep(judge)
    columns = {}
    for window in dataset.split.windows:
        spans = [dataset.labelled_days(window, formula.lookback) for formula in pool.formulas]
        ics = [series[span] for series, span in zip(daily, spans, strict=True)]
        columns[f"{window}_ic"] = [mean_of_known(series) for series in ics]
        columns[f"{window}_ic_margin"] = [margin_of_mean(series, dataset.label.horizon) for series in ics]
    return columns
