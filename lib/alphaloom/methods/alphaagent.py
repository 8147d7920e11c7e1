"""AlphaAgent: formulas that follow from a market hypothesis, and must be original and simple."""

from functools import cache

from alphaloom.formulas import Constant, Formula, to_tokens
from alphaloom.formulas.lists import library_names
from alphaloom.formulas.tree import canonical, subformulas
from alphaloom.market import Dataset
from alphaloom.methods.agents.loop import Persona, converse
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.params import Params

MOST_SHARED_NODES, MOST_SHARE = 8, 0.5
_ROLE = """You research stock factors that keep working after they are found. Crowded and overfitted factors decay.
Start from one hypothesis about how investors behave: an observation, and the reason for it. Then write formulas that
say just what the hypothesis says. Avoid well-known indicators, and use few constants and few fields."""
_NEXT_STEP = "Where the results bore out the last hypothesis, refine it. Otherwise state a new one."


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return converse(Persona(_ROLE, _NEXT_STEP, objection), dataset, params, harness)


def objection(formula: Formula) -> str | None:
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
    return frozenset(part for formula in library_names() for part in subformulas(canonical(formula)))
