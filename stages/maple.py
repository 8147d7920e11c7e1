from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Train MAPLE, a network that gives many diverse alphas."""
    from alphaloom.stages.fitting import fit_own_stage

    fit_own_stage("maple", settings)
