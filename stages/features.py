from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Write the panel and labels: whole, and cut at the end of validation."""
    from alphaloom.project.bars import ProjectBars
    from alphaloom.sources import build_dataset

    workspace = ProjectBars(settings, "features")
    dataset = build_dataset(workspace.validated(), workspace.params.split, workspace.params.label)
    workspace.store_features(dataset)
    print(dataset)
