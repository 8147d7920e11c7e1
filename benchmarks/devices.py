"""The policy, the encoder and each MAPLE backbone on one device, on the demo market."""

import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import typer

from alphaloom.formulas import Grammar
from alphaloom.market import Dataset
from alphaloom.methods import fit_method, load_model
from alphaloom.methods.alphapareto.encoder import pool_encoder
from alphaloom.methods.assessment import assess
from alphaloom.methods.neural.backbones import BACKBONES
from alphaloom.params import DiscoverParams, Params, build_params
from alphaloom.runtime.console import print_table
from alphaloom.runtime.device import torch_device
from benchmarks.markets import dataset_for
from benchmarks.timing import race


def fit_row(name: str, method: str, dataset: Dataset, params: Params) -> list[object]:
    """The last figure is how far a saved model's scores on the CPU lie from those on the device."""
    started = time.perf_counter()
    fit = fit_method(method, dataset, params)
    seconds, today = time.perf_counter() - started, slice(-1, None)
    with tempfile.TemporaryDirectory() as folder:
        fit.model.save(Path(folder, fit.model.file_name))
        models = (fit.model, load_model(Path(folder), "cpu"))
        gap = np.subtract(*(model.score(dataset.panel, today).frame["score"] for model in models)).abs().max()
    step = 1e3 * fit.timings.get("seconds_per_step", np.nan)
    return [name, seconds, step, assess(fit.model, dataset, ["valid"])["valid"]["ic"], f"{gap:.0e}"]


def main(device: str = "auto", encoder: str = DiscoverParams().encoder, steps: int = 30_000) -> None:
    dataset = dataset_for(Params())
    fields = list(dataset.panel.fields)
    reader, rng = pool_encoder(encoder, fields, torch_device(device)), np.random.default_rng(0)
    formulas = Grammar("scale_free", fields).random_formulas(rng)
    seconds = race({"read": lambda: reader(list(islice(formulas, 10)), rng.normal(0, 0.03, 10))})["read"]
    print(f"On {torch_device(device)}, the encoder reads a pool of 10 in {1e3 * seconds:.0f} ms.")
    settings = {"device": device, "discover.steps": steps, "discover.encoder": encoder, "maple.steps": 300}
    rows = [fit_row(f"alphapareto, {steps:,} steps", "alphapareto", dataset, build_params(settings))]
    for backbone in BACKBONES:
        params = build_params(settings | {"maple.backbone": backbone})
        rows.append(fit_row(f"maple, {backbone}, 300 steps", "maple", dataset, params))
    print_table(["fit", "seconds", "ms a step", "valid IC", "gap on the CPU"], rows)


if __name__ == "__main__":
    typer.run(main)
