"""Which params each command reads. A `--set` of any other could have no effect, and is refused."""

from collections.abc import Mapping, Sequence
from typing import Any

from alphaloom.errors import InputError
from alphaloom.methods.registry import method_reads
from alphaloom.params import DataParams, Params
from alphaloom.params.keys import is_under
from alphaloom.params.loading import dotted

_BARS = tuple(f"data.{key}" for key in DataParams.model_fields if key != "benchmark")
_FEATURES = (*_BARS, "split", "label", "preset")
_FIT = (*_FEATURES, "seed", "device")
_RUNNER = ("workers", "cluster")
# Besides `threads`, and the sections of the methods that it fits.
_READS = {
    "ingest": tuple(f"data.{key}" for key in DataParams.model_fields if key != "suite"),
    "validate": _BARS,
    "features": _FEATURES,
    "embed": (*_FEATURES, "device", "discover.encoder"),
    "discover": _FIT,
    "maple": _FIT,
    "loom": _FIT,
    "tune": (*_FIT, *_RUNNER, "tune"),
    "predict": (*_FEATURES, "device"),
    "backtest": (*_FEATURES, "data.benchmark", "backtest"),
    "backtest --signal": (*_BARS, "data.benchmark", "backtest"),
    "report": (*_FEATURES, "backtest.quantiles"),
    "fit": _FIT,
    "audit": _FIT,
    "eval": (*_BARS, "label", "preset"),
    "score": (*_BARS, "device"),
    "convert": ("data.encoding",),
    "convert --data": _BARS,
}


def require_effect(settings: Mapping[str, Any], command: str, params: Params, methods: Sequence[str] = ()) -> None:
    """Refuse a setting that neither the command nor any of the `methods` that it fits reads."""
    for key in dotted(settings):
        if is_under(key, ("threads", *_READS[command])) or any(method_reads(name, key, params) for name in methods):
            continue
        reader = " ".join([command, *methods]) if command in ("fit", "audit") else command
        raise InputError(f"--set {key} would have no effect: `alphaloom {reader}` doesn't read it")
