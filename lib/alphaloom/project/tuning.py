"""The `tune` stage: from the untuned models to the winners."""

import shutil
from typing import Any

from alphaloom.console import print_table
from alphaloom.market import Dataset
from alphaloom.methods import Fit, load_model
from alphaloom.params import Params
from alphaloom.params.loading import nested
from alphaloom.project import layout
from alphaloom.project.runs import store_fit
from alphaloom.project.workspace import Workspace, models_present
from alphaloom.storage.files import read_csv, replacing, write_csv, write_metrics
from alphaloom.tuning.tuner import Tuned, Tuner
from alphaloom.workers.runner import Runner


def tune_stage(workspace: Workspace) -> None:
    dataset, params = workspace.cut_features(), workspace.params
    methods = models_present({method: layout.MODELS[method] for method in ("alphapareto", "maple")}, "discover")
    with Runner(params) as runner:
        results = {
            method: Tuner(method, _untuned(method, params), dataset, params, runner).tune() for method in methods
        }
    best: dict[str, Any] = {}
    for method, tuned in results.items():
        _store(method, tuned, dataset)
        best |= tuned.settings
    write_metrics(layout.TUNING, {"best": nested(best)} | {method: tuned.figures for method, tuned in results.items()})


def _untuned(method: str, params: Params) -> Fit:
    return Fit(
        load_model(layout.MODELS[method], params.device), curve=read_csv(layout.curve(method), "a training curve")
    )


def _store(method: str, tuned: Tuned, dataset: Dataset) -> None:
    name = method + layout.TUNED
    write_csv(layout.trials(method), tuned.trials)
    print_table(list(tuned.trials), tuned.trials.to_numpy().tolist())
    if tuned.fit:
        print(f"{method}: trial {tuned.figures['winner']} wins.")
        store_fit(name, tuned.fit, dataset)
        return
    print(f"{method}: no trial beat the untuned params by a standard error, so they stay.")
    for path_of in (layout.MODELS.__getitem__, layout.curve, layout.fit_metrics):
        with replacing(path_of(name)) as draft:
            (shutil.copytree if path_of(method).is_dir() else shutil.copyfile)(path_of(method), draft)
