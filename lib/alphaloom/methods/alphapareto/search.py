"""Algorithm 1.

1. Random formulas warm up the pool and give the first multiplier.
2. The encoder reads the pool, and the policy writes a rollout of formulas.
3. The pool considers them, and the multiplier turns each outcome into a reward.
4. PPO updates the policy, the multiplier is solved again, and the pool is scored on validation.
"""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from alphaloom.formulas import Formula
from alphaloom.market import Dataset
from alphaloom.methods.alphapareto.encoder import pool_encoder
from alphaloom.methods.alphapareto.environment import FormulaEnvironments
from alphaloom.methods.alphapareto.multiplier import Multiplier
from alphaloom.methods.alphapareto.policy import DraftAndPool, EpisodeBuffer
from alphaloom.methods.alphapareto.reward import earn
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.methods.pool.mine import OBJECTIVES
from alphaloom.params import Params
from alphaloom.runtime import layout
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.console import progress
from alphaloom.runtime.device import torch_device

WARM_UP_FORMULAS = 128


def search(dataset: Dataset, params: Params) -> Fit:
    with Mine(dataset, params) as mine, progress("discover", params.discover.steps) as show:
        agent = Agent(mine, params)
        agent.warm_up()
        while not mine.exhausted:
            agent.learn_one_rollout()
            show(mine.steps, mine.status)
        return mine.result()


class Agent:
    def __init__(self, mine: Mine, params: Params) -> None:
        self.mine, self.seed = mine, params.seed
        settings, device = params.discover, torch_device(params.device)
        fields = list(mine.dataset.panel.fields)
        self.encoder = pool_encoder(settings.encoder, fields, device, params.seed, layout.ENCODER)
        self.multiplier = Multiplier(settings)
        self.rewards: Floats = np.zeros(1)
        environments = FormulaEnvironments(mine.grammar, settings.ppo.environments, self._earn)
        self.ppo = MaskablePPO(
            "MlpPolicy",
            environments,
            n_steps=max(settings.max_tokens, math.ceil(settings.ppo.rollout / settings.ppo.environments)),
            batch_size=settings.ppo.batch,
            n_epochs=settings.ppo.epochs,
            learning_rate=settings.ppo.learning_rate,
            ent_coef=settings.ppo.entropy,
            gamma=1.0,
            gae_lambda=1.0,
            rollout_buffer_class=EpisodeBuffer,
            rollout_buffer_kwargs={"settle": environments.settle},
            policy_kwargs={
                "features_extractor_class": DraftAndPool,
                "features_extractor_kwargs": {"pool_width": self.encoder.width},
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
            seed=params.seed,
            device=device,
        )
        self.ppo.set_logger(Logger(None, []))
        assert isinstance(self.ppo.policy.features_extractor, DraftAndPool)
        self.view = self.ppo.policy.features_extractor

    def warm_up(self) -> None:
        formulas = self.mine.grammar.random_formulas(np.random.default_rng(self.seed))
        budget = self.mine.settings.steps // (4 * self.mine.settings.max_tokens)
        self._earn(list(islice(formulas, int(np.clip(budget, 1, WARM_UP_FORMULAS)))))
        self._finish_round()

    def learn_one_rollout(self) -> None:
        self.view.pool.copy_(self.encoder(self.mine.pool.formulas, self.mine.pool.weights))
        self.ppo.learn(1, reset_num_timesteps=False)
        self._finish_round()

    def _earn(self, formulas: Sequence[Formula]) -> Floats:
        self.rewards = earn(formulas, self.mine, self.multiplier)
        return self.rewards

    def _finish_round(self) -> None:
        self.multiplier.solve()
        weights = {f"lambda_{name}": weight for name, weight in zip(OBJECTIVES, self.multiplier.weights, strict=True)}
        self.mine.checkpoint(reward=float(self.rewards.mean()), reward_std=float(self.rewards.std()), **weights)
