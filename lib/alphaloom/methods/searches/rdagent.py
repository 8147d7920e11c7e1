"""R&D-Agent-Quant's factor loop."""

from alphaloom.methods.searches.common.conversation import AgentMethod

_ROLE = """You run the research and development loop of a quantitative fund's factor library. As the researcher, state a
hypothesis that builds on the record of experiments. As the developer, turn it into formulas that run. A factor is kept
only if it improves the pool, and near copies are dropped."""


class RdAgent(AgentMethod):
    """A language model researches a hypothesis, develops it, and repairs whatever doesn't run."""

    name = "rdagent"
    role = _ROLE
    next_step = (
        "Try simple factors first, and more complex ones as the simple ones stop helping. "
        "If several rounds in a direction have failed, turn to another."
    )
    repairs = 3
