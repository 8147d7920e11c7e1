from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    methods: Annotated[list[str] | None, typer.Argument(help="Default: loom, alphapareto and maple.")] = None,
    settings: Settings = None,
) -> None:
    """Scramble the future and the labels, and report whether the past changed or skill remained."""
    from alphaloom.project.audits import audit_stage, audited_methods
    from alphaloom.project.workspace import Workspace

    methods = audited_methods(methods or ())
    audit_stage(methods, Workspace(settings, "audit", methods))
