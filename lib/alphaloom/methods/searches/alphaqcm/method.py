"""AlphaQCM: Q-learning that explores where the return is uncertain, which it tells from the return's quantiles."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from alphaloom.compute.device import require_finite, torch_device
from alphaloom.formulas.grammar import Episodes
from alphaloom.methods.base import Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.alphaqcm.networks import ActionValues, spread_of
from alphaloom.methods.searches.common.method import PoolMethod
from alphaloom.methods.searches.common.search import PoolSearch, Proposer
from alphaloom.params.methods import QcmParams
from alphaloom.types import Flags, Floats, Integers

_EPISODES = 64
_BATCH = 16
_REPLAYED = 8192
_LEAST_EPSILON = 0.1
_DECAY_SHARE = 0.15  # of the budget
_ROUNDS_PER_TARGET = 2


class AlphaQcm(QcmParams, PoolMethod):
    """Q-learning writes the formulas, and acts on the mean return plus `bonus` standard deviations."""

    name = "alphaqcm"
    uses_gpu = True

    def proposer(self, search: PoolSearch, run: Run) -> Proposer:
        return QLearner(search, self, run)


class QLearner(Proposer):
    """The two networks, their targets, and the episodes that they replay."""

    def __init__(self, search: PoolSearch, settings: QcmParams, run: Run) -> None:
        self.search = search
        self.settings = settings
        self.seed = run.seed
        self.device = torch_device(run.device)
        torch.manual_seed(self.seed)
        shape = search.grammar.stop + 1, search.grammar.max_tokens
        self.networks = nn.ModuleList(ActionValues(*shape, outputs) for outputs in (1, self.settings.quantiles))
        self.targets = deepcopy(self.networks.to(self.device))
        self.optimizer = torch.optim.Adam(self.networks.parameters(), self.settings.learning_rate, fused=True)
        self.replay: list[torch.Tensor] = []  # whole episodes: their actions, masks, rewards and priorities

    def one_round(self) -> None:
        rng = np.random.default_rng([self.seed, len(self.search.curve)])
        epsilon = max(_LEAST_EPSILON, 1 - self.search.share_done / _DECAY_SHARE)
        episodes = self.search.grammar.write(_EPISODES, partial(self.choose, epsilon, rng))
        rewards = self._earn(episodes)
        self._remember(episodes, rewards)
        for _ in range(self.settings.updates):
            self._learn(rng)
        if len(self.search.curve) % _ROUNDS_PER_TARGET == 0:
            self.targets.load_state_dict(self.networks.state_dict())
        self.search.checkpoint(reward=float(rewards.mean()), epsilon=epsilon)

    @torch.no_grad()
    def choose(self, epsilon: float, rng: np.random.Generator, written: Integers, masks: Flags) -> Integers:
        drafts = torch.from_numpy(written).to(self.device)
        mean, quantiles = (network(drafts, last_only=True)[:, 0] for network in self.networks)
        hopes = (mean[..., 0] + self.settings.bonus * spread_of(quantiles)).cpu().numpy()
        hopes = np.where(rng.random((len(masks), 1)) < epsilon, rng.random(masks.shape), hopes)
        return np.where(masks, hopes, -np.inf).argmax(axis=1)

    def state(self) -> State:
        parts = {name: getattr(self, name).state_dict() for name in ("networks", "targets", "optimizer")}
        return {"parts": parts, "replay": self.replay}

    def restore(self, state: State) -> None:
        for name, part in state["parts"].items():
            getattr(self, name).load_state_dict(part)
        self.replay = state["replay"]

    def _earn(self, episodes: Episodes) -> Floats:
        """The pool's training IC after each formula; 0 for a repeat or one that can't be used."""
        fresh = self.search.unseen(episodes.formulas)
        earned = {}
        for formula, outcome in zip(fresh, self.search.offer(fresh), strict=True):
            earned[formula] = self.search.objectives()[0] if outcome.verdict in ("admitted", "rejected") else 0.0
        return np.array([earned.pop(formula, 0.0) for formula in episodes.formulas], np.float32)

    def _remember(self, episodes: Episodes, rewards: Floats) -> None:
        priorities = np.full(len(rewards), self.replay[-1].max().item() if self.replay else 1.0)
        new = list(map(torch.from_numpy, (episodes.actions, episodes.masks, rewards, priorities)))
        self.replay = [
            torch.cat(pair)[-_REPLAYED:] for pair in zip(self.replay or [part[:0] for part in new], new, strict=True)
        ]

    def _learn(self, rng: np.random.Generator) -> None:
        """Prioritised replay, with a correction for its bias that is complete by the end of the budget."""
        *episodes, priorities = self.replay
        chances = (priorities.sqrt() / priorities.sqrt().sum()).numpy()
        picks = rng.choice(len(chances), _BATCH, p=chances)
        weights = torch.from_numpy(
            (chances[picks] / chances[picks].min()) ** -(0.4 + 0.6 * min(1, self.search.share_done))
        )
        batch = [part[picks].to(self.device) for part in episodes]
        pairs: Any = zip(self.networks, self.targets, strict=True)
        mean, quantile = (network.losses(target, *batch) for network, target in pairs)
        require_finite([mean, quantile], "alphaqcm.learning_rate")
        self.optimizer.zero_grad()
        ((mean + quantile) * weights.to(mean)).mean().backward()
        self.optimizer.step()
        for pick, error in zip(picks, mean.detach().sqrt().tolist(), strict=True):
            priorities[pick] = error + 1e-4
