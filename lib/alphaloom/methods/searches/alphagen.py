"""AlphaGen, as an ablation of AlphaPareto."""

from alphaloom.methods.base import Run
from alphaloom.methods.searches.alphapareto.agent import Agent
from alphaloom.methods.searches.common.method import PoolMethod
from alphaloom.methods.searches.common.search import PoolSearch, Proposer
from alphaloom.params.methods import PolicyParams, PpoParams


class AlphaGen(PoolMethod):
    """AlphaPareto's policy with no view of the pool, paid the pool's training IC."""

    name = "alphagen"
    uses_gpu = True
    ppo: PpoParams = PpoParams()

    def proposer(self, search: PoolSearch, run: Run) -> Proposer:
        return Agent(search, PolicyParams(encoder="none", reward="ic", shaping="none", ppo=self.ppo), run)
