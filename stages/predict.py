from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    model: Annotated[str | None, typer.Argument(help="Default: every model that has been fitted.")] = None,
    settings: Settings = None,
) -> None:
    """Score the whole panel with a saved model, and measure it on the test window."""
    from alphaloom.project import layout
    from alphaloom.project.runs import predict_stage
    from alphaloom.project.workspace import Workspace, models_present

    workspace = Workspace(settings, "predict")
    dataset = workspace.whole_features()
    for name in models_present(layout.MODELS, "discover", model):
        predict_stage(name, dataset, workspace.params)
