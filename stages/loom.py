from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Mine a large zoo of formulas, and combine them with MAPLE's head."""
    from alphaloom.stages.fitting import fit_own_stage

    fit_own_stage("loom", settings)
