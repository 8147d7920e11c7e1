"""Uniform random search over the grammar: the control that a learned search must beat."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness, State
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.params import Params

FORMULAS_PER_CHECKPOINT = 128


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    with Mine(dataset, params) as mine:
        explore(mine, params, harness)
        return mine.result()


def explore(mine: Mine, params: Params, harness: Harness) -> None:
    mine.spend_budget(RandomSearch(mine, params.seed), harness)


@dataclass(frozen=True)
class RandomSearch:
    """Each round is seeded by its number, so it has no state."""

    mine: Mine
    seed: int

    def one_round(self) -> None:
        mine, rng = self.mine, np.random.default_rng([self.seed, len(self.mine.curve)])
        mine.offer_all(islice(mine.grammar.random_formulas(rng), min(FORMULAS_PER_CHECKPOINT, mine.room)))
        mine.checkpoint()

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass
