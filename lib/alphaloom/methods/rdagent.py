"""R&D-Agent-Quant's factor loop: research a hypothesis, develop it, and repair whatever doesn't run."""

from alphaloom.market import Dataset
from alphaloom.methods.agents.loop import Persona, converse
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.params import Params

REPAIRS = 3
_ROLE = """You run the research and development loop of a quantitative fund's factor library. As the researcher, state a
hypothesis that builds on the record of experiments. As the developer, turn it into formulas that run. A factor is kept
only if it improves the pool, and near copies are dropped."""
_NEXT_STEP = (
    "Try simple factors first, and more complex ones as the simple ones stop helping. "
    "If several rounds in a direction have failed, turn to another."
)


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return converse(Persona(_ROLE, _NEXT_STEP, repairs=REPAIRS), dataset, params, harness)
