"""What the commands that fit a model share. Import it only when one runs."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alphaloom.console import print_table
from alphaloom.market import Dataset
from alphaloom.methods import Checkpoints, Fit, Method, as_method, fit_key, fit_method
from alphaloom.methods.assessment import assess_fit
from alphaloom.params import Params
from alphaloom.project import layout
from alphaloom.project.layout import ModelFiles
from alphaloom.project.models import fit_record
from alphaloom.project.placeholders import is_written, skipped
from alphaloom.project.workspace import Workspace
from alphaloom.storage.files import replacing, write_csv, write_metrics

logger = logging.getLogger(__name__)

SPLITS = ("train", "valid", "test")


def fit_own_stage(name: str, settings: Sequence[str] | None) -> None:
    """Fit a method that has a stage of its own on the cut features, and store it."""
    workspace = Workspace(settings)
    files = ModelFiles(name)
    if skipped(name in workspace.params.models, *files.of_fit):
        return
    method = as_method(name, workspace.params)
    workspace.require_effect(files.stage, [method])
    dataset = workspace.cut_features()
    with fitted(method, dataset, workspace.params) as fit:
        store_fit(files, fit, dataset)


@contextmanager
def fitted(method: Method, dataset: Dataset, params: Params) -> Iterator[Fit]:
    """Yield the method's fit. Its checkpoint is kept until the block has stored the results."""
    logger.info(f"Fitting {method.name} on {dataset}")
    checkpoints = Checkpoints(layout.CHECKPOINTS / fit_key(method, params, dataset.content_hash()))
    started = time.perf_counter()
    fit = fit_method(method, dataset, params, checkpoints, encoder_cache(method))
    timings = {"seconds": time.perf_counter() - started, **fit.timings}
    write_metrics(layout.TIMINGS / f"{method.name}.json", timings)
    logger.info(", ".join(f"{seconds:.3g} {name.replace('_', ' ')}" for name, seconds in timings.items()))
    print(fit.model)
    yield fit
    checkpoints.clear()


def encoder_cache(method: Method) -> Path | None:
    """What `embed` wrote, for the one method whose stage waits for it."""
    return layout.ENCODER if method.name == "alphapareto" and is_written(layout.ENCODER) else None


def store_fit(files: ModelFiles, fit: Fit, dataset: Dataset) -> None:
    """Write a fit on the cut features to the pipeline's files."""
    figures = {**assess_fit(fit, dataset, ["train", "valid"]), **fit.figures, **fit_record()}
    with replacing(files.model) as draft:
        needs_a_folder = fit.model.file_name == layout.POOL != draft.name
        fit.model.save(draft / layout.POOL if needs_a_folder else draft)
    write_csv(files.curve, fit.curve)
    publish_figures(files.metrics, files.name, figures)


def publish_figures(path: Path, name: str, figures: dict[str, Any]) -> None:
    """Write a model's figures, and print its ICs."""
    write_metrics(path, figures)
    title = f"{name} (synthetic data)" if figures["data"] == "synthetic" else name
    keys = ("ic", "ic_margin", "rank_ic", "rank_ic_margin", "icir", "neutral_ic")
    rows = [[split, *(figures[split][key] for key in keys)] for split in SPLITS if split in figures]
    print_table([title, "IC", "+/-95%", "rank IC", "+/-95%", "ICIR", "style-neutral IC"], rows)
    if figures.get("refitted"):
        logger.info("Train and valid are from before the refit through validation.")
