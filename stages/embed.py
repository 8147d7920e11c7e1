import logging

from alphaloom.stages.options import Settings

logger = logging.getLogger(__name__)


def run(settings: Settings = None) -> None:
    """Load the frozen pool encoder, and precompute what no pool changes."""
    from alphaloom.project import layout
    from alphaloom.project.placeholders import skipped
    from alphaloom.project.workspace import Workspace

    workspace = Workspace(settings, "embed")
    params = workspace.params
    if skipped("alphapareto" in params.models, layout.ENCODER):
        return
    fields = list(workspace.cut_features().panel.fields)

    from alphaloom.compute.device import torch_device
    from alphaloom.methods.searches.alphapareto.encoder import pool_encoder, save_prepared

    logger.info(f"Preparing the pool encoder: {params.discover.encoder}")
    save_prepared(pool_encoder(params.discover.encoder, fields, torch_device(params.device)), layout.ENCODER)
