"""Fitting and scoring a method, and writing down what came of it."""

from pathlib import Path
from typing import Any

from alphaloom.market import Dataset
from alphaloom.methods import Fit, fit_method, load_model
from alphaloom.methods.assessment import assess
from alphaloom.params import Params
from alphaloom.project.workspace import Workspace
from alphaloom.runtime import layout
from alphaloom.runtime.console import print_table, say
from alphaloom.runtime.files import write_csv, write_metrics

WINDOWS = ("train", "valid", "test")


def fit_stage(method: str, workspace: Workspace) -> None:
    dataset = workspace.cut_features()
    fit = _fit(method, dataset, workspace.params)
    figures = assess(fit.model, dataset, ["train", "valid"]) | fit.figures
    fit.model.save(layout.MODELS[method])
    write_csv(layout.curve(method), fit.curve)
    _publish(layout.fit_metrics(method), method, figures)


def predict_stage(name: str, dataset: Dataset) -> None:
    model = load_model(layout.MODELS[name])
    signal = model.score(dataset.panel, slice(None))
    signal.save(layout.signal(name), dataset.panel.origin)
    _publish(layout.test_metrics(name), name, assess(model, dataset, ["test"], signal))


def fit_into(folder: Path, method: str, dataset: Dataset, params: Params) -> None:
    folder.mkdir(parents=True, exist_ok=True)  # a folder that can't be made should fail before the work
    fit = _fit(method, dataset, params)
    fit.model.save(folder / fit.model.file_name)
    write_csv(folder / "curve.csv", fit.curve)
    signal = fit.model.score(dataset.panel, slice(None))
    signal.save(folder / "signal.parquet", dataset.panel.origin)
    _publish(folder / "metrics.json", method, assess(fit.model, dataset, WINDOWS, signal) | fit.figures)


def _fit(method: str, dataset: Dataset, params: Params) -> Fit:
    say(f"Fitting {method} on {dataset}")
    fit = fit_method(method, dataset, params)
    print(fit.model)
    return fit


def _publish(path: Path, name: str, figures: dict[str, Any]) -> None:
    write_metrics(path, figures)
    title = f"{name} (synthetic data)" if figures["data"] == "synthetic" else name
    keys = ("ic", "rank_ic", "icir")
    rows = [[window, *(figures[window][key] for key in keys)] for window in WINDOWS if window in figures]
    print_table([title, "IC", "rank IC", "ICIR"], rows)
