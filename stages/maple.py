from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Train MAPLE, a network that gives many diverse alphas."""
    from alphaloom.project.runs import fit_stage
    from alphaloom.project.workspace import Workspace

    fit_stage("maple", Workspace(settings, "maple", ["maple"]))
