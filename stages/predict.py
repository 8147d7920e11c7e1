from typing import Annotated

import typer

from alphaloom.stages.options import Settings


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
        loaded = load_model(files.model, params.device)
        signal = loaded.score(dataset.panel, slice(None))
        figures = assess(loaded, dataset, ["test"], signal) | models.signal_record(files)
        signal.save(files.signal, dataset)
        publish_figures(files.test_metrics, files.name, figures)
