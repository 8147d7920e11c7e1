from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    method: Annotated[str, typer.Argument(help="A method's name, such as alphapareto.")],
    out: Annotated[Path, typer.Option(help="A folder for the model, signal.parquet and metrics.json.")],
    settings: Settings = None,
) -> None:
    """Fit and score any method on the project's features, apart from DVC's outs."""
    from alphaloom.methods import method_class
    from alphaloom.project.runs import fit_into
    from alphaloom.project.workspace import Workspace

    method_class(method)
    fit_into(out, method, Workspace(settings, "fit", [method]))
