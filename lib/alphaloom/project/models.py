"""The models that a project has, and whether each, its signal and its backtest belong to the present features.

Each step records a hash of what it was made from: a fit the cut features, a signal the whole features and its model,
and the backtests their signals.
"""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alphaloom.errors import AlphaloomWarning, InputError
from alphaloom.params import Params
from alphaloom.project import layout
from alphaloom.project.layout import ModelFiles
from alphaloom.project.placeholders import is_written
from alphaloom.project.provenance import CUT, WHOLE, Stamp, content_of, read_stamp
from alphaloom.storage.files import read_json
from alphaloom.storage.hashing import content_hash

MADE_FROM = "made_from"


def tuning_figures() -> dict[str, Any]:
    """What `tune` found, by method; empty before it has run."""
    return read_json(layout.TUNING, "the output of `alphaloom tune`") if layout.TUNING.exists() else {}


def fitted_models(params: Params) -> list[ModelFiles]:
    """Those of the `models`, and of their tuned forms, that have been fitted."""
    listed = [ModelFiles(method, tuned) for method in params.models for tuned in (False, True)]
    return [files for files in listed if is_written(files.model)]


def model_named(name: str, params: Params) -> ModelFiles:
    """A model that has a stage of its own or is among the `models`, whether or not it has been fitted."""
    methods = dict.fromkeys([*params.models, *layout.OWN_STAGES])
    known = {files.name: files for method in methods for files in (ModelFiles(method), ModelFiles(method, True))}
    if name not in known:
        raise InputError(f"unknown model {name}; the pipeline has {', '.join(methods)}, and each as NAME_tuned")
    return known[name]


def chosen_model(params: Params) -> ModelFiles:
    """The model to trade: `live.model`, or else the fitted one with the best validation IC, the first on a tie."""
    if params.live.model:
        chosen = model_named(params.live.model, params)
        if chosen.method not in params.models:
            raise InputError(f"live.model is {chosen.name}, but its method isn't among the `models`")
        return chosen
    fitted = fitted_models(params)
    require_some(fitted, layout.MODELS, ModelFiles(params.models[0]).stage)

    def validation_ic(files: ModelFiles) -> float:
        ic = _fit_figures(files).get("valid", {}).get("ic")
        return -math.inf if ic is None else ic

    return max(fitted, key=validation_ic)


def count_fits(models: Sequence[ModelFiles]) -> dict[str, int]:
    """For a hash of each method's models, how many fits they are the best of: one, or else its trials of `tune`."""
    tuned = tuning_figures()
    counts = {}
    for method in dict.fromkeys(files.method for files in models):
        stored = content_hash([content_of(files.model) for files in models if files.method == method])
        counts[stored] = tuned[method]["trials"] if method in tuned else 1
    return counts


def validation_skill(files: ModelFiles) -> dict[str, float] | None:
    """The IC and half-life among a model's metrics. A model that was put there by hand has none."""
    return _fit_figures(files).get("skill")


def _fit_figures(files: ModelFiles) -> dict[str, Any]:
    return read_json(files.metrics, f"the output of `alphaloom {files.stage}`") if files.metrics.exists() else {}


def require_some(models: Sequence[object], folder: Path, stage: str) -> None:
    if not models:
        raise InputError(f"{folder} has nothing to work on: run `alphaloom {stage}` first")


def fit_record() -> dict[str, str]:
    """What a fit that is made now keeps among its metrics."""
    return {MADE_FROM: read_stamp(layout.WHOLE_FEATURES)[CUT]}


def signal_record(files: ModelFiles) -> dict[str, str]:
    """What a signal that is made now keeps among its metrics."""
    return {MADE_FROM: content_hash(read_stamp(layout.WHOLE_FEATURES)[WHOLE], content_of(files.model))}


def backtest_record(models: Sequence[ModelFiles]) -> Stamp:
    """The stamp of backtests that are made now."""
    return {files.name: content_of(files.signal) for files in models}


def require_fresh_model(files: ModelFiles) -> None:
    """Refuse a model that is missing, or was fitted on other features, whose training days may now be test days."""
    if not is_written(files.model):
        raise InputError(f"{files.model} holds no model: run `alphaloom {files.stage}` first")
    _require_record(files.metrics, fit_record(), f"{files.model} was fitted on other features", files.stage)


def require_fresh_signal(files: ModelFiles) -> None:
    require_fresh_model(files)
    fault = f"{files.signal} was made from other features or another model"
    _require_record(files.test_metrics, signal_record(files), fault, "predict")


def require_fresh_backtest(files: ModelFiles) -> None:
    require_fresh_signal(files)
    if read_stamp(layout.BACKTESTS).get(files.name) != backtest_record([files])[files.name]:
        raise InputError(f"{files.backtest} was made from another signal: run `dvc repro`, or `alphaloom backtest`")


def _require_record(metrics: Path, present: dict[str, str], fault: str, stage: str) -> None:
    """A model or signal that was put there by hand has no record, so it can only be warned of."""
    stored = read_json(metrics, f"the output of `alphaloom {stage}`").get(MADE_FROM) if metrics.exists() else None
    if stored is None:
        warnings.warn(f"{metrics} has no record, so it may be that {fault}", AlphaloomWarning, stacklevel=2)
    elif stored != present[MADE_FROM]:
        raise InputError(f"{fault}: run `dvc repro`, or `alphaloom {stage}`")
