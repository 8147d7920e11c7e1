from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Load the frozen pool encoder, and precompute what no pool changes."""
    from alphaloom.project.workspace import Workspace

    workspace = Workspace(settings, "embed")
    params, fields = workspace.params, list(workspace.cut_features().panel.fields)

    from alphaloom.methods.alphapareto.encoder import pool_encoder, save_prepared
    from alphaloom.runtime import layout
    from alphaloom.runtime.console import say
    from alphaloom.runtime.device import torch_device

    say(f"Preparing the pool encoder: {params.discover.encoder}")
    save_prepared(pool_encoder(params.discover.encoder, fields, torch_device(params.device)), layout.ENCODER)
