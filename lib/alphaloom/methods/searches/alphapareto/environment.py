"""Many formulas written at once, one token a step."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from alphaloom.formulas import Formula, Grammar
from alphaloom.formulas.grammar import Draft
from alphaloom.types import Floats, Integers

PADDING, BEGIN, FIRST_TOKEN = 0, 1, 2


class FormulaEnvironments(VecEnv):
    """An observation is BEGIN and the tokens so far.

    The policy sees the pool once a rollout, so it loses nothing if finished formulas wait until
    the rollout ends. `settle` then evaluates them together, which is much faster than one by one.
    """

    render_mode = None

    def __init__(self, grammar: Grammar, count: int, earn: Callable[[Sequence[Formula]], Floats]) -> None:
        self.grammar = grammar
        self.earn = earn
        self.count = count
        observation = spaces.Box(0, FIRST_TOKEN + grammar.stop, (grammar.max_tokens,), np.int64)
        super().__init__(count, observation, spaces.Discrete(grammar.stop + 1))
        self.reset()

    def reset(self) -> Integers:
        self.drafts = [Draft()] * self.count
        self._tokens = np.full((self.count, self.grammar.max_tokens), PADDING)
        self._tokens[:, 0] = BEGIN
        self._step = 0
        self._finished: dict[tuple[int, int], Formula] = {}
        return self._tokens.copy()

    def resume(self, drafts: Sequence[Sequence[int]]) -> Integers:
        """Like `reset`, with each environment's actions so far."""
        self.reset()
        for number, actions in enumerate(drafts):
            self.drafts[number] = reduce(self.grammar.extend, actions, Draft())
            self._tokens[number, 1 : 1 + len(actions)] = FIRST_TOKEN + np.array(actions)
        return self._tokens.copy()

    def step_async(self, actions: Integers) -> None:
        self._actions = actions.tolist()

    def step_wait(self) -> tuple[Integers, Floats, np.ndarray, list[dict[str, Any]]]:
        done = np.zeros(self.count, bool)
        for number, action in enumerate(self._actions):
            draft = self.grammar.extend(self.drafts[number], action)
            if self.grammar.ends(draft, action):
                self._finished[self._step, number] = self.grammar.formula(draft)
                done[number] = True
                draft = Draft()
                self._tokens[number, 1:] = PADDING
            else:
                self._tokens[number, len(draft.actions)] = FIRST_TOKEN + action
            self.drafts[number] = draft
        self._step += 1
        return self._tokens.copy(), np.zeros(self.count, np.float32), done, [{} for _ in self.drafts]

    def settle(self, rewards: Floats) -> None:
        """Fill in the rollout's steps x environments rewards."""
        for cell, reward in zip(self._finished, self.earn(list(self._finished.values())), strict=True):
            rewards[cell] = reward
        self._step = 0
        self._finished = {}

    def action_masks(self) -> list[np.ndarray]:
        return [self.grammar.mask(draft) for draft in self.drafts]

    # VecEnv's way to reach the environments inside it. Here they are all this one object.

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return getattr(self, method_name)(*args, **kwargs)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.count

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.count

    def close(self) -> None:
        """Nothing is held open."""
