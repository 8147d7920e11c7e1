"""Algorithm 1.

1. Random formulas warm up the pool and give the first multiplier.
2. The encoder reads the pool, and the policy writes a rollout of formulas.
3. The pool considers them, and the multiplier turns each outcome into a reward.
4. PPO updates the policy, the multiplier is solved again, and the pool is scored on validation.
"""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from alphaloom.compute.device import random_state, require_finite, restore_random_state, torch_device
from alphaloom.formulas import Formula
from alphaloom.methods.base import Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.alphapareto.encoder import NoiseEncoder, pool_encoder
from alphaloom.methods.searches.alphapareto.environment import FormulaEnvironments
from alphaloom.methods.searches.alphapareto.multiplier import Multiplier
from alphaloom.methods.searches.alphapareto.policy import DraftAndPool, EpisodeBuffer
from alphaloom.methods.searches.alphapareto.reward import NoveltyArchive, earn
from alphaloom.methods.searches.common.search import OBJECTIVES, PoolSearch, Proposer
from alphaloom.params.methods import PolicyParams
from alphaloom.types import Floats

WARM_UP_FORMULAS = 128
_LEARNING_RATE = "discover.ppo.learning_rate"


class Agent(Proposer):
    """The policy, with its encoder, its reward and the PPO that trains it."""

    def __init__(self, search: PoolSearch, settings: PolicyParams, run: Run) -> None:
        self.search = search
        self.settings = settings
        self.seed = run.seed
        device = torch_device(run.device)
        fields = list(search.dataset.panel.fields)
        self.encoder = pool_encoder(settings.encoder, fields, device, run.seed, run.encoder_cache)
        self.multiplier = Multiplier(settings)
        self.archive = NoveltyArchive()
        self.rewards: Floats = np.zeros(1)
        self.environments = environments = FormulaEnvironments(search.grammar, settings.ppo.environments, self._earn)
        self.ppo = MaskablePPO(
            "MlpPolicy",
            environments,
            n_steps=max(search.settings.max_tokens, math.ceil(settings.ppo.rollout / settings.ppo.environments)),
            batch_size=settings.ppo.batch,
            n_epochs=settings.ppo.epochs,
            learning_rate=settings.ppo.learning_rate,
            ent_coef=settings.ppo.entropy,
            gamma=1.0,
            gae_lambda=settings.ppo.gae_lambda,
            rollout_buffer_class=EpisodeBuffer,
            rollout_buffer_kwargs={"settle": environments.settle},
            policy_kwargs={
                "features_extractor_class": DraftAndPool,
                "features_extractor_kwargs": {
                    "pool_width": self.encoder.width,
                    "centred": settings.fusion == "centred",
                },
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
            seed=run.seed,
            device=device,
        )
        self.ppo.set_logger(Logger(None, []))
        # Before torch's own check of the distribution, which says only that a constraint was broken.
        self.ppo.policy.action_net.register_forward_hook(lambda _, __, logits: require_finite([logits], _LEARNING_RATE))
        assert isinstance(self.ppo.policy.features_extractor, DraftAndPool)
        self.view = self.ppo.policy.features_extractor

    def one_round(self) -> None:
        if self.search.curve:
            self.learn_one_rollout()
        else:
            self.warm_up()

    def warm_up(self) -> None:
        formulas = self.search.grammar.random_formulas(np.random.default_rng(self.seed))
        budget = self.search.settings.steps // (4 * self.search.settings.max_tokens)
        self._earn(list(islice(formulas, int(np.clip(budget, 1, WARM_UP_FORMULAS)))))
        self._finish_round()

    def learn_one_rollout(self) -> None:
        self.view.pool.copy_(self.encoder(self.search.pool.formulas, self.search.pool.weights))
        self.ppo.learn(1, reset_num_timesteps=False)
        require_finite(self.ppo.policy.parameters(), _LEARNING_RATE)
        self._finish_round()

    def state(self) -> State:
        return {
            "ppo": self.ppo.get_parameters(),
            "drafts": [draft.actions for draft in self.environments.drafts],
            "multiplier": (torch.tensor(np.array(self.multiplier.recent)), self.multiplier.weights.tolist()),
            "archive": (torch.from_numpy(self.archive.sketches), self.archive.count),
            "noise": self.encoder.generator.get_state() if isinstance(self.encoder, NoiseEncoder) else None,
            "random": random_state(),
        }

    def restore(self, state: State) -> None:
        self.ppo.set_parameters(state["ppo"])
        ppo: Any = self.ppo  # sb3 has no public way to go on from unfinished episodes
        ppo._last_obs = self.environments.resume(state["drafts"])
        ppo._last_episode_starts = np.array([not actions for actions in state["drafts"]])
        recent, weights = state["multiplier"]
        self.multiplier.recent.extend(recent.numpy())
        self.multiplier.weights = np.array(weights)
        self.archive.sketches = state["archive"][0].numpy()
        self.archive.count = state["archive"][1]
        if isinstance(self.encoder, NoiseEncoder):
            self.encoder.generator.set_state(state["noise"])
        restore_random_state(state["random"])

    def _earn(self, formulas: Sequence[Formula]) -> Floats:
        self.rewards = earn(formulas, self.search, self.multiplier, self.archive, self.settings.shaping)
        return self.rewards

    def _finish_round(self) -> None:
        self.multiplier.solve()
        weights = {f"lambda_{name}": weight for name, weight in zip(OBJECTIVES, self.multiplier.weights, strict=True)}
        self.search.checkpoint(reward=float(self.rewards.mean()), reward_std=float(self.rewards.std()), **weights)
