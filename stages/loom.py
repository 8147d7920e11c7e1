from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Fill a zoo of formulas with AlphaPareto's search, and combine them with MAPLE's head."""
    from alphaloom.project.runs import fit_stage
    from alphaloom.project.workspace import Workspace

    fit_stage("loom", Workspace(settings))
