from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Write the panel and labels: whole, and cut at the end of validation."""
    from dataclasses import replace

    from alphaloom.methods.neural.inputs import with_features
    from alphaloom.project.workspace import Workspace
    from alphaloom.runtime import layout
    from alphaloom.sources import Market, build_dataset

    params = Workspace(settings).params
    dataset = build_dataset(Market.load(layout.VALIDATED, "validate"), params.split, params.label)
    dataset = replace(dataset, panel=with_features(dataset.panel))
    dataset.save(layout.WHOLE_FEATURES)
    dataset.without_test().save(layout.CUT_FEATURES)
    print(dataset)
