"""Alpha158 with ridge regression."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.table.table import Table
from alphaloom.methods.table.tuned import Choice, fit_best
from alphaloom.params import Params
from alphaloom.runtime.compiled import Floats

PENALTIES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)  # beside a variance of 1 for each formula


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats

    def scores(self, values: Floats) -> Floats:
        return values @ self.weights

    def config(self) -> dict[str, Any]:
        return {"weights": self.weights}

    def files(self) -> dict[str, bytes]:
        return {}


def load(folder: Path, config: dict[str, Any], device: str) -> Linear:
    return Linear(np.array(config["weights"], np.float32))


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    def trials(train: Table, valid: Table) -> list[tuple[Choice, Linear]]:
        return [(choice := {"penalty": penalty}, _ridge(train, choice)) for penalty in PENALTIES]

    return fit_best("alpha158", trials, _ridge, dataset, params.alpha158)


def _ridge(table: Table, choice: Choice) -> Linear:
    return Linear(table.moments.ridge(choice["penalty"]))
