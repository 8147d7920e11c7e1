"""Who gets into the model: a heat on a few stocks, the crossing of its formulas, and the final on the whole sample."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.formulas import Call, Formula
from alphaloom.formulas.tree import subformulas
from alphaloom.methods.searches.evolve.evaluator import Evaluator
from alphaloom.methods.searches.evolve.language import product
from alphaloom.methods.searches.evolve.pay import Folds
from alphaloom.methods.searches.evolve.ridge import Applicants, Ridge
from alphaloom.types import Floats

_PROBED_CELLS = 8000
_BATCH = 32  # formulas in one task
_LEAST_COVERAGE = 0.3
_CROSSED = 96
_FACTOR_DISCOUNT = 0.9  # for each product that a factor is already in, or one factor would be in most
_MOST_LIKENESS = 0.975  # the correlation with any one formula of the model
_TINY = 1e-9


class Heat:
    """Estimates many candidates' pay on a few groups of stocks, and their overlap with the model on fewer cells."""

    def __init__(self, ridge: Ridge, evaluator: Evaluator, residuals: Floats, groups: slice) -> None:
        self._ridge = ridge
        self._evaluator = evaluator
        self._groups = groups
        self._known = ridge.known
        sample = ridge.sample
        columns = evaluator.columns(groups)
        self._folds = Folds(sample, residuals, columns)
        among = sample.among[:, columns]
        self._shape = among.shape
        self._probed = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(among))[:_PROBED_CELLS])
        self._scale = np.float32(1 / np.sqrt(max(1, len(self._probed))))
        day, stock = np.divmod(self._probed, among.shape[1])
        cells = day * sample.among.shape[1] + columns.start + stock
        self._probe = ridge.values.reshape(len(ridge.values), -1).take(cells, axis=1) * self._scale
        self._inverse = np.linalg.inv(self._probe @ self._probe.T + np.diag(ridge.penalties)).astype(np.float32)

    def pays(self, formulas: Sequence[Formula]) -> Floats:
        """Each one's pay; minus infinity for one that is mostly missing or constant."""
        batches = [formulas[first : first + _BATCH] for first in range(0, len(formulas), _BATCH)]
        return np.concatenate([np.zeros(0), *parallel_map(self._pays, batches)])

    def _pays(self, formulas: Sequence[Formula]) -> Floats:
        values = np.empty((len(formulas), *self._shape), np.float32)
        self._evaluator.on_groups(formulas, self._groups, self._known, values)
        probed = values.reshape(len(values), -1).take(self._probed, axis=1) * self._scale
        coverage = np.vecdot(probed, probed)  # a known value's square is 1 on average, and a missing one's 0
        overlaps = probed @ self._probe.T
        unexplained = (coverage - np.vecdot(overlaps @ self._inverse, overlaps)).clip(0)
        own_variances = unexplained + self._ridge.penalties_for(values, self._folds.cells)
        pays = self._folds.pays(self._folds.covariances(values), own_variances)
        return np.where(coverage >= _LEAST_COVERAGE, pays, -np.inf)


def crossed(ridge: Ridge, residuals: Floats, count: int, rng: np.random.Generator) -> tuple[list[Formula], int]:
    """The products of the model's formulas that covary most with its residuals, and how many were tried.

    The factors are drawn in proportion to their weights, and one product of matrices then tries all their pairs.
    """
    sample = ridge.sample

    def can_be_a_factor(number: int) -> bool:
        formula = ridge.formulas[number]
        return not _holds_a_rank(formula) and formula.lookback <= sample.max_lookback and sample.is_steady(formula)

    keys = np.log(np.abs(ridge.weights()) + _TINY) + rng.gumbel(size=len(ridge.formulas))
    drawn = list(islice(filter(can_be_a_factor, np.argsort(-keys).tolist()), _CROSSED))
    sums = np.zeros((len(drawn), len(drawn)))
    for day, left in enumerate(residuals):
        values = ridge.values[drawn, day]
        sums += (values * left) @ values.T
    sizes = np.abs(np.triu(sums))
    products: list[Formula] = []
    while len(products) < count and sizes.any():
        one, other = np.unravel_index(sizes.argmax(), sizes.shape)
        products.append(product(ridge.formulas[drawn[one]], ridge.formulas[drawn[other]]))
        sizes[one, other] = 0
        for factor in (one, other):
            sizes[factor] *= _FACTOR_DISCOUNT
            sizes[:, factor] *= _FACTOR_DISCOUNT
    return products, len(drawn) * (len(drawn) + 1) // 2


def _holds_a_rank(formula: Formula) -> bool:
    """A second rank would magnify the ties that rounding breaks in the first. So no product is crossed again."""
    return any(isinstance(node, Call) and node.operator.name == "Rank" for node in subformulas(formula))


def final(ridge: Ridge, applicants: Applicants, residuals: Floats, places: int) -> tuple[list[int], Floats]:
    """Forward selection, which pays each for what it adds to the model and the earlier picks.

    Returns the picks, and what each applicant was paid before there were any.
    """
    folds = Folds(ridge.sample, residuals, slice(None))
    covariances = folds.covariances(applicants.values)
    with_model = applicants.with_model
    unexplained = applicants.with_each_other + np.diag(applicants.penalties)
    unexplained -= with_model @ np.linalg.solve(ridge.gram, with_model.T)
    first_pays = folds.pays(covariances, unexplained.diagonal().clip(_TINY))

    coverage = applicants.with_each_other.diagonal()
    spreads = np.sqrt(coverage.clip(_TINY))
    likeness = (np.abs(with_model) / np.sqrt(ridge.covariances.diagonal().clip(_TINY))).max(axis=1) / spreads
    is_open = (coverage >= _LEAST_COVERAGE) & (likeness < _MOST_LIKENESS)
    picks: list[int] = []
    while len(picks) < places:
        pays = np.where(is_open, folds.pays(covariances, unexplained.diagonal().clip(_TINY)), 0)
        if not (pays > 0).any():
            break
        pick = int(pays.argmax())
        is_open[pick] = False
        if ridge.sample.is_steady(applicants.formulas[pick]):
            picks.append(pick)
            is_open &= np.abs(applicants.with_each_other[pick]) / spreads / spreads[pick] < _MOST_LIKENESS
            slopes = unexplained[pick] / unexplained[pick, pick]
            covariances = covariances - slopes[:, None, None] * covariances[pick]
            unexplained = unexplained - np.outer(slopes, unexplained[pick])
    return picks, first_pays
