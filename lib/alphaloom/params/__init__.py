"""`params.yaml`, checked before any work starts."""

from alphaloom.params.backtest import BacktestParams
from alphaloom.params.data import DataParams
from alphaloom.params.loading import build_params, load_params, with_overrides
from alphaloom.params.methods import DiscoverParams, MapleParams
from alphaloom.params.schema import (
    LabelParams,
    Params,
    SplitParams,
)

__all__ = [
    "BacktestParams",
    "DataParams",
    "DiscoverParams",
    "LabelParams",
    "MapleParams",
    "Params",
    "SplitParams",
    "build_params",
    "load_params",
    "with_overrides",
]
