from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Mine a pool of formulaic alphas with AlphaPareto."""
    from alphaloom.project.runs import fit_stage
    from alphaloom.project.workspace import Workspace

    fit_stage("alphapareto", Workspace(settings, "discover", ["alphapareto"]))
