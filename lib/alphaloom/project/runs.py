"""Fitting and scoring a method, and writing down what came of it."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alphaloom.console import print_table
from alphaloom.market import Dataset
from alphaloom.methods import Checkpoints, Fit, as_method, fit_key, fit_method, load_model
from alphaloom.methods.assessment import assess, assess_fit
from alphaloom.params import Params
from alphaloom.project import layout
from alphaloom.project.workspace import Workspace
from alphaloom.storage.files import require_distinct, write_csv, write_metrics
from alphaloom.storage.result_kinds import fit_result

logger = logging.getLogger(__name__)

WINDOWS = ("train", "valid", "test")


def fit_stage(method: str, workspace: Workspace) -> None:
    dataset = workspace.cut_features()
    with _fitted(method, dataset, workspace.params) as fit:
        store_fit(method, fit, dataset)


def store_fit(name: str, fit: Fit, dataset: Dataset) -> None:
    figures = assess_fit(fit, dataset, ["train", "valid"]) | dict(fit.figures)
    fit.model.save(layout.MODELS[name])
    write_csv(layout.curve(name), fit.curve)
    _publish(layout.fit_metrics(name), name, figures)


def predict_stage(name: str, dataset: Dataset, params: Params) -> None:
    model = load_model(layout.MODELS[name], params.device)
    signal = model.score(dataset.panel, slice(None))
    signal.save(layout.signal(name), dataset)
    _publish(layout.test_metrics(name), name, assess(model, dataset, ["test"], signal))


def fit_into(folder: Path, method: str, workspace: Workspace) -> None:
    result = fit_result(None if as_method(method, workspace.params).file_name == "pool.json" else method)
    for name in result.files:
        require_distinct(folder / name, *workspace.params.files.values())
    result.claim(folder)
    dataset = workspace.dataset()
    with _fitted(method, dataset.without_test(), workspace.params) as fit, result.writing(folder) as draft:
        fit.model.save(draft / fit.model.file_name)
        write_csv(draft / "curve.csv", fit.curve)
        signal = fit.model.score(dataset.panel, slice(None))
        signal.save(draft / "signal.parquet", dataset)
        _publish(draft / "metrics.json", method, assess_fit(fit, dataset, WINDOWS, signal) | dict(fit.figures))


@contextmanager
def _fitted(method: str, dataset: Dataset, params: Params) -> Iterator[Fit]:
    """The checkpoint is kept until the block has stored the results."""
    logger.info(f"Fitting {method} on {dataset}")
    prepared = None if method == "loom" else layout.ENCODER  # loom's stage doesn't wait for `embed`
    checkpoints = Checkpoints(layout.CHECKPOINTS / fit_key(method, params, dataset.content_hash()))
    started = time.perf_counter()
    fit = fit_method(method, dataset, params, checkpoints, prepared)
    timings = {"seconds": time.perf_counter() - started, **fit.timings}
    write_metrics(layout.TIMINGS / f"{method}.json", timings)
    logger.info(", ".join(f"{seconds:.3g} {name.replace('_', ' ')}" for name, seconds in timings.items()))
    print(fit.model)
    yield fit
    checkpoints.clear()


def _publish(path: Path, name: str, figures: dict[str, Any]) -> None:
    write_metrics(path, figures)
    title = f"{name} (synthetic data)" if figures["data"] == "synthetic" else name
    keys = ("ic", "ic_margin", "rank_ic", "rank_ic_margin", "icir", "neutral_ic")
    rows = [[window, *(figures[window][key] for key in keys)] for window in WINDOWS if window in figures]
    print_table([title, "IC", "+/-95%", "rank IC", "+/-95%", "ICIR", "style-neutral IC"], rows)
    if figures.get("refitted"):
        logger.warning("Train and valid are from before the refit through validation.")
