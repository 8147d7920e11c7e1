"""Whole markets through the commands that users run: each process's seconds and peak memory.

`python -m benchmarks.whole_market [PART]...` runs those of these parts, or all of them:

- `table`: every A-share with the paper's split, from a first `eval` to today's list.
- `qlib`: Qlib's load of the same store, beside ours.
- `scaling`: each stage on 300, 500 and 5,000 synthetic stocks.
- `delistings`: 25,000 synthetic stocks x 8,000 days, most of them short-lived.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from alphaloom.console import print_table
from alphaloom.params import DataParams
from alphaloom.sources import load_panel
from alphaloom.sources.cache import FOLDER_VARIABLE
from alphaloom.sources.demo import demo_bars
from benchmarks.markets import PAPER_SPLIT, real, write_short_lives
from benchmarks.project import Project
from benchmarks.qlib_store import link_store, run_qlib

FORMULA = "Corr($close,$volume,20d)"
SIZES = (300, 500, 5000)
SCALING_DAYS = 1250
_PREPARATION = ("ingest", "validate", "features")
_COMMANDS = {
    "eval": ("eval", FORMULA),
    "analyze": ("analyze", FORMULA, "--out", "sheet"),
    "fit alpha158": ("fit", "alpha158", "--out", "run"),
    "predict loom": ("predict", "loom"),
    "score": ("score", "data/models/loom", "--out", "today.csv"),
}
_FITS = ("fit alpha158", "discover", "maple", "loom")
_SCALED = (*_PREPARATION, "eval", "analyze", *_FITS, "predict", "backtest", "report", "score")

Result = TypeVar("Result")
Cost = tuple[float, float]  # seconds and peak gigabytes


def table() -> None:
    """The whole A-share market."""
    with _project({"data.path": str(real("cn/all")), **PAPER_SPLIT}) as project:
        costs = {"eval, the first time": _cost(project, "eval"), "eval, again": _cost(project, "eval")}
        costs |= {name: _cost(project, name) for name in _PREPARATION}
        seconds, gigabytes = zip(*(costs[name] for name in _PREPARATION), strict=True)
        costs["those three"] = (sum(seconds), max(gigabytes))
        costs |= {name: _cost(project, name) for name in ("loom", "predict loom", "score")}
        _empty_the_cache(project.folder / "another cache")
        costs["score, on new bars"] = _cost(project, "score")
        valid = project.read("metrics/loom.json")["valid"]
    _print_costs(costs)
    print(f"loom's validation IC is {valid['ic']:.4f}, and its rank IC {valid['rank_ic']:.4f}.")


def qlib() -> None:
    """Both load the same stocks and fields, with no cache and after their imports. Ours checks and cleans them too."""
    store = real("cn/all")
    ours, symbols, fields = _apart(partial(_load, store))
    with tempfile.TemporaryDirectory() as folder:
        link_store(Path(folder, "store"), store)
        theirs = run_qlib("load", Path(folder), {"symbols": symbols, "fields": fields})
    print_table(["stocks", "our seconds", "Qlib's", "times as fast"], [[len(symbols), ours, theirs, theirs / ours]])


def scaling() -> None:
    """Ten times the stocks should cost at most about ten times as much."""
    costs: dict[str, list[Cost]] = {name: [] for name in _SCALED}
    for stocks in SIZES:
        with _project({"data.path": "bars.parquet", "discover.encoder": "none"}) as project:
            _apart(partial(_write_demo, project.folder / "bars.parquet", stocks))
            for name, by_size in costs.items():
                by_size.append(_cost(project, name))
    for position, unit in enumerate(("seconds", "peak GB")):
        figures = {name: [cost[position] for cost in by_size] for name, by_size in costs.items()}
        heading = [unit, *(f"{stocks:,} stocks" for stocks in SIZES), f"{SIZES[-1]:,} over {SIZES[-2]:,}"]
        print_table(heading, [[name, *row, row[-1] / row[-2]] for name, row in figures.items()])


def delistings() -> None:
    """A history with its delistings, as a US one is: a large panel, and most of it empty."""
    with _project({"data.path": "bars.parquet"}) as project:
        _apart(partial(write_short_lives, project.folder / "bars.parquet", days=8000, stocks=25_000))
        _print_costs({name: _cost(project, name) for name in ("eval", "fit alpha158")})


@contextmanager
def _project(settings: Mapping[str, Any]) -> Iterator[Project]:
    """A project that is thrown away, with these settings in its params and an empty cache."""
    params: dict[str, dict[str, Any]] = {}
    for key, value in settings.items():
        section, name = key.split(".")
        params.setdefault(section, {})[name] = value
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "params.yaml").write_text(json.dumps(params))
        _empty_the_cache(Path(folder, "cache"))
        yield Project(Path(folder), {})


def _empty_the_cache(new_folder: Path) -> None:
    os.environ[FOLDER_VARIABLE] = str(new_folder)


def _cost(project: Project, name: str) -> Cost:
    return project.run(*_COMMANDS.get(name, [name]))


def _print_costs(costs: Mapping[str, Cost]) -> None:
    print_table(["command", "seconds", "peak GB"], [[name, *cost] for name, cost in costs.items()])


def _apart(work: Callable[[], Result]) -> Result:
    """In a process of its own, since a command's peak memory counts from its parent's."""
    with ProcessPoolExecutor(1) as apart:
        return apart.submit(work).result()


def _write_demo(path: Path, stocks: int) -> None:
    demo_bars(stocks, SCALING_DAYS).to_parquet(path, index=False)


def _load(store: Path) -> tuple[float, list[str], list[str]]:
    """Our seconds, and the symbols and stored fields that were read."""
    os.environ[FOLDER_VARIABLE] = "off"
    started = time.perf_counter()
    panel = load_panel(DataParams(path=store))
    return time.perf_counter() - started, list(panel.symbols), [*panel.fields, "factor"]


def main() -> None:
    parts = {part.__name__: part for part in (table, qlib, scaling, delistings)}
    chosen = sys.argv[1:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(f"The parts are {', '.join(parts)}.")
    for name in chosen:
        print(f"-- {name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
