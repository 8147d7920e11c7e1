import shutil
from typing import TYPE_CHECKING, Any

from alphaloom.stages.options import Settings

if TYPE_CHECKING:
    from alphaloom.market import Dataset
    from alphaloom.methods import Fit
    from alphaloom.tuning.tuner import Tuned


def run(settings: Settings = None) -> None:
    """Tune on validation each of the `models` that `tune.space` has keys for, and keep the winners."""
    from alphaloom.methods import as_method
    from alphaloom.params.loading import nested
    from alphaloom.project import layout, models
    from alphaloom.project.placeholders import clear, leave_placeholders
    from alphaloom.project.workspace import Workspace
    from alphaloom.storage.files import write_metrics
    from alphaloom.tuning.tuner import Tuner, space_of
    from alphaloom.workers.runner import Runner

    workspace = Workspace(settings)
    params = workspace.params
    methods = [as_method(name, params) for name in params.models]
    workspace.require_effect("tune", methods)
    dataset = workspace.cut_features()

    methods = [method for method in methods if method.name in layout.ALWAYS_TUNED or space_of(method, params)]
    untuned = {method.name: _stored_fit(method.name, params.device) for method in methods}
    ready = [method for method in methods if untuned[method.name] or method.name not in layout.ALWAYS_TUNED]
    if methods:
        models.require_some(ready, layout.MODELS, layout.ModelFiles(methods[0].name).stage)
    with Runner(params, layout.CACHE) as runner:
        results = {method.name: Tuner(method, untuned[method.name], dataset, params, runner).tune() for method in ready}

    folders = [layout.TRIALS, *(parent / layout.TUNED for parent in (layout.MODELS, layout.METRICS, layout.PLOTS))]
    clear(*folders)
    best: dict[str, Any] = {}
    for name, tuned in results.items():
        _store(name, tuned, dataset)
        best |= tuned.settings
    write_metrics(layout.TUNING, {"best": nested(best)} | {name: tuned.figures for name, tuned in results.items()})
    if not results:
        print("tune.space has no key for any of the `models`.")
    leave_placeholders(*(layout.ModelFiles(name, tuned=True).model for name in layout.ALWAYS_TUNED), *folders)


def _stored_fit(method: str, device: str) -> "Fit | None":
    """The untuned fit of a method whose stage this one waits for. The tuner makes any other's again."""
    from alphaloom.methods import Fit, load_model
    from alphaloom.project import layout, models
    from alphaloom.project.placeholders import is_written
    from alphaloom.storage.files import read_csv

    files = layout.ModelFiles(method)
    if method not in layout.ALWAYS_TUNED or not is_written(files.model):
        return None
    models.require_fresh_model(files)
    return Fit(load_model(files.model, device), curve=read_csv(files.curve, "a training curve"))


def _store(method: str, tuned: "Tuned", dataset: "Dataset") -> None:
    from alphaloom.console import print_table
    from alphaloom.project.layout import ModelFiles
    from alphaloom.stages.fitting import store_fit
    from alphaloom.storage.files import replacing, write_csv

    files = ModelFiles(method, tuned=True)
    write_csv(files.trials, tuned.trials)
    print_table(list(tuned.trials), tuned.trials.to_numpy().tolist())
    if tuned.fit:
        print(f"{method}: trial {tuned.figures['winner']} wins.")
        store_fit(files, tuned.fit, dataset)
        return
    print(f"{method}: no trial beat the untuned params by a standard error, so they stay.")
    if not files.is_other:
        for source, target in zip(ModelFiles(method).of_fit, files.of_fit, strict=True):
            with replacing(target) as draft:
                (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft)
