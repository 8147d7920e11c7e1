"""What one candidate costs the search: its values, z-scores, and correlations with the label and a pool of 20."""

import time
from collections.abc import Sequence
from itertools import islice

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from alphaloom.console import print_table
from alphaloom.formulas import Formula, Grammar
from alphaloom.formulas.lists import read_formulas
from alphaloom.market import Dataset
from alphaloom.methods.searches.common.space import AlphaSpace
from benchmarks.markets import csi300, random_dataset, real


def milliseconds_each(dataset: Dataset, formulas: Sequence[Formula], batch: int) -> float:
    """The mean time to measure one formula, in batches of that many."""
    space = AlphaSpace(dataset, "train", max(formula.lookback for formula in formulas))
    against = np.array([space.label, *map(space.vector, formulas[:20])])
    out = np.zeros((batch, space.size), np.float32)
    started = time.perf_counter()
    for start in range(0, len(formulas), batch):
        space.measure(formulas[start : start + batch], against, out)
    return 1e3 * (time.perf_counter() - started) / len(formulas)


def main(stocks: list[int] | None = None, seed: int | None = None) -> None:
    dataset = csi300()
    rng = np.random.default_rng(seed)
    fresh = list(islice(Grammar("scale_free", dataset.panel.fields).random_formulas(rng), 500))
    listed = [formula for _, formula in read_formulas(real("formulas.txt"))]
    rows = []
    with threadpool_limits(1, "blas"):  # as the search does
        for name, formulas, batch in (("formulas.txt", listed, 24), ("formulas.txt", listed, 1), ("fresh", fresh, 24)):
            rows.append(["CSI300", name, batch, milliseconds_each(dataset, formulas, batch), None])
        for count in stocks or [500, 800, 2000, 5000]:
            each = milliseconds_each(random_dataset(3000, count), fresh[:96], 12)
            rows.append([f"3,000 days x {count:,}", "fresh", 12, each, 1e3 * each / count])
    print_table(["panel", "formulas", "batch", "ms each", "ms per 1,000 stocks"], rows)


if __name__ == "__main__":
    typer.run(main)
