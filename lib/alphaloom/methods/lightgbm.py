"""Alpha158 with gradient-boosted trees. Validation picks their size, their penalty and their number."""

import hashlib
from collections.abc import Iterator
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
from alphaloom.runtime.console import progress
from alphaloom.runtime.errors import InputError, first_line
from alphaloom.runtime.sharing import openmp_threads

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
_FEWEST_TREES, _PATIENCE = 30, 80  # the first few trees can top one year of validation by luck
_FILE = "trees.txt"


@dataclass(frozen=True, eq=False)
class Trees:
    booster: lightgbm.Booster

    def scores(self, values: Floats) -> Floats:
        return np.asarray(self.booster.predict(values, num_threads=1), np.float32)

    def config(self) -> dict[str, Any]:
        return {"sha256": hashlib.sha256(self.files()[_FILE]).hexdigest()}

    def files(self) -> dict[str, bytes]:
        return {_FILE: self.booster.model_to_string().encode()}


def load(folder: Path, config: dict[str, Any], device: str) -> Trees:
    content = (folder / _FILE).read_bytes()
    if hashlib.sha256(content).hexdigest() != config["sha256"]:  # LightGBM aborts the process on a cut file
        raise ValueError(f"{_FILE} is not as it was saved")
    return Trees(lightgbm.Booster(model_str=content.decode()))


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    settings = params.lightgbm
    options = _FIXED | _REPEATABLE
    options |= {"learning_rate": settings.learning_rate, "seed": params.seed % 2**31, "num_threads": openmp_threads()}

    def binned(table: Table) -> lightgbm.Dataset:
        return lightgbm.Dataset(table.values, table.rows.targets, weight=table.rows.known, params=options)

    def trials(train: Table, valid: Table) -> Iterator[tuple[Choice, Trees]]:
        data = binned(train)
        held_out = binned(valid).set_reference(data)
        for shape in SHAPES:
            booster, ics = lightgbm.Booster(options | shape, data), list[float]()
            booster.add_valid(held_out, "valid")
            with progress(f"trees of {shape['num_leaves']} leaves", settings.trees) as show:
                while len(ics) < min(settings.trees, _best_count(ics) + _PATIENCE):
                    booster.update()
                    ics.append(booster.eval_valid(lambda scores, _: ("ic", valid.rows.ic(scores), True))[0][2])
                    show(len(ics), f"valid IC {ics[-1]:.4f}")
            count = _best_count(ics)
            yield shape | {"num_iterations": count}, Trees(lightgbm.Booster(model_str=booster.model_to_string(count)))

    def refit(table: Table, choice: Choice) -> Trees:
        return Trees(lightgbm.train(options | choice, binned(table)))

    return fit_best("lightgbm", trials, refit, dataset, settings)


def _best_count(ics: list[float]) -> int:
    return _FEWEST_TREES + int(np.argmax(ics[_FEWEST_TREES - 1 :])) if len(ics) > _FEWEST_TREES else len(ics)
