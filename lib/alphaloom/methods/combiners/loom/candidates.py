"""The searches that write candidates for loom's zoo."""

from collections.abc import Sequence

from alphaloom.formulas import Formula
from alphaloom.market import Dataset
from alphaloom.methods.base import Run
from alphaloom.methods.combiners.common.sampling import with_fewer_members
from alphaloom.methods.combiners.common.targets import train_targets
from alphaloom.methods.combiners.loom.zoo import STOCKS_TO_SEARCH
from alphaloom.methods.searches.alphapareto.method import policy_proposer
from alphaloom.methods.searches.common.search import PoolSearch
from alphaloom.methods.searches.evolve.search import evolved
from alphaloom.methods.searches.random import RandomDraws
from alphaloom.params.evolve import EvolutionParams
from alphaloom.params.methods import LoomParams, PolicyParams, SearchParams

_STEPS_A_FORMULA = 5  # evolution writes no tokens, so this turns `discover.steps` into candidates
_READ_BY_EVOLUTION = ("steps", "formulas", "start", "start_file", "max_lookback")


class ZooSearchParams(PolicyParams, SearchParams):
    """What loom's search takes from the section `discover`."""


def unread_by(search: str) -> list[str]:
    """The settings of `discover` that this search has no use for."""
    if search == "evolve":
        return [key for key in ZooSearchParams.model_fields if key not in _READ_BY_EVOLUTION]
    return list(PolicyParams.model_fields) if search == "random" else []


def candidates(
    dataset: Dataset, founders: Sequence[Formula], loom: LoomParams, discover: ZooSearchParams, run: Run
) -> tuple[list[Formula], int]:
    """The formulas that `loom.search` puts forward, and how many it tried."""
    if loom.search == "evolve":
        budget = min(max(1, discover.steps // _STEPS_A_FORMULA), discover.formulas or discover.steps)
        settings = EvolutionParams(candidates=budget, size=loom.zoo, max_lookback=discover.max_lookback)
        return evolved(dataset, founders, train_targets(dataset, loom), settings, run), budget
    with PoolSearch(with_fewer_members(dataset, STOCKS_TO_SEARCH), discover, loom.labels, run.seed) as search:
        proposer = RandomDraws(search, run.seed) if loom.search == "random" else policy_proposer(search, discover, run)
        search.spend_budget(proposer, run.checkpoints)
        return search.pool.usable, len(search.pool.usable)
