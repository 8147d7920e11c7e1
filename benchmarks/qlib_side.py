"""Qlib's half of a comparison. It runs in Qlib's own environment: `python qlib_side.py JOB FOLDER`."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
import qlib


def backtest(folder: Path, settings: dict) -> None:
    from qlib.backtest import backtest

    signal = pd.read_parquet(folder / "signal.parquet").astype({"symbol": str, "date": "datetime64[ns]"})
    scores = signal.set_index(["date", "symbol"]).rename_axis(["datetime", "instrument"])["score"].sort_index()
    strategy = {
        "class": "TopkDropoutStrategy",
        "module_path": "qlib.contrib.strategy",
        "kwargs": {"signal": scores, **settings["strategy"]},
    }
    executor = {
        "class": "SimulatorExecutor",
        "module_path": "qlib.backtest.executor",
        "kwargs": {"time_per_step": "day", "generate_portfolio_metrics": True},
    }
    exchange = settings["exchange"] | {"limit_threshold": ("$limit_up > 0", "$limit_down > 0")}
    portfolio, _ = backtest(
        settings["first"], settings["last"], strategy, executor, "SH000300", settings["capital"], exchange
    )
    report, _ = portfolio["1day"]
    report[["account"]].to_parquet(folder / "qlib_values.parquet")


def alpha158(folder: Path, settings: dict) -> None:
    from qlib.contrib.data.loader import Alpha158DL
    from qlib.data import D

    config = {"kbar": {}, "price": {"windows": [0], "feature": ["OPEN", "HIGH", "LOW", "VWAP"]}, "rolling": {}}
    texts, names = Alpha158DL.get_feature_config(config)
    D.features(settings["symbols"], texts).set_axis(names, axis=1).to_parquet(folder / "qlib_values.parquet")
    (folder / "qlib_texts.json").write_text(json.dumps(dict(zip(names, texts, strict=True))))


def load(folder: Path, settings: dict) -> None:
    from qlib.data import D

    if D.features(settings["symbols"], [f"${name}" for name in settings["fields"]]).empty:
        raise RuntimeError("Qlib found no bars")


if __name__ == "__main__":
    job, folder = {"backtest": backtest, "alpha158": alpha158, "load": load}[sys.argv[1]], Path(sys.argv[2])
    settings = json.loads((folder / "settings.json").read_text())
    qlib.init(provider_uri=str(folder / "store"), region="cn", kernels=settings["threads"], logging_level="ERROR")
    started = time.perf_counter()
    job(folder, settings)
    (folder / "seconds").write_text(str(time.perf_counter() - started))
