"""AlphaGen: AlphaPareto's policy and pool with no view of the pool, paid the pool's training IC."""

from alphaloom.market import Dataset
from alphaloom.methods import alphapareto
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.params import Params, with_overrides

PLAIN = {"discover.encoder": "none", "discover.reward": "ic", "discover.shaping": "none"}


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return alphapareto.fit(dataset, with_overrides(params, PLAIN), harness)
