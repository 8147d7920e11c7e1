from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Write the panel and labels: whole, and cut at the end of validation."""
    from alphaloom.project.bars import ProjectBars

    workspace = ProjectBars(settings, "features")
    dataset = workspace.dataset_of(workspace.validated, keep=True)
    workspace.store_features(dataset)
    print(dataset)
