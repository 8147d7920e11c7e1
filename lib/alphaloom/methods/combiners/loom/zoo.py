"""The zoo: of all the formulas that a search tried, those that add most to a ridge regression on the rest."""

from collections.abc import Sequence

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.console import progress
from alphaloom.formulas import Formula
from alphaloom.formulas.engine import NUDGE, Slab
from alphaloom.methods.combiners.common.blocks import Columns
from alphaloom.methods.combiners.common.matrix import Moments, SampledRows
from alphaloom.methods.searches.common.space import is_unsteady
from alphaloom.methods.searches.common.tidying import tidy
from alphaloom.params.methods import LoomParams
from alphaloom.types import Floats

STOCKS_TO_SEARCH = 500  # a day. Formulas are chosen on these, and their weights are learnt from all.
_AT_ONCE = 1200  # candidates in one Gram matrix
_LEAST_COVERAGE = 0.3  # below a pool's, since suspensions leave many gaps in a year-long window
_SAME_IDEA = 0.98
_SAMPLE_DAYS = 20


def build_zoo(
    founders: Sequence[Formula], found: Sequence[Formula], rows: SampledRows, settings: LoomParams
) -> tuple[list[Formula], list[Formula]]:
    """The `founders` that are not sparse or copies, and the best of `found`, each batch competing with those kept."""
    known = dict.fromkeys(founders)
    zoo = list(known)
    waiting = [formula for formula in found if formula not in known]
    with progress("zoo", len(waiting)) as show:
        for start in range(0, max(1, len(waiting)), _AT_ONCE):
            formulas = zoo + waiting[start : start + _AT_ONCE]
            picks = select(rows.moments(formulas), sum(formula in known for formula in zoo), settings)
            zoo = [formulas[pick] for pick in picks]
            show(start + _AT_ONCE, "")
    sample = _Sample(rows, zoo)
    kept = [formula for formula in zoo if formula in known]
    tidied = parallel_map(sample.tidied, zoo[len(kept) :])
    return kept, list(dict.fromkeys(formula for formula in tidied if formula and formula not in known))


def select(moments: Moments, founders: int, settings: LoomParams) -> list[int]:
    """Forward selection after the first `founders`. A Cholesky factor keeps what each candidate has left to add."""
    gram = moments.gram
    coverage = moments.gram.diagonal()
    spread = np.sqrt(coverage).clip(1e-9)
    left_to_explain = moments.target.copy()
    own_variance = coverage + (settings.ridge or 0.0)
    factor = np.zeros((founders + settings.zoo, len(gram)))
    likeness = np.zeros(len(gram))
    picks: list[int] = []

    def take(pick: int) -> None:
        nonlocal left_to_explain, own_variance, likeness
        earlier = factor[: len(picks)]
        size = np.sqrt(own_variance[pick])
        row = factor[len(picks)] = (gram[pick] - earlier[:, pick] @ earlier) / size
        left_to_explain = left_to_explain - row * left_to_explain[pick] / size
        own_variance = own_variance - row**2
        likeness = np.maximum(likeness, np.abs(gram[pick]) / spread / spread[pick])
        likeness[pick] = np.inf
        picks.append(pick)

    dense = coverage >= _LEAST_COVERAGE
    for founder in range(founders):
        if dense[founder] and likeness[founder] < _SAME_IDEA:
            take(founder)
    for _ in range(settings.zoo):
        eligible = founders + np.flatnonzero((dense & (likeness < settings.max_correlation))[founders:])
        if len(eligible):
            take(int(eligible[np.argmax(left_to_explain[eligible] ** 2 / own_variance[eligible])]))
    return picks


class _Sample:
    """The last training days."""

    def __init__(self, rows: SampledRows, formulas: Sequence[Formula]) -> None:
        stop = rows.span.start + rows.span.step * rows.days[-1] + 1
        lookback = max((formula.lookback for formula in formulas), default=0)
        self.slab = Slab(rows.panel, slice(max(0, stop - _SAMPLE_DAYS), stop), lookback, all_stocks=False)

    def vector(self, formula: Formula, price_scale: float = 1.0) -> Floats:
        return Columns([formula]).of(self.slab, price_scale=price_scale)[:, 0]

    def tidied(self, formula: Formula) -> Formula | None:
        """Its shortest form, or None if its values depend on rounding."""
        formula = tidy(formula, self.vector)
        return None if is_unsteady(formula, self.vector(formula), self.vector(formula, NUDGE)) else formula
