"""Uniform random search over the grammar: the control that a learned search must beat."""

from itertools import islice

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.params import Params

FORMULAS_PER_CHECKPOINT = 128


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    with Mine(dataset, params) as mine:
        explore(mine, params, harness)
        return mine.result()


def explore(mine: Mine, params: Params, harness: Harness) -> None:
    if state := harness.restore():
        mine.restore(state)

    def one_round() -> None:
        rng = np.random.default_rng([params.seed, len(mine.curve)])
        mine.offer_all(islice(mine.grammar.random_formulas(rng), min(FORMULAS_PER_CHECKPOINT, mine.room)))
        mine.checkpoint()

    mine.spend_budget(one_round, harness, mine.state)
