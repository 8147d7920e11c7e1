from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Tune AlphaPareto and MAPLE on validation, and keep the winners."""
    from alphaloom.project.tuning import tune_stage
    from alphaloom.project.workspace import Workspace

    tune_stage(Workspace(settings, "tune", ["alphapareto", "maple"]))
