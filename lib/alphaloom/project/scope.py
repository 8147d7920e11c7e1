"""Which params each command reads. A `--set` of any other could have no effect, and is refused."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

from alphaloom.errors import InputError
from alphaloom.params import BacktestParams, DataParams
from alphaloom.params.keys import is_under
from alphaloom.params.loading import dotted
from alphaloom.project.layout import OWN_STAGES

_BARS = tuple(f"data.{key}" for key in DataParams.model_fields if key != "benchmark")
_FEATURES = (*_BARS, "split", "label", "preset")
_FIT = (*_FEATURES, "seed", "device")
_RUNNER = ("workers", "cluster")
_COSTS = tuple(f"backtest.{key}" for key in ("cost_bps", "slippage_bps", "borrow_bps", "stamp_duty"))
_OF_A_BACKTEST_ALONE = ("period", "capital", "capacity", "trials")
_TRADING = tuple(f"backtest.{key}" for key in BacktestParams.model_fields if key not in _OF_A_BACKTEST_ALONE)
_LIVE_MODEL = ("models", "device", "live.model", "live.refit")
# Besides `threads`, and the sections of the methods that it fits.
_READS = {
    "ingest": tuple(f"data.{key}" for key in DataParams.model_fields if key != "suite"),
    "validate": _BARS,
    "features": _FEATURES,
    "embed": (*_FEATURES, "device", "discover.encoder"),
    **dict.fromkeys(OWN_STAGES.values(), _FIT),
    "others": (*_FIT, "models"),
    "tune": (*_FIT, *_RUNNER, "models", "tune"),
    "predict": (*_FEATURES, "models", "device"),
    "backtest": (*_FEATURES, "models", "data.benchmark", "backtest"),
    "backtest --signal": (*_BARS, "data.benchmark", "backtest"),
    "report": (*_FEATURES, "models", "live.model", "backtest.quantiles"),
    "fit METHOD": _FIT,
    "refit": (*_BARS, "device"),
    "audit": (*_FIT, "models"),
    "audit METHOD": _FIT,
    "eval": _FEATURES,
    "analyze": (*_FEATURES, "device", "backtest.quantiles", *_COSTS),
    "score": (*_BARS, "device"),
    "live": (*_BARS, *_LIVE_MODEL),
    "orders": (*_BARS, *_LIVE_MODEL, *_TRADING, "preset", "live.max_age", "live.calendar", "live.limit_band"),
    "monitor": (*_BARS, "live.refit", "live.study", "live.max_gap"),
    "convert": ("data.encoding",),
    "convert --data": _BARS,
}


class Reader(Protocol):
    """A method, as far as this module needs one. To import `Method` would make every stage depend on it."""

    name: ClassVar[str]

    def reads(self, key: str) -> bool: ...


def require_effect(settings: Mapping[str, Any], command: str, methods: Sequence[Reader] = ()) -> None:
    """Refuse a setting that neither the command nor any of the `methods` that it fits reads."""
    for key in dotted(settings):
        if is_under(key, ("threads", *_READS[command])) or any(method.reads(key) for method in methods):
            continue
        typed = command.replace("METHOD", " ".join(method.name for method in methods))
        raise InputError(f"--set {key} would have no effect: `alphaloom {typed}` doesn't read it")
