"""AlphaAgent: formulas that follow from a market hypothesis, and must be original and simple."""

from functools import cache

from alphaloom.formulas import Constant, Formula, to_tokens
from alphaloom.formulas.lists import LIBRARIES
from alphaloom.formulas.tree import canonical, subformulas
from alphaloom.methods.searches.common.conversation import AgentMethod

MOST_SHARED_NODES = 8
MOST_SHARE = 0.5
_ROLE = """You research stock factors that keep working after they are found. Crowded and overfitted factors decay.
Start from one hypothesis about how investors behave: an observation, and the reason for it. Then write formulas that
say just what the hypothesis says. Avoid well-known indicators, and use few constants and few fields."""


class AlphaAgent(AgentMethod):
    """A language model writes formulas for a hypothesis. Those that are well known or overfitted are refused."""

    name = "alphaagent"
    role = _ROLE
    next_step = "Where the results bore out the last hypothesis, refine it. Otherwise state a new one."

    def objection(self, formula: Formula) -> str | None:
        nodes = list(subformulas(formula))
        for part in nodes:
            if part in _known_parts() and len(to_tokens(part)) > MOST_SHARED_NODES:
                return f"{part} is part of a well-known factor"
        size = len(to_tokens(formula))
        if sum(isinstance(node, Constant) for node in nodes) >= MOST_SHARE * size:
            return "too much of it is constants"
        return "too much of it is bare fields" if len(formula.fields) >= MOST_SHARE * size else None


@cache
def _known_parts() -> frozenset[Formula]:
    known = [formula for name in ("alpha158", "classics") for formula in LIBRARIES[name]().values()]
    return frozenset(part for formula in known for part in subformulas(canonical(formula)))
