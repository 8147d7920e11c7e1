from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    name: Annotated[str, typer.Argument(help="Of a file in studies/.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="AXIS=VALUE", help="Run only this method, universe, fold or seed. May be repeated."),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Try it on the demo market, in place of its own data.")] = False,
    settings: Settings = None,
) -> None:
    """Run a grid of methods x universes x folds x seeds, and write its tables."""
    from alphaloom.project.studies import study_stage
    from alphaloom.project.workspace import Workspace

    study_stage(name, Workspace(settings), only or (), demo)
