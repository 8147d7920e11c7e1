"""A backbone with a plain one-alpha head and the Spearman loss: what MAPLE is measured against."""

from alphaloom.market import Dataset
from alphaloom.methods import maple
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.params import Params

PLAIN = {"alphas": 1, "head": "linear", "spearman_weight": 1.0, "extreme_weight": 0.0, "diversity_weight": 0.0}


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return maple.fit(dataset, params.model_copy(update={"maple": params.maple.model_copy(update=PLAIN)}), harness)
