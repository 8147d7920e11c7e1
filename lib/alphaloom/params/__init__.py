"""`params.yaml`, checked before any work starts."""

from alphaloom.params.loading import build_params, load_params
from alphaloom.params.schema import DataParams, DiscoverParams, LabelParams, Params, SplitParams

__all__ = [
    "DataParams",
    "DiscoverParams",
    "LabelParams",
    "Params",
    "SplitParams",
    "build_params",
    "load_params",
]
