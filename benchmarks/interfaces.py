"""Each feature as a user meets it: through the command line, `dvc` and the Python API."""

import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path

import pandas as pd
import typer

from alphaloom import api
from alphaloom.console import print_table
from benchmarks.markets import random_bars, real
from benchmarks.project import options
from benchmarks.timing import process, race

FORMULA = "Corr($close,Log($volume),20d)"
BIN = Path(sys.executable).parent
# Small budgets, so that what is timed is each feature's fixed and per-stock cost.
BUDGET = {"data.path": "bars.parquet", "discover.steps": 2000, "tune.trials": 2, "loom.steps": 20, "loom.alphas": 2}
BUDGET |= {"discover.encoder": "none", "maple.steps": 20, "maple.alphas": 2, "maple.width": 16, "maple.window": 5}
STUDY = "{methods: [random, gp], seeds: [0, 1]}"
SIGNAL, YEAR = "data/signals/maple.parquet", "--data year.csv --out today.csv"
COMMANDS = {
    "eval": f"eval {FORMULA}",
    "eval alpha158, with its values": "eval alpha158 --values values.parquet",
    "score a pool, from a year of CSV": f"score data/models/pool.json {YEAR}",
    "score a small MAPLE, likewise": f"score data/models/maple {YEAR}",
    "score loom, likewise": f"score data/models/loom {YEAR}",
    **{
        f"backtest --signal, {strategy}": f"backtest --signal {SIGNAL} --out run -S backtest.strategy={strategy}"
        for strategy in ("top_k", "sleeves", "long_short")
    },
    "fit random": "fit random --out run",
    "audit random": "audit random",
    "study of four runs": "study small",
    "study, all cached": "study small",
    "convert": "convert qlib.txt --out ours.txt",
}


def single_commands() -> None:
    data = ["--data", real("cn/bars.parquet"), "--members", real("cn/csi300_members.csv")]
    commands = {"--help": ["--help"], "eval of one formula on CSI300": ["eval", FORMULA, *data]}
    seconds = race({name: partial(process, BIN / "alphaloom", *words) for name, words in commands.items()}, 3)
    print_table(["command", "seconds"], list(map(list, seconds.items())))


def through_dvc(folder: Path) -> dict[str, float]:
    """A stage lasts until DVC announces the next, so its time includes DVC's own."""
    marks, seconds = [("", time.perf_counter())], Counter[str]()
    command = [BIN / "dvc", "exp", "run", *options(BUDGET)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as dvc:
        for line in dvc.stdout:
            marks += [(stage, time.perf_counter()) for stage in re.findall(r"^Running stage '(\w+)", line)]
    if dvc.returncode:
        raise RuntimeError("the pipeline failed")
    for (stage, started), (_, ended) in pairwise([*marks, ("", time.perf_counter())]):
        seconds[f"stage {stage}" if stage else "dvc exp run, before its first stage"] += ended - started
    idle = process(BIN / "dvc", "repro", folder=folder)[0]
    return {**seconds, "dvc exp run, in all": seconds.total(), "dvc repro, nothing to do": idle}


def through_python(folder: Path, bars: pd.DataFrame) -> dict[str, float]:
    panel, pool = api.load_bars(bars), api.load_model(folder / "data/models/pool.json")
    calls = {
        "api.load_bars": partial(api.load_bars, bars),
        "api.load_model, loom": partial(api.load_model, folder / "data/models/loom"),
        "api.values": partial(api.values, FORMULA, panel),
        "api.evaluate": partial(api.evaluate, FORMULA, panel),
        "api.score": partial(api.score, pool, panel),
        "api.signal": partial(api.signal, pool, panel),
        "api.backtest, daily": partial(api.backtest, api.signal(pool, panel), panel, rebalance=1),
    }
    return race(calls, 1)


def one_project(folder: Path, stocks: int, days: int) -> dict[str, float]:
    command = partial(process, BIN / "alphaloom", folder=folder)
    seconds, bars = {"init": command("init", ".")[0]}, random_bars(days, stocks)
    bars.to_parquet(folder / "bars.parquet")
    bars[bars["date"].isin(bars["date"].unique()[-250:])].to_csv(folder / "year.csv", index=False)
    (folder / "studies/small.yaml").write_text(STUDY)
    (folder / "qlib.txt").write_text("Rank($close, 20)\n" * 100)
    seconds |= through_dvc(folder)
    seconds |= {name: command(*words.split())[0] for name, words in COMMANDS.items()}
    return seconds | through_python(folder, bars)


def main(stocks: list[int] | None = None, days: int = 500) -> None:
    single_commands()
    columns = {}
    for count in stocks or [300, 5000]:
        with tempfile.TemporaryDirectory() as name:
            columns[f"{count:,} stocks"] = one_project(Path(name), count, days)
    jobs = next(iter(columns.values()))
    rows = [[job, *(column[job] for column in columns.values())] for job in jobs]
    print_table([f"seconds, {days} days", *columns], rows)


if __name__ == "__main__":
    typer.run(main)
