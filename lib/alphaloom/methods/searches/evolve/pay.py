"""A candidate's pay: the share of the targets' variance that it adds to the model so far, where it wasn't fitted.

The sample is cut into years and into sets of stocks. For each year of each set, the candidate's weight is fitted on the
other years of the other sets, and it earns what that weight explains there. One that worked in a single year, or in
a few stocks, earns less than nothing.
"""

import numpy as np

from alphaloom.compute.compiled import ZERO, summing_kernel
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.types import Floats, Integers

_LEAST_YEARS = 4  # a shorter window is still cut into this many parts
_SETS_OF_STOCKS = 4


class Folds:
    """What the model leaves of the targets on some of the sample's columns, cut into years and sets of stocks."""

    def __init__(self, sample: Sample, residuals: Floats, columns: slice) -> None:
        flags = sample.among[:, columns].astype(np.float32)
        self.cells = max(1, int(np.count_nonzero(flags)))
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
