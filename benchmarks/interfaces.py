"""Each feature as a user meets it: through the command line, `dvc repro` and the Python API."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import typer

from alphaloom import api
from alphaloom.runtime.console import print_table
from benchmarks.markets import random_bars, real
from benchmarks.timing import process, race

FORMULA = "Corr($close,Log($volume),20d)"
BIN = Path(sys.executable).parent
# Small budgets, so that what is timed is each feature's fixed and per-stock cost.
BUDGET = ["data.path=bars.parquet", "discover.encoder=none", "discover.steps=2000", "tune.trials=1"]
BUDGET += ["maple.steps=20", "maple.alphas=2", "maple.width=16", "maple.window=5", "loom.steps=20", "loom.alphas=2"]


def median_seconds(*command: object, folder: Path | None = None, rounds: int = 3) -> float:
    return race({"it": partial(process, *command, folder=folder)}, rounds)["it"]


def single_commands() -> None:
    data = ["--data", real("cn/bars.parquet"), "--members", real("cn/csi300_members.csv")]
    rows = [
        ["alphaloom --help", median_seconds(BIN / "alphaloom", "--help", rounds=9)],
        ["eval of one formula on CSI300", median_seconds(BIN / "alphaloom", "eval", FORMULA, *data)],
    ]
    print_table(["command", "seconds"], rows)


def one_project(folder: Path, stocks: int, days: int) -> dict[str, float]:
    process(BIN / "alphaloom", "init", folder)
    bars = random_bars(days, stocks)
    bars.to_parquet(folder / "bars.parquet")
    bars[bars["date"].isin(bars["date"].unique()[-250:])].to_csv(folder / "year.csv", index=False)
    settings = [word for setting in BUDGET for word in ("-S", setting)]
    command, score = partial(process, BIN / "alphaloom", folder=folder), ["--data", "year.csv", "--out", "today.csv"]
    seconds = {
        "dvc exp run, every stage": process(BIN / "dvc", "exp", "run", "-q", *settings, folder=folder)[0],
        "dvc repro, nothing to do": process(BIN / "dvc", "repro", folder=folder)[0],
        "eval": command("eval", FORMULA, "--data", "bars.parquet")[0],
        "score, pool, a year of CSV": command("score", "data/models/pool.json", *score)[0],
        "score, a small MAPLE, a year of CSV": command("score", "data/models/maple", *score)[0],
        "score, loom, a year of CSV": command("score", "data/models/loom", *score)[0],
        "backtest --signal": command("backtest", "--signal", "data/signals/alphapareto.parquet", "--out", "run")[0],
    }
    panel, pool = api.load_bars(bars), api.load_model(folder / "data/models/pool.json")
    signal = api.signal(pool, panel)
    calls = {
        "api.load_bars": partial(api.load_bars, bars),
        "api.evaluate": partial(api.evaluate, FORMULA, panel),
        "api.score": partial(api.score, pool, panel),
        "api.backtest, daily": partial(api.backtest, signal, panel, rebalance=1),
    }
    return seconds | race(calls, 1)


def main(stocks: list[int] | None = None, days: int = 500) -> None:
    single_commands()
    columns = {}
    for count in stocks or [300, 800, 5000]:
        with tempfile.TemporaryDirectory() as name:
            columns[f"{count:,} stocks"] = one_project(Path(name), count, days)
    jobs = next(iter(columns.values()))
    print_table(
        [f"seconds, {days} days", *columns], [[job, *(column[job] for column in columns.values())] for job in jobs]
    )


if __name__ == "__main__":
    typer.run(main)
