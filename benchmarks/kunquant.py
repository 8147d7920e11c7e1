"""KunQuant's side of the operator, Alpha158 and Alpha101 races. It compiles C++, which is cached and never timed."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from KunQuant import ops
from KunQuant.Driver import KunCompilerConfig
from KunQuant.jit import cfake
from KunQuant.Op import Builder, Input, Output, Rank
from KunQuant.predefined import Alpha101, Alpha158
from KunQuant.runner import KunRunner
from KunQuant.Stage import Function

from alphaloom.compute.threads import thread_count
from alphaloom.types import Floats

CACHE = Path(".cache/kunquant")
BLOCK = 8  # its fastest layout has blocks of this many stocks
OPERATORS = {
    "Mean": lambda d: ops.WindowedAvg(Input("close"), d),
    "Std": lambda d: ops.WindowedStddev(Input("close"), d),
    "Max": lambda d: ops.WindowedMax(Input("close"), d),
    "Med": lambda d: ops.WindowedQuantile(Input("close"), d, 0.5),
    "TsRank": lambda d: ops.TsRank(Input("close"), d) / d,
    "WMA": lambda d: ops.DecayLinear(Input("close"), d),
    "Corr": lambda d: ops.WindowedCorrelation(Input("close"), d, Input("volume")),
    "Rank": lambda d: Rank(Input("close")),
}
ALPHA101 = {alpha.__name__.replace("alpha", "alpha101_"): alpha for alpha in Alpha101.all_alpha}


def operator(name: str, days: int, fields: Mapping[str, Floats]) -> Callable[[], Mapping[str, Floats]]:
    """A function that runs one operator on the fields."""
    inputs = {field: fields[field] for field in (["close", "volume"] if name == "Corr" else ["close"])}
    return _runner(f"{name}{days}", lambda: {"out": OPERATORS[name](days)}, inputs)


def alpha158(fields: Mapping[str, Floats]) -> Callable[[], Mapping[str, Floats]]:
    """A function that runs KunQuant's Alpha158 on the fields."""

    def outputs() -> dict[str, object]:
        data = Alpha158.AllData(**{name: Input(name) for name in ("open", "close", "high", "low", "volume", "amount")})
        prices = [(name.upper(), getattr(data, name)) for name in ("open", "high", "low", "vwap")]
        values, names = data.build({"kbar": {}, "price": {"windows": [0], "feature": prices}, "rolling": {}})
        return dict(zip(names, values, strict=True))

    inputs = {name: values for name, values in fields.items() if name != "vwap"}
    return _runner("alpha158", outputs, inputs | {"amount": fields["vwap"] * fields["volume"]})


def alpha101(fields: Mapping[str, Floats]) -> Callable[[], Mapping[str, Floats]]:
    """Its own 82 of the 101, by our names for them. It lacks those that need sectors or a market cap."""
    inputs = {name: fields[name] for name in ("open", "close", "high", "low", "volume", "vwap")}

    def outputs() -> dict[str, object]:
        data = Alpha101.AllData(**{name: Input(name) for name in inputs})
        return {name: alpha(data) for name, alpha in ALPHA101.items()}

    return _runner("alpha101", outputs, inputs)


def _runner(
    name: str, outputs: Callable[[], Mapping], inputs: Mapping[str, Floats]
) -> Callable[[], Mapping[str, Floats]]:
    built = CACHE.absolute() / name / f"{name}.so"
    if not built.exists():
        with (builder := Builder()):
            for key, value in outputs().items():
                Output(value, key)
        config = KunCompilerConfig(partition_factor=4)
        CACHE.mkdir(parents=True, exist_ok=True)
        cfake.compileit(
            [(name, Function(builder.ops), config)], name, cfake.CppCompilerConfig(), str(CACHE.absolute()), True, False
        )
    library = KunRunner.Library.load(str(built))
    module = library.getModule(name)
    executor = KunRunner.createMultiThreadExecutor(thread_count())
    days, stocks = inputs["close"].shape
    blocked = {key: values.reshape(days, -1, BLOCK).transpose(1, 0, 2).copy() for key, values in inputs.items()}
    out = {key: np.zeros((stocks // BLOCK, days, BLOCK), np.float32) for key in module.getOutputNames()}
    return lambda: library and KunRunner.runGraph(executor, module, blocked, 0, days, out)


def as_grid(blocked: Floats) -> Floats:
    """Days x stocks, from its blocks of stocks."""
    return blocked.transpose(1, 0, 2).reshape(blocked.shape[1], -1)
