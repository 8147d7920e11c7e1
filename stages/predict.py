import shutil
from typing import TYPE_CHECKING, Annotated, Any

import typer

from alphaloom.stages.options import Settings

if TYPE_CHECKING:
    from alphaloom.project.layout import ModelFiles


def run(
    model: Annotated[str | None, typer.Argument(help="Default: each of the `models` that has been fitted.")] = None,
    settings: Settings = None,
) -> None:
    """Score the whole panel with a saved model, and measure it on the test window."""
    from alphaloom.project import layout, models
    from alphaloom.project.placeholders import is_written, skipped
    from alphaloom.project.workspace import Workspace

    workspace = Workspace(settings, "predict")
    params = workspace.params
    wanted = models.fitted_models(params)
    if model == layout.OTHERS:
        wanted = [files for files in wanted if files.is_other]
        if skipped(bool(wanted), layout.SIGNALS / layout.OTHERS, layout.TEST_METRICS / layout.OTHERS):
            return
    elif model:
        files = models.model_named(model, params)
        wanted = [files]
        if skipped(is_written(files.model), files.signal, files.test_metrics):
            return

    from alphaloom.methods import load_model
    from alphaloom.methods.assessment import assess
    from alphaloom.stages.fitting import publish_figures

    dataset = workspace.whole_features()
    models.require_some(wanted, layout.MODELS, model or layout.ModelFiles(params.models[0]).stage)
    for files in wanted:
        models.require_fresh_model(files)
    for files in wanted:
        figures = _copied_from_untuned(files)
        if figures is None:
            loaded = load_model(files.model, params.device)
            signal = loaded.score(dataset.panel, slice(None))
            figures = assess(loaded, dataset, ["test"], signal) | models.signal_record(files)
            signal.save(files.signal, dataset, models.validation_skill(files))
        publish_figures(files.test_metrics, files.name, figures)


def _copied_from_untuned(files: "ModelFiles") -> dict[str, Any] | None:
    """The untuned model's figures, with its signal copied, if this is the same model on the same features."""
    from alphaloom.project import layout, models
    from alphaloom.storage.files import read_json, replacing

    untuned = layout.ModelFiles(files.method)
    if files == untuned or not (untuned.signal.is_file() and untuned.test_metrics.is_file()):
        return None
    figures = read_json(untuned.test_metrics, "the output of `alphaloom predict`")
    if figures.get(models.MADE_FROM) != models.signal_record(files)[models.MADE_FROM]:
        return None
    with replacing(files.signal) as draft:
        shutil.copyfile(untuned.signal, draft)
    return figures
