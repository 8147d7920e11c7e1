"""Alphas as vectors, scaled so that a dot product is the mean over days of the covariance of z-scores."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.evaluation.objectives import day_scale
from alphaloom.formulas import Engine, Formula
from alphaloom.formulas.engine import NUDGE
from alphaloom.formulas.program import Program
from alphaloom.market import Dataset
from alphaloom.market.cross_section import write_zscores
from alphaloom.market.labels import rankable_days, to_learn_from
from alphaloom.market.thinning import thinned
from alphaloom.params.methods import Labels
from alphaloom.types import Floats

logger = logging.getLogger(__name__)

SKETCH_CELLS = 512
_POOL_BYTES = 2 << 30
_LEAST_MEMBERS = 500
# The share of its variance that the nudge may change. One that depends on levels moves with them too.
_MOST_UNSTEADY = {"scale_free": 2e-5, "levels": 0.04}


class AlphaSpace:
    """The alphas of one split as vectors: the engine's slabs laid end to end, with 0 where there is no z-score."""

    def __init__(self, dataset: Dataset, split: str, lookback: int, labels: Labels = "raw") -> None:
        days = dataset.labelled_days(split)
        self.engine = Engine(dataset.panel, lookback, days)
        self.labels = dataset.labels[days]
        self.universe = dataset.panel.universe[days]
        rankable_days(self.labels, split)
        self._member_days = int(self.universe.sum())
        self._day_scale = day_scale(self.universe)
        edges = np.cumsum([0, *(slab.shape[0] * slab.shape[1] for slab in self.engine.slabs)])
        self._parts = [slice(start, stop) for start, stop in pairwise(edges)]
        self.size = int(edges[-1])
        self.label = np.empty(self.size, np.float32)
        for number, slab in enumerate(self.engine.slabs):
            self._write(number, to_learn_from(slab.take(self.labels[self.engine.rows(slab)]), labels), self.label)
        self._probes = np.sort(np.random.default_rng(0).choice(np.flatnonzero(self.label), SKETCH_CELLS))

    @classmethod
    def for_pool(cls, dataset: Dataset, lookback: int, labels: Labels, seats: int, seed: int) -> Self:
        """The training days' space: on a sample of the stocks, if a vector for each seat would take too much memory."""
        days = dataset.labelled_days("train")
        members = max(_LEAST_MEMBERS, _POOL_BYTES // (4 * (1 + seats) * (days.stop - days.start)))
        panel = thinned(dataset.panel, days, members, seed)
        if panel is not dataset.panel:
            logger.warning(f"To hold {seats:,} formulas, the pool learns from about {members:,} stocks a day.")
            dataset = replace(dataset, panel=panel, labels=np.where(panel.member, dataset.labels, np.float32(np.nan)))
        return cls(dataset, "train", lookback, labels)

    def measure(
        self, formulas: Sequence[Formula], against: Floats, out: Floats, price_scale: float = 1.0
    ) -> tuple[Floats, Floats, Floats]:
        """Write each formula's vector to a row of `out`.

        Returns their coverage of the member-days, their squared lengths, and their dot products
        with the rows of `against`. Each slab is taken through all of that while it is in cache.
        """
        task = partial(self._measure_slab, self.engine.program(formulas), against, out[: len(formulas)], price_scale)
        covered, squares, dots = (
            np.array(parts, np.float64).sum(axis=0)
            for parts in zip(*parallel_map(task, range(len(self._parts))), strict=True)
        )
        return covered / self._member_days, squares, dots

    def vector(self, formula: Formula, price_scale: float = 1.0) -> Floats:
        out = np.empty((1, self.size), np.float32)
        self.measure([formula], self.label[None], out, price_scale)
        return out[0]

    def sketch(self, vector: Floats) -> Floats:
        """A few fixed cells. The dot product of two sketches is the alphas' correlation, to within about 0.05."""
        cells = vector[self._probes]
        return cells / max(np.linalg.norm(cells), 1e-30)

    def daily_ic(self, vector: Floats) -> Floats:
        days = [
            np.vecdot(vector[part].reshape(slab.shape), self.label[part].reshape(slab.shape))
            for slab, part in zip(self.engine.slabs, self._parts, strict=True)
        ]
        return np.concatenate(days) * np.float32(np.count_nonzero(self.universe.any(axis=1)))

    def depends_on_rounding(self, formula: Formula, vector: Floats) -> bool:
        """Whether its values are rounding errors, as those of `Sub(Div(Mul($close,5),5),$close)` are.

        Milder cases matter too: such a formula would score a shorter file of the same bars differently.
        """
        return is_unsteady(formula, vector, self.vector(formula, NUDGE))

    def grid(self, vector: Floats) -> Floats:
        """Back to days x stocks, each day up to its scale."""
        grid = np.empty(self.engine.shape, np.float32)
        for slab, part in zip(self.engine.slabs, self._parts, strict=True):
            slab.place(vector[part].reshape(slab.shape), slab.universe, grid[self.engine.rows(slab)])
        return grid

    def _measure_slab(
        self, program: Program, against: Floats, out: Floats, price_scale: float, number: int
    ) -> tuple[Floats, Floats, Floats]:
        slab = self.engine.slabs[number]
        part = self._parts[number]
        covered, squares = np.zeros((2, len(out)))
        for row, values in slab.run(program, price_scale=price_scale):
            covered[row] = self._write(number, values, out[row])
            squares[row] = out[row, part] @ out[row, part]
        return covered, squares, out[:, part] @ against[:, part].T

    def _write(self, number: int, values: Floats, vector: Floats) -> int:
        slab = self.engine.slabs[number]
        out = vector[self._parts[number]].reshape(slab.shape)
        return write_zscores(values, slab.universe, self._day_scale[self.engine.rows(slab)], out)


def is_unsteady(formula: Formula, vector: Floats, nudged: Floats) -> bool:
    """Whether a formula's z-scores move too much when every price is multiplied by `NUDGE`."""
    change = nudged - vector
    return bool(change @ change > _MOST_UNSTEADY["scale_free" if formula.power == 0 else "levels"] * (vector @ vector))
