"""Every method and backbone on CSI300 at a small budget: the cost of a fit, of a step, and of scoring."""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

from alphaloom.console import print_table
from alphaloom.market import Dataset
from alphaloom.methods import METHODS, fit_method, load_model
from alphaloom.methods.networks.common.backbones import BACKBONES
from alphaloom.params import Params, build_params
from benchmarks.markets import csi300
from tests.methods.scripted_server import researcher

BUDGET = {"discover.formulas": 1000, "discover.steps": 100_000, "maple.steps": 100}
VARIANTS = {name: (name, {}) for name in METHODS} | {"seed_ensemble": ("seed_ensemble", {"maple.alphas": 2})}
VARIANTS |= {f"maple, {name}": ("maple", {"maple.backbone": name}) for name in list(BACKBONES)[1:]}


def costs(method: str, dataset: Dataset, params: Params) -> list[object]:
    """The last is how far the scores of the saved model, loaded on the CPU, lie from those of the fitted one."""
    started = time.perf_counter()
    fit = fit_method(method, dataset, params)
    fitted = time.perf_counter()
    fit.model.score(dataset.panel, dataset.days("test"))
    scoring = time.perf_counter() - fitted
    with tempfile.TemporaryDirectory() as folder:
        fit.model.save(Path(folder, fit.model.file_name))
        models = (fit.model, load_model(Path(folder), "cpu"))
        gap = np.subtract(*(model.score(dataset.panel, slice(-1, None)).frame["score"] for model in models)).abs().max()
    formulas, step = fit.figures.get("search", {}).get("formulas"), fit.timings.get("seconds_per_step", np.nan)
    return [fitted - started, formulas, 1e3 * step, scoring, f"{gap:.0e}"]


def main(only: list[str] | None = None, device: str = "auto") -> None:
    """The agents talk to a script on loopback, so theirs is the cost of our side alone."""
    logging.disable()
    dataset, rows = csi300(), []
    shared = BUDGET | {"device": device, "agent.url": researcher().url, "agent.model": "scripted"}
    for name in only or VARIANTS:
        method, settings = VARIANTS[name]
        rows.append([name, *costs(method, dataset, build_params(shared | settings))])
    print_table(["method", "s to fit", "formulas", "ms a step", "s to score a year", "gap on the CPU"], rows)


if __name__ == "__main__":
    typer.run(main)
