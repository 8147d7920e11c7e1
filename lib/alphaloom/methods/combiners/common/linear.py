"""Ridge regression on a library of formulas."""

from dataclasses import dataclass

import numpy as np

from alphaloom.methods.base import Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.methods.combiners.common.method import LibraryMethod, Trials
from alphaloom.methods.storage import Choices, SavedModel
from alphaloom.types import Floats

PENALTIES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)  # beside a variance of 1 for each formula


@dataclass(frozen=True, eq=False)
class Linear:
    """A weight for each formula."""

    weights: Floats

    def scores(self, values: Floats) -> Floats:
        return values @ self.weights

    def config(self) -> dict[str, object]:
        return {"weights": self.weights}

    def files(self) -> dict[str, bytes]:
        return {}


class RidgeMethod(LibraryMethod):
    """A ridge regression on its libraries. Validation picks the penalty."""

    uses_seed = False

    def trials(self, train: FeatureMatrix, valid: FeatureMatrix, run: Run) -> Trials:
        choices = [{"penalty": penalty} for penalty in PENALTIES]
        return [(choice, self.combiner(train, choice, run)) for choice in choices]

    def combiner(self, train: FeatureMatrix, chosen: Choices, run: Run) -> Linear:
        return Linear(train.moments.ridge(float(chosen["penalty"])))

    def saved_combiner(self, saved: SavedModel, device: str) -> Linear:
        return Linear(np.array(saved.value("weights", list[float]), np.float32))
