"""A candidate's pay: the share of the targets' variance that it adds to the model so far, where it wasn't fitted.

The sample is cut into years and into sets of stocks. For each year of each set, the candidate's weight is fitted on the
other years of the other sets, and it earns what that weight explains there. One that worked in a single year, or in
a few stocks, earns less than nothing.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from alphaloom.compute.compiled import ZERO, summing_kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.formulas import Formula
from alphaloom.methods.searches.evolve.ridge import Ridge
from alphaloom.types import Floats, Integers

_LEAST_YEARS = 4  # a shorter window is still cut into this many parts
_SETS_OF_STOCKS = 4
_PROBED_CELLS = 8000  # on which a candidate's overlap with the model is estimated
_LEAST_COVERAGE = 0.3
_BATCH = 16


class Judge:
    """Pays candidates on some groups of the sample's stocks, against the ridge as it stands."""

    def __init__(self, ridge: Ridge, residuals: Floats, groups: slice) -> None:
        self._ridge = ridge
        self._groups = groups
        self._known = ridge.known
        sample = ridge.sample
        columns = sample.columns(groups)
        among = sample.among[:, columns]
        self._cells = max(1, int(among.sum()))
        self._residuals = np.ascontiguousarray(residuals[:, columns])
        days, stocks = among.shape
        self._day_edges = np.linspace(0, days, max(_LEAST_YEARS, sample.years) + 1).astype(np.int64)
        self._stock_edges = np.linspace(0, stocks, _SETS_OF_STOCKS + 1).astype(np.int64)
        flags = among.astype(np.float32)
        self._shares = _fold_sums(flags[None], flags, self._day_edges, self._stock_edges)[0] / self._cells

        cells = np.flatnonzero(among)
        self._probed = np.sort(np.random.default_rng(0).permutation(cells)[:_PROBED_CELLS])
        day, stock = np.divmod(self._probed, stocks)
        probe = ridge.values.reshape(len(ridge.values), -1).take(day * sample.among.shape[1] + columns.start + stock, 1)
        self._probe = probe / np.float32(max(1, len(self._probed)))
        gram = self._probe @ probe.T + np.diag(ridge.penalties_now)
        self._inverse = np.linalg.inv(gram).astype(np.float32)

    def pays(self, formulas: Sequence[Formula]) -> Floats:
        """Each one's pay, with its overlap with the model estimated from a few cells."""
        batches = [formulas[first : first + _BATCH] for first in range(0, len(formulas), _BATCH)]
        return np.concatenate([np.zeros(0), *parallel_map(self._pays, batches)])

    def values(self, formulas: Sequence[Formula]) -> Floats:
        batches = [formulas[first : first + _BATCH] for first in range(0, len(formulas), _BATCH)]
        return np.concatenate(
            parallel_map(partial(self._ridge.sample.values, groups=self._groups, known=self._known), batches)
        )

    def fold_covariances(self, values: Floats) -> Floats:
        """Formulas x years x sets of stocks: each fold's part of the covariance with the residuals."""
        return _fold_sums(values, self._residuals, self._day_edges, self._stock_edges) / self._cells

    def held_out(self, covariances: Floats, own_variances: Floats) -> Floats:
        """The pay for those `fold_covariances`, and the variances that the model doesn't explain, with penalties."""
        fitted = _elsewhere(covariances) / _elsewhere(self._shares).clip(1e-9)
        return (2 * fitted * covariances - fitted**2 * self._shares).sum(axis=(1, 2)) / own_variances

    def _pays(self, formulas: Sequence[Formula]) -> Floats:
        values = self._ridge.sample.values(formulas, self._groups, self._known)
        probed = values.reshape(len(values), -1).take(self._probed, axis=1)
        coverage = np.vecdot(probed, probed) / max(1, len(self._probed))
        overlaps = probed @ self._probe.T
        unexplained = (coverage - np.vecdot(overlaps @ self._inverse, overlaps)).clip(0)
        pays = self.held_out(self.fold_covariances(values), unexplained + self._ridge.penalties(values, self._cells))
        return np.where(coverage >= _LEAST_COVERAGE, pays, -np.inf)


def _elsewhere(parts: Floats) -> Floats:
    """For each fold, the sum over the folds that share neither its year nor its stocks."""
    years, stocks = parts.sum(axis=-1, keepdims=True), parts.sum(axis=-2, keepdims=True)
    return years.sum(axis=-2, keepdims=True) - years - stocks + parts


@summing_kernel
def _fold_sums(values: Floats, other: Floats, day_edges: Integers, stock_edges: Integers) -> Floats:
    sums = np.zeros((len(values), len(day_edges) - 1, len(stock_edges) - 1))
    for number in range(len(values)):
        for year in range(sums.shape[1]):
            for t in range(day_edges[year], day_edges[year + 1]):
                for part in range(sums.shape[2]):
                    left = values[number, t, stock_edges[part] : stock_edges[part + 1]]
                    right = other[t, stock_edges[part] : stock_edges[part + 1]]
                    total = ZERO
                    for s in range(len(left)):
                        total += left[s] * right[s]
                    sums[number, year, part] += total
    return sums
