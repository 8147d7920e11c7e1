"""Uniform random search over the grammar."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from alphaloom.methods.base import Run
from alphaloom.methods.searches.common.method import PoolMethod
from alphaloom.methods.searches.common.search import FORMULAS_PER_ROUND, PoolSearch, Proposer


class RandomSearch(PoolMethod):
    """Each token is drawn uniformly from those allowed. It is the control that a learned search must beat."""

    name = "random"

    def proposer(self, search: PoolSearch, run: Run) -> Proposer:
        return RandomDraws(search, run.seed)


@dataclass(frozen=True)
class RandomDraws(Proposer):
    """Rounds of random formulas. Each is seeded by its number, so there is no state to save."""

    search: PoolSearch
    seed: int

    def one_round(self) -> None:
        formulas = self.search.grammar.random_formulas(np.random.default_rng([self.seed, len(self.search.curve)]))
        self.search.offer_all(islice(formulas, min(FORMULAS_PER_ROUND, self.search.room)))
        self.search.checkpoint()
