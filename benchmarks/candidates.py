"""Screening a ready list: candidates a second, and how many it keeps of the 100 that a full evaluation ranks best.

The first run evaluates every candidate in full, which takes minutes, and keeps their ICs under .cache/.
`--no-recall` leaves that out, and gives only the rate.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from alphaloom.console import print_table
from alphaloom.formulas import Formula, Grammar
from alphaloom.formulas.tree import canonical
from alphaloom.market import Dataset
from alphaloom.methods.searches.common.heat import Heat
from alphaloom.methods.searches.common.race import Race
from alphaloom.params import build_params
from alphaloom.storage.hashing import content_hash
from alphaloom.types import Floats
from benchmarks.markets import PAPER_SPLIT, csi300, dataset_for, real

CACHE = Path(".cache/candidates")
KEEP = 100
LOOKBACK = 100
TIE = 1e-5  # random lists hold hundreds of spellings of one alpha, whose order is a matter of rounding


def whole_market() -> Dataset:
    return dataset_for(build_params({"data.path": str(real("cn/all"))} | PAPER_SPLIT))


def distinct_formulas(dataset: Dataset, count: int) -> list[Formula]:
    drawn = Grammar("scale_free", dataset.panel.fields, max_lookback=LOOKBACK).random_formulas(np.random.default_rng(1))
    formulas: dict[Formula, None] = {}
    while len(formulas) < count:
        formulas[canonical(next(drawn))] = None
    return list(formulas)


def full_ics(dataset: Dataset, formulas: Sequence[Formula]) -> Floats:
    days = dataset.labelled_days("train")
    path = CACHE / f"{content_hash(dataset.labels[days], list(map(str, formulas)))}.npy"
    if not path.exists():
        with threadpool_limits(1, "blas"):
            ics = Heat(dataset.panel, days, dataset.labels[days], LOOKBACK).ics(formulas)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, ics)
    return np.load(path)


def kept(best: Collection[Formula], sizes: Mapping[Formula, float]) -> tuple[int, int]:
    """How many of the `best` are among those with the largest IC `sizes`, and how many are as good as the last."""
    truly_best = sorted(sizes, key=lambda formula: -sizes[formula])[:KEEP]
    as_good = sum(sizes[formula] >= sizes[truly_best[-1]] - TIE for formula in best)
    return len({*best} & {*truly_best}), int(as_good)


def main(market: list[str] | None = None, count: int = 10_000, seeds: int = 2, recall: bool = True) -> None:
    markets = {"csi300": csi300, "all": whole_market}
    rows = []
    for name in market or markets:
        dataset = markets[name]()
        days = dataset.labelled_days("train")
        formulas = distinct_formulas(dataset, count)
        sizes = dict(zip(formulas, np.abs(full_ics(dataset, formulas)), strict=True)) if recall else {}
        Race(dataset.panel, days, dataset.labels[days], LOOKBACK).best(formulas[:50], 1)  # loads the kernels
        for seed in range(seeds):
            started = time.perf_counter()
            cpu_started = time.process_time()
            race = Race(dataset.panel, days, dataset.labels[days], LOOKBACK, seed)
            best = race.best(formulas, KEEP)
            costs = [round(count / (time.perf_counter() - started)), time.process_time() - cpu_started]
            rows.append([name, round(race.final.members), seed, *costs, *(kept(best, sizes) if recall else ())])
    headings = [f"kept of the best {KEEP}", "counting ties"] if recall else []
    print_table(["market", "members", "seed", "a second", "CPU s", *headings], rows)


if __name__ == "__main__":
    typer.run(main)
