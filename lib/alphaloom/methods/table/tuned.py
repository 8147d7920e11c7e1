"""A model of Alpha158 whose settings are picked from a grid on validation."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from alphaloom.market import Dataset
from alphaloom.methods.formula_model import extra_fields, inputs_of
from alphaloom.methods.interface import Fit
from alphaloom.methods.table.model import Combiner, TableModel
from alphaloom.methods.table.table import Table
from alphaloom.params.methods import Learning

Choice = dict[str, Any]


def fit_best(
    method: str,
    trials: Callable[[Table, Table], Iterable[tuple[Choice, Combiner]]],
    refit: Callable[[Table, Choice], Combiner],
    dataset: Dataset,
    settings: Learning,
) -> Fit:
    """`trials(train, valid)` gives each choice of settings, with its combiner."""
    formulas = [*inputs_of(["alpha158"], dataset.panel), *extra_fields(dataset.panel)]
    train, valid = (Table.of(formulas, settings.labels, dataset, window) for window in ("train", "valid"))
    tried = list(trials(train, valid))
    curve = pd.DataFrame(
        {"step": number, **choice, "valid_ic": valid.rows.ic(combiner.scores(valid.values))}
        for number, (choice, combiner) in enumerate(tried, 1)
    )
    choice, combiner = tried[curve["valid_ic"].argmax()]
    fit = Fit(TableModel.explained(method, dataset, combiner, train), curve, {"chosen": choice})
    if not settings.refit:
        return fit
    whole = Table.of(formulas, settings.labels, dataset.through_validation(), "train")
    return fit.refitted(TableModel.explained(method, dataset, refit(whole, choice), whole))
