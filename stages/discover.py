from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Mine a pool of formulaic alphas with AlphaPareto."""
    from alphaloom.stages.fitting import fit_own_stage

    fit_own_stage("alphapareto", settings)
