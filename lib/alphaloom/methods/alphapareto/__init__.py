"""AlphaPareto: a policy writes formulas, sees the pool through a language model, and is paid on four objectives."""

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.params import Params


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    with Mine(dataset, params) as mine:
        explore(mine, params, harness)
        return mine.result()


def explore(mine: Mine, params: Params, harness: Harness) -> None:
    from alphaloom.methods.alphapareto.search import Agent  # `embed` needs the encoder, but not PPO

    mine.spend_budget(Agent(mine, params, harness.prepared), harness)
