"""Whole markets through the commands that users run: each process's seconds and peak memory.

`python -m benchmarks.whole_market [PART]... [--skip COMMAND]...` runs those of these parts, or all of them:

- `eval`, `stages`, `loom` and `score`: the rows of the table, on every A-share with the paper's split. `table` is all
  four. `score` uses loom's model if that row has run, and else one of `alpha158`.
- `qlib`: Qlib's load of the same store, beside ours.
- `scaling`: each stage on 500 and 5,000 synthetic stocks.
- `delistings`: 25,000 synthetic stocks x 8,000 days, most of them short-lived.

`--skip` leaves a command out of the last two.
"""

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from alphaloom.console import print_table
from alphaloom.params import DataParams
from alphaloom.sources import load_panel
from alphaloom.sources.cache import FOLDER_VARIABLE
from alphaloom.sources.demo import demo_bars
from benchmarks.markets import PAPER_SPLIT, real, write_short_lives
from benchmarks.project import Project, print_costs, scratch_project
from benchmarks.qlib_store import link_store, run_qlib
from benchmarks.timing import COST_HEADINGS, Cost

FORMULA = "Corr($close,$volume,20d)"
ROWS = ("eval", "stages", "loom", "score")
PARTS = (*ROWS, "qlib", "scaling", "delistings")
SIZES = (500, 5000)
SCALING_DAYS = 1250
# A third of the default budgets, which is enough to outweigh each command's start-up.
SCALING_BUDGET = {"discover.steps": 10_000, "discover.encoder": "none", "maple.steps": 300}
SCALING_THREADS = {"threads": 1}  # more would gain most on the larger market, and flatter the ratio
_PREPARATION = ("ingest", "validate", "features")
_COMMANDS = {
    "eval": ("eval", FORMULA),
    "analyze": ("analyze", FORMULA, "--out", "sheet"),
    "fit alpha158": ("fit", "alpha158", "--out", "run"),
    "predict loom": ("predict", "loom"),
    "score": ("score", "run", "--out", "today.csv"),
    "score loom": ("score", "data/models/loom", "--out", "today.csv"),
}
_FITS = {"discover": "alphapareto", "maple": "maple", "loom": "loom"}
_SCALED = (*_PREPARATION, "eval", "analyze", "fit alpha158", "score", *_FITS, "live", "predict", "backtest", "report")

Result = TypeVar("Result")


def table(rows: Sequence[str]) -> None:
    """The whole A-share market."""
    costs = {}
    with _project({"data.path": str(real("cn/all")), **PAPER_SPLIT}) as project:
        if "eval" in rows:
            costs |= {f"eval, {when}": _cost(project, "eval") for when in ("the first time", "again")}
        if "stages" in rows or "loom" in rows:
            costs |= {name: _cost(project, name) for name in _PREPARATION}
            seconds, gigabytes, cpu_seconds = zip(*(costs[name] for name in _PREPARATION), strict=True)
            costs["those three"] = Cost(sum(seconds), max(gigabytes), sum(cpu_seconds))
        if "loom" in rows:
            costs |= {name: _cost(project, name) for name in ("loom", "predict loom")}
            valid = project.read("metrics/loom.json")["valid"]
            print(f"loom's validation IC is {valid['ic']:.4f}, and its rank IC {valid['rank_ic']:.4f}.")
        elif "score" in rows:
            costs["fit alpha158"] = _cost(project, "fit alpha158")
        if "score" in rows:
            score = "score loom" if "loom" in rows else "score"
            _empty_the_cache(project.folder / "another cache")  # as a new day of bars does
            costs |= {f"score, {when}": _cost(project, score) for when in ("on new bars", "again")}
    print_costs(costs)


def qlib() -> None:
    """Ours also checks and cleans the bars. Qlib only reads them, and keeps no cache. Neither counts its imports."""
    with _project({}) as project:
        load = partial(_apart, partial(_load, real("cn/all")))
        ours = {"writing the cache": load()[0], "from the cache": load()[0]}
        os.environ[FOLDER_VARIABLE] = "off"
        ours["with no cache"], symbols, fields = load()
        link_store(project.folder / "store", real("cn/all"))
        theirs = run_qlib("load", project.folder, {"symbols": symbols, "fields": fields})
    rows = [[name, seconds, theirs, theirs / seconds] for name, seconds in ours.items()]
    print_table([f"loading {len(symbols):,} stocks", "our seconds", "Qlib's", "times as fast"], rows)


def scaling(skipped: Sequence[str]) -> None:
    """Ten times the stocks should cost at most about ten times as much."""
    costs: dict[str, list[Cost]] = {name: [] for name in _SCALED if name not in skipped}
    settings = {"data.path": "bars.parquet", "models": [_FITS[name] for name in _FITS if name in costs]}
    for stocks in SIZES:
        with _project(settings | SCALING_BUDGET | SCALING_THREADS) as project:
            _apart(partial(_write_demo, project.folder / "bars.parquet", stocks))
            for name, by_size in costs.items():
                by_size.append(_cost(project, name))
    for position, unit in enumerate(COST_HEADINGS):
        figures = {name: [cost[position] for cost in by_size] for name, by_size in costs.items()}
        heading = [unit, *(f"{stocks:,} stocks" for stocks in SIZES), "ratio"]
        print_table(heading, [[name, few, many, many / few] for name, (few, many) in figures.items()])


def delistings(skipped: Sequence[str]) -> None:
    """A history with its delistings, as a US one is: a large panel, and most of it empty."""
    with _project({"data.path": "bars.parquet"}) as project:
        _apart(partial(write_short_lives, project.folder / "bars.parquet", days=8000, stocks=25_000))
        print_costs({name: _cost(project, name) for name in ("eval", "fit alpha158") if name not in skipped})


@contextmanager
def _project(settings: Mapping[str, Any]) -> Iterator[Project]:
    """A project that is thrown away, with these settings in its params and an empty cache."""
    with scratch_project(settings) as project:
        _empty_the_cache(project.folder / "cache")
        yield project


def _empty_the_cache(new_folder: Path) -> None:
    os.environ[FOLDER_VARIABLE] = str(new_folder)


def _cost(project: Project, name: str) -> Cost:
    return project.run(*_COMMANDS.get(name, [name]))


def _apart(work: Callable[[], Result]) -> Result:
    """In a process of its own, since a command's peak memory counts from its parent's."""
    with ProcessPoolExecutor(1) as apart:
        return apart.submit(work).result()


def _write_demo(path: Path, stocks: int) -> None:
    demo_bars(stocks, SCALING_DAYS).to_parquet(path, index=False)


def _load(store: Path) -> tuple[float, list[str], list[str]]:
    """Our seconds, and the symbols and stored fields that were read."""
    logging.disable(logging.WARNING)
    started = time.perf_counter()
    panel = load_panel(DataParams(path=store))
    return time.perf_counter() - started, list(panel.symbols), [*panel.fields, "factor"]


def main(parts: Annotated[list[str] | None, typer.Argument()] = None, skip: list[str] | None = None) -> None:
    chosen = [row for part in parts or PARTS for row in (ROWS if part == "table" else [part])]
    if not set(chosen) <= set(PARTS):
        raise typer.BadParameter(f"the parts are table, {', '.join(PARTS)}")
    if skip and not ({"scaling", "delistings"} & set(chosen) and set(skip) <= set(_SCALED)):
        raise typer.BadParameter(f"--skip takes a command of scaling or delistings: {', '.join(_SCALED)}")
    if rows := [row for row in ROWS if row in chosen]:
        table(rows)
    if "qlib" in chosen:
        qlib()
    if "scaling" in chosen:
        scaling(skip or ())
    if "delistings" in chosen:
        delistings(skip or ())


if __name__ == "__main__":
    typer.run(main)
