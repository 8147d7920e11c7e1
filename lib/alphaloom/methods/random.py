"""Uniform random search over the grammar: the control that a learned search must beat."""

from itertools import islice

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.params import Params
from alphaloom.runtime.console import progress

FORMULAS_PER_CHECKPOINT = 128


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    with Mine(dataset, params) as mine, progress("random search", params.discover.steps) as show:
        if state := harness.restore():
            mine.restore(state)
        while not mine.exhausted:
            rng = np.random.default_rng([params.seed, len(mine.curve)])
            mine.offer_all(islice(mine.grammar.random_formulas(rng), FORMULAS_PER_CHECKPOINT))
            mine.checkpoint()
            harness.passed(mine.share_done, mine.best_valid_ic, mine.state)
            show(mine.steps, mine.status)
        return mine.result()
