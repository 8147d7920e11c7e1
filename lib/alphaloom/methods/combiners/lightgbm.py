"""Alpha158 with gradient-boosted trees."""

import hashlib
from dataclasses import dataclass
from itertools import count

import numpy as np

from alphaloom.compute.sharing import openmp_threads
from alphaloom.console import progress
from alphaloom.errors import InputError, first_line
from alphaloom.methods.base import Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.methods.combiners.common.method import LibraryMethod, Trials
from alphaloom.methods.storage import TREES, Choices, SavedModel
from alphaloom.params.methods import LightgbmParams
from alphaloom.types import Floats

try:
    import lightgbm
except OSError as error:
    raise InputError(
        f"LightGBM cannot load its library: {first_line(error)}. It needs OpenMP: "
        "`brew install libomp` on macOS, or the package libgomp1 on Linux"
    ) from error

SHAPES = (
    {"num_leaves": 7, "lambda_l2": 100},
    {"num_leaves": 31, "lambda_l2": 1000},
    {"num_leaves": 127, "lambda_l2": 3000},
)
_FIXED = {"objective": "l2", "metric": "None", "max_bin": 63, "min_data_in_leaf": 100, "feature_fraction": 0.3}
_REPEATABLE = {"deterministic": True, "force_col_wise": True, "verbosity": -1}
_FEWEST_TREES = 30  # the first few can top one year of validation by luck
_PATIENCE = 80


@dataclass(frozen=True, eq=False)
class Trees:
    """A trained booster, which is saved in LightGBM's own text format."""

    booster: lightgbm.Booster

    def scores(self, values: Floats) -> Floats:
        return np.asarray(self.booster.predict(values, num_threads=1), np.float32)

    def config(self) -> dict[str, object]:
        return {"sha256": hashlib.sha256(self.files()[TREES]).hexdigest()}

    def files(self) -> dict[str, bytes]:
        return {TREES: self.booster.model_to_string().encode()}


class LightGbm(LightgbmParams, LibraryMethod):
    """Gradient-boosted trees on Qlib's 158 features. Validation picks their size, their penalty and their number."""

    name = "lightgbm"

    def trials(self, train: FeatureMatrix, valid: FeatureMatrix, run: Run) -> Trials:
        data = self._binned(train, run)
        held_out = self._binned(valid, run).set_reference(data)
        for shape in SHAPES:
            booster = self._stopped_early(shape, data, held_out, valid, run)
            yield shape | {"num_iterations": booster.best_iteration}, Trees(booster)

    def combiner(self, train: FeatureMatrix, chosen: Choices, run: Run) -> Trees:
        return Trees(lightgbm.train({**self._options(run), **chosen}, self._binned(train, run)))

    def saved_combiner(self, saved: SavedModel, device: str) -> Trees:
        content = saved.file(TREES)
        if hashlib.sha256(content).hexdigest() != saved.config["sha256"]:  # LightGBM aborts the process on a cut file
            raise ValueError(f"{TREES} is not as it was saved")
        return Trees(lightgbm.Booster(model_str=content.decode()))

    def _stopped_early(
        self, shape: Choices, data: lightgbm.Dataset, held_out: lightgbm.Dataset, valid: FeatureMatrix, run: Run
    ) -> lightgbm.Booster:
        grown = count(1)
        with progress(f"trees of {shape['num_leaves']} leaves", self.trees) as show:

            def merit(scores: Floats, _: lightgbm.Dataset) -> tuple[str, float, bool]:
                """The IC, less more than any IC for each tree short of the fewest."""
                trees = next(grown)
                ic = valid.rows.ic(scores)
                show(trees, f"valid IC {ic:.4f}")
                return "ic", ic - 2 * max(0, _FEWEST_TREES - trees), True

            stop = lightgbm.early_stopping(_PATIENCE, verbose=False)
            options = {**self._options(run), **shape}
            return lightgbm.train(options, data, self.trees, [held_out], feval=merit, callbacks=[stop])

    def _options(self, run: Run) -> dict[str, object]:
        own = {"learning_rate": self.learning_rate, "seed": run.seed % 2**31, "num_threads": openmp_threads()}
        return {**_FIXED, **_REPEATABLE, **own}

    def _binned(self, matrix: FeatureMatrix, run: Run) -> lightgbm.Dataset:
        return lightgbm.Dataset(matrix.values, matrix.rows.targets, weight=matrix.rows.known, params=self._options(run))
