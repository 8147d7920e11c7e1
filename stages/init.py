from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")], settings: Settings = None
) -> None:
    """Make a ready git and DVC project. Each --set, such as data.path=BARS, goes into its params.yaml."""
    from alphaloom.project.creation import create_project

    params = create_project(folder, settings or ())
    advice = "Run" if params.data.path else "Name your data in its params.yaml, or keep the demo, and run"
    print(f"Made a project in {folder}. {advice} `dvc repro` there.")
