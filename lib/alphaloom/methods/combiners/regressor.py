"""Any regressor with scikit-learn's `fit` and `predict`, as a method."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import cloudpickle
import numpy as np
from pydantic import ConfigDict, field_serializer

from alphaloom.errors import InputError
from alphaloom.methods.base import Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.methods.combiners.common.method import LibraryMethod, Trials
from alphaloom.methods.model import CannotSave
from alphaloom.methods.storage import Choices, SavedModel
from alphaloom.params.methods import Library
from alphaloom.types import Floats

_NO_SAFE_FORM = (
    "a scikit-learn model can be stored only as a pickle, which runs code when it is opened, so it is not saved: "
    "keep its scores from `api.signal`, or fit it again, or write it as a Method with a `config`"
)


@runtime_checkable
class Estimator(Protocol):
    """The part of scikit-learn's interface that is used."""

    def fit(self, inputs: Floats, targets: Floats, /) -> object: ...

    def predict(self, inputs: Floats, /) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Predictions:
    """A fitted estimator, as a combiner."""

    estimator: Estimator

    def scores(self, values: Floats) -> Floats:
        scores = np.asarray(self.estimator.predict(values), np.float32)
        if scores.size != len(values):
            raise InputError(f"{type(self.estimator).__name__}.predict should give one number for each row")
        return scores.ravel()

    def config(self) -> dict[str, object]:
        raise CannotSave(_NO_SAFE_FORM)

    def files(self) -> dict[str, bytes]:
        return {}


class Regressor(LibraryMethod):
    """A copy of `estimator` learns from the formulas of `libraries` and the bars' extra fields.

    Each input is squashed across the day's members, with 0 for a missing value, and each day's labels are z-scored.
    An estimator whose `random_state` is None gets the fit's seed.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    name = "regressor"
    estimator: Estimator
    libraries: tuple[Library, ...] = ("alpha158", "classics")

    def library_names(self) -> Sequence[str]:
        return self.libraries

    def trials(self, train: FeatureMatrix, valid: FeatureMatrix, run: Run) -> Trials:
        return [({}, self.combiner(train, {}, run))]

    def combiner(self, train: FeatureMatrix, chosen: Choices, run: Run) -> Predictions:
        estimator = deepcopy(self.estimator)
        if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
            unseeded = [key for key, value in estimator.get_params().items() if value is None]
            estimator.set_params(**{key: run.seed for key in unseeded if key.endswith("random_state")})
        estimator.fit(train.values[train.rows.known], train.rows.targets[train.rows.known])
        return Predictions(estimator)

    def saved_combiner(self, saved: SavedModel, device: str) -> Predictions:
        raise CannotSave(_NO_SAFE_FORM)

    def fingerprint(self) -> object:
        return hashlib.sha256(cloudpickle.dumps(self.estimator)).hexdigest()

    @field_serializer("estimator", when_used="json")
    def _in_words(self, estimator: Estimator) -> str:
        return repr(estimator)
