from pathlib import Path
from typing import Annotated

import typer


def run(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a ready git and DVC project."""
    from alphaloom.project.creation import create_project

    create_project(folder)
    print(
        f"Made a project in {folder}. Name your data in its params.yaml, or keep the demo, and run `dvc repro` there."
    )
