from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Mine a large zoo of formulas, and combine them with MAPLE's head."""
    from alphaloom.project.runs import fit_stage
    from alphaloom.project.workspace import Workspace

    fit_stage("loom", Workspace(settings, "loom", ["loom"]))
