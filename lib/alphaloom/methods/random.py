"""Uniform random search over the grammar: the control that a learned search must beat."""

from itertools import islice

import numpy as np

from alphaloom.market import Dataset
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.params import Params
from alphaloom.runtime.console import progress

FORMULAS_PER_CHECKPOINT = 128


def fit(dataset: Dataset, params: Params) -> Fit:
    with Mine(dataset, params) as mine, progress("random search", params.discover.steps) as show:
        formulas = mine.grammar.random_formulas(np.random.default_rng(params.seed))
        while not mine.exhausted:
            mine.offer_all(islice(formulas, FORMULAS_PER_CHECKPOINT))
            mine.checkpoint()
            show(mine.steps, mine.status)
        return mine.result()
