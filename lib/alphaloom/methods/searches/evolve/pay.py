"""A candidate's pay: the share of the targets' variance that it adds to the model so far, where it wasn't fitted.

The sample is cut into years and into sets of stocks. For each year of each set, the candidate's weight is fitted on the
other years of the other sets, and it earns what that weight explains there. One that worked in a single year, or in
a few stocks, earns less than nothing.
"""

from collections.abc import Sequence

import numpy as np

from alphaloom.compute.compiled import ZERO, summing_kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.formulas import Formula
from alphaloom.methods.searches.evolve.ridge import Ridge
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.types import Floats, Integers

_LEAST_YEARS = 4  # a shorter window is still cut into this many parts
_SETS_OF_STOCKS = 4
_PROBED_CELLS = 8000  # on which a candidate's overlap with the model is estimated
LEAST_COVERAGE = 0.3
_BATCH = 32


class Folds:
    """What the model leaves of the targets on some of the sample's columns, cut into years and sets of stocks."""

    def __init__(self, sample: Sample, residuals: Floats, columns: slice) -> None:
        flags = sample.among[:, columns].astype(np.float32)
        self.cells = max(1, np.count_nonzero(flags))
        self._residuals = np.ascontiguousarray(residuals[:, columns])
        days, stocks = flags.shape
        self._day_edges = np.linspace(0, days, max(_LEAST_YEARS, sample.years) + 1).astype(np.int64)
        self._stock_edges = np.linspace(0, stocks, _SETS_OF_STOCKS + 1).astype(np.int64)
        self._shares = _fold_sums(flags[None], flags, self._day_edges, self._stock_edges)[0] / self.cells

    def covariances(self, values: Floats) -> Floats:
        """Formulas x years x sets of stocks: each fold's part of the covariance with the residuals."""
        return _fold_sums(values, self._residuals, self._day_edges, self._stock_edges) / self.cells

    def pays(self, covariances: Floats, own_variances: Floats) -> Floats:
        """The pay for those `covariances`, and the variances that the model doesn't explain, with their penalties."""
        fitted = _elsewhere(covariances) / _elsewhere(self._shares).clip(1e-9)
        return (2 * fitted * covariances - fitted**2 * self._shares).sum(axis=(1, 2)) / own_variances


class Heat:
    """Estimates many candidates' pay on a few groups of stocks, and their overlap with the model on fewer cells still."""

    def __init__(self, ridge: Ridge, residuals: Floats, groups: slice) -> None:
        self._ridge = ridge
        self._groups = groups
        self._known = ridge.known
        sample = ridge.sample
        columns = sample.columns(groups)
        self._folds = Folds(sample, residuals, columns)
        among = sample.among[:, columns]
        self._shape = among.shape
        self._probed = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(among))[:_PROBED_CELLS])
        self._scale = np.float32(1 / np.sqrt(max(1, len(self._probed))))
        day, stock = np.divmod(self._probed, among.shape[1])
        cells = day * sample.among.shape[1] + columns.start + stock
        self._probe = ridge.values.reshape(len(ridge.values), -1).take(cells, axis=1) * self._scale
        self._inverse = np.linalg.inv(self._probe @ self._probe.T + np.diag(ridge.penalties_now)).astype(np.float32)

    def pays(self, formulas: Sequence[Formula]) -> Floats:
        """Each one's pay; minus infinity for one that is mostly missing or constant."""
        batches = [formulas[first : first + _BATCH] for first in range(0, len(formulas), _BATCH)]
        return np.concatenate([np.zeros(0), *parallel_map(self._pays, batches)])

    def _pays(self, formulas: Sequence[Formula]) -> Floats:
        values = np.empty((len(formulas), *self._shape), np.float32)
        self._ridge.sample.measure(formulas, self._groups, self._known, values)
        probed = values.reshape(len(values), -1).take(self._probed, axis=1) * self._scale
        coverage = np.vecdot(probed, probed)
        overlaps = probed @ self._probe.T
        unexplained = (coverage - np.vecdot(overlaps @ self._inverse, overlaps)).clip(0)
        own_variances = unexplained + self._ridge.penalties(values, self._folds.cells)
        pays = self._folds.pays(self._folds.covariances(values), own_variances)
        return np.where(coverage >= LEAST_COVERAGE, pays, -np.inf)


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
