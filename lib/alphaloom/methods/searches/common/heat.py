"""One round of a race: the IC of many formulas on one sample of the stocks."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise
from typing import Self

import numpy as np

from alphaloom.compute.compiled import summing_kernel
from alphaloom.compute.threads import parallel_map, thread_count
from alphaloom.formulas import Formula
from alphaloom.formulas.engine import SLAB_DAYS, Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.market.cross_section import write_zscores, zscore
from alphaloom.types import Floats

_BATCH = 128
_SLAB_CELLS = 100_000  # a narrow sample takes long slabs, or Python's share of each step would outweigh the kernel's
_PROBED = 8192  # cells of each slab
_RIDGE = 0.05  # beside the references' variances of 1; many are near copies of each other


class Heat:
    """The members of a panel on some days, with those days' labels."""

    def __init__(self, panel: Panel, days: slice, labels: Floats, lookback: int) -> None:
        universe = panel.universe[days]
        self.members = float(universe.sum(axis=1).mean())
        count = int(np.clip(universe.sum() / _SLAB_CELLS, 1, np.ceil(len(labels) / SLAB_DAYS)))
        edges = np.linspace(days.start, days.stop, count + 1).astype(int).tolist()

        def leg(bounds: tuple[int, int]) -> _Leg:
            start, stop = bounds
            slab = Slab(panel, slice(start, stop), lookback, all_stocks=False)
            return _Leg(slab, slab.take(labels[start - days.start : stop - days.start]))

        self._legs = [leg for leg in parallel_map(leg, list(pairwise(edges))) if leg.labelled_days]
        self._days = max(1, sum(leg.labelled_days for leg in self._legs))

    def ics(self, formulas: Sequence[Formula]) -> Floats:
        """Each formula's mean daily IC."""
        return self.measure(formulas)[:, 0]

    def measure(self, formulas: Sequence[Formula]) -> Floats:
        """A row for each formula: its IC, and a checksum of its z-scores, of about the same size.

        Batches of formulas share their subformulas, and are spread over the threads.
        """
        size = int(np.clip(len(formulas) / (4 * thread_count()), 1, _BATCH))
        batches = [formulas[start : start + size] for start in range(0, len(formulas), size)]
        return np.concatenate([np.empty((0, 2)), *parallel_map(self._measure_batch, batches)])

    def calibrated(self, references: Sequence[Formula], true_ics: Floats) -> Self:
        """A copy whose labels are shifted, as little as will do, so that the references have nearly these ICs.

        A sample flatters or wrongs a whole family of formulas at once. This removes that error from every formula,
        as far as the references explain its values.
        """
        program = Program(references)
        gram = sum(parallel_map(lambda leg: leg.gram(program, len(references)), self._legs)) / self._days
        shifts = np.linalg.solve(gram + _RIDGE * np.eye(len(references)), true_ics - self.ics(references))
        heat = copy(self)
        heat._legs = parallel_map(lambda leg: leg.shifted(program, shifts), self._legs)
        return heat

    def _measure_batch(self, formulas: Sequence[Formula]) -> Floats:
        program = Program(formulas)
        totals = np.zeros((len(formulas), 2))
        for leg in self._legs:
            for number, vector in leg.vectors(program):
                totals[number] += vector @ leg.label, vector[: len(leg.probe)] @ leg.probe
        return totals / self._days


class _Leg:
    """A slab and its labels, as vectors whose dot product is the sum of the days' ICs."""

    def __init__(self, slab: Slab, labels: Floats) -> None:
        self._slab = slab
        self._labelled = slab.universe & ~np.isnan(labels)
        scores = zscore(labels, self._labelled)
        _to_unit_length(scores)
        self._day_scale = np.where(scores.any(axis=1), 1.0, 0.0)  # 0 on a day with no labels to tell apart
        self.labelled_days = int(self._day_scale.sum())
        self.label = scores.ravel()
        self.probe = np.random.default_rng(slab.days.start).standard_normal(min(len(self.label), _PROBED), np.float32)

    def vectors(self, program: Program) -> Iterator[tuple[int, Floats]]:
        """Each formula's number and vector, which the next one overwrites."""
        out = np.empty(self._slab.shape, np.float32)
        for number, values in self._slab.run(program):
            write_zscores(values, self._labelled, self._day_scale, out)
            _to_unit_length(out)
            yield number, out.ravel()

    def gram(self, program: Program, count: int) -> Floats:
        rows = np.empty((count, len(self.label)), np.float32)
        for number, vector in self.vectors(program):
            rows[number] = vector
        return (rows @ rows.T).astype(np.float64)

    def shifted(self, program: Program, shifts: Floats) -> Self:
        leg = copy(self)
        for number, vector in self.vectors(program):
            leg.label = leg.label + np.float32(shifts[number]) * vector
        return leg


@summing_kernel
def _to_unit_length(scores: Floats) -> None:
    """Scale each day's z-scores, so that a formula gains nothing by skipping stocks."""
    for t in range(len(scores)):
        squares = np.float32(0)
        for s in range(scores.shape[1]):
            squares += scores[t, s] * scores[t, s]
        scale = np.float32(1 / np.sqrt(squares) if squares else 0)
        for s in range(scores.shape[1]):
            scores[t, s] *= scale
