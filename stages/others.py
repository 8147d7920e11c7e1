from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Fit those of the `models` that have no stage of their own."""
    from alphaloom.project import layout
    from alphaloom.project.placeholders import skipped
    from alphaloom.project.workspace import Workspace

    workspace = Workspace(settings)
    params = workspace.params
    names = [name for name in params.models if name not in layout.OWN_STAGES]
    folders = [parent / layout.OTHERS for parent in (layout.MODELS, layout.METRICS, layout.PLOTS)]
    if skipped(bool(names), *folders):
        return

    from alphaloom.methods import as_method
    from alphaloom.stages.fitting import fitted, store_fit

    methods = [as_method(name, params) for name in names]
    workspace.require_effect("others", methods)
    dataset = workspace.cut_features()
    if not methods:
        print(f"Each of the `models` has a stage of its own: {', '.join(params.models)}.")
    for method in methods:
        with fitted(method, dataset, params) as fit:
            store_fit(layout.ModelFiles(method.name), fit, dataset)
