"""The multiplier that turns the four objectives into one reward."""

from collections import deque

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from alphaloom.params.methods import PolicyParams
from alphaloom.types import Floats

MAX_MULTIPLIER = 5.0
RECENT_EPISODES = 1000
_IC_ONLY = np.array([1.0, 0.0, 0.0, 0.0])


def solve_dual(rewards: Floats, palette: Floats, bound: float = MAX_MULTIPLIER) -> Floats:
    """Eq. 9: maximise -log mean exp(lambda . r) + lambda . c.

    When no recent pool reaches a target the maximum lies at infinity, so lambda stops at `bound`.
    """
    surplus = rewards - palette

    def negated_dual(multiplier: Floats) -> tuple[float, Floats]:
        tilt = surplus @ multiplier
        return logsumexp(tilt), softmax(tilt) @ surplus

    bounds = [(0, bound)] * len(palette)
    options = {"ftol": 0.0, "gtol": 1e-9}
    return minimize(negated_dual, np.zeros(len(palette)), jac=True, bounds=bounds, options=options).x


def reward_weights(multiplier: Floats) -> Floats:
    """Non-negative and summing to 1. A met palette gives lambda 0, so IC always has one unit more."""
    return (multiplier + _IC_ONLY) / (multiplier.sum() + 1)


class Multiplier:
    """The weights of the four objectives in the reward, solved afresh from recent pools after each rollout."""

    def __init__(self, settings: PolicyParams) -> None:
        self.kind = settings.reward
        self.palette = np.array(list(settings.palette.model_dump().values()))
        self.recent: deque[Floats] = deque(maxlen=RECENT_EPISODES)
        self.weights: Floats = np.full(4, 0.25) if self.kind == "equal" else _IC_ONLY

    def solve(self) -> None:
        if self.kind == "pareto" and self.recent:
            self.weights = reward_weights(solve_dual(np.array(self.recent), self.palette))
