"""The one training loop.

1. A step takes `batch` random training days, each with its own stocks.
2. A running average of the weights smooths out the noise of so small a batch.
3. Every `check_every` steps that average is scored on validation. The best one is kept, and
   training stops after `patience` checks without a better one.
"""

import time
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import pandas as pd
import torch

from alphaloom.evaluation import daily_rank_ic
from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness, State
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.examples import Examples
from alphaloom.methods.neural.model import NeuralModel, combined, predict_day
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params
from alphaloom.runtime.console import progress
from alphaloom.runtime.device import torch_device
from alphaloom.runtime.errors import InputError

_SCALER_DAYS, _VALIDATION_DAYS = 200, 64
_AVERAGED_STEPS = 100


def train(
    method: str, build: Callable[[MapleParams], Ranker], dataset: Dataset, params: Params, harness: Harness
) -> Fit:
    trainer, settings = Trainer(build, dataset, params), params.maple
    if state := harness.restore():
        trainer.restore(state)
    with progress(method, settings.steps) as show:
        while not trainer.finished:
            trainer.advance()
            harness.passed(trainer.step / settings.steps, trainer.best["valid_rank_ic"], trainer.state)
            show(trainer.step, "loss {loss:.4f}, valid rank IC {valid_rank_ic:.4f}".format(**trainer.curve[-1]))
    model = NeuralModel(method, trainer.kept, dataset.panel.origin)
    figures = {"steps": trainer.step, "best_step": trainer.best["step"], "parameters": model.parameters}
    timings = {"seconds_per_step": trainer.seconds / trainer.step}
    return Fit(model, pd.DataFrame(trainer.curve), {"training": figures}, timings)


class Trainer:
    def __init__(self, build: Callable[[MapleParams], Ranker], dataset: Dataset, params: Params) -> None:
        self.settings, self.seed, self.device = params.maple, params.seed, torch_device(params.device)
        self.train, self.valid = (Examples(dataset, window, self.settings) for window in ("train", "valid"))
        torch.manual_seed(self.seed)
        self.network = build(self.settings)
        self.network.scaler.fit(
            np.vstack([self.train.windows[day][:, -1] for day in self.train.spread_days(_SCALER_DAYS)])
        )
        self.average, self.kept = (deepcopy(self.network).to(self.device).eval() for _ in range(2))
        self.network.to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), self.settings.learning_rate, fused=True)
        self.step, self.seconds = 0, 0.0
        self.curve: list[dict[str, float]] = []

    @property
    def best(self) -> dict[str, float]:
        return max(self.curve, key=lambda row: row["valid_rank_ic"])

    @property
    def finished(self) -> bool:
        waited = self.step - self.best["step"] if self.curve else 0
        return self.step >= self.settings.steps or waited >= self.settings.patience * self.settings.check_every

    def advance(self) -> None:
        """Train up to the next check, and make it."""
        # Seeded afresh, so that a resumed run draws the same days and dropout.
        rng = np.random.default_rng([self.seed, self.step])
        torch.manual_seed(int(rng.integers(2**63)))
        steps, started = min(self.settings.check_every, self.settings.steps - self.step), time.perf_counter()
        losses = [self._learn(rng.choice(self.train.days, self.settings.batch)) for _ in range(steps)]
        means = {name: torch.stack([row[name] for row in losses]).mean().item() for name in losses[0]}
        self.seconds += time.perf_counter() - started
        if not np.isfinite(means["loss"]):
            raise InputError(f"training diverged before step {self.step:,}: lower maple.learning_rate")
        self.curve.append({"step": self.step, **means, "valid_rank_ic": self._validate()})
        if self.best is self.curve[-1]:
            self.kept.load_state_dict(self.average.state_dict())

    def state(self) -> State:
        parts = {name: getattr(self, name).state_dict() for name in ("network", "average", "kept", "optimizer")}
        return {"parts": parts, "progress": (self.step, self.seconds, self.curve)}

    def restore(self, state: State) -> None:
        for name, part in state["parts"].items():
            getattr(self, name).load_state_dict(part)
        self.step, self.seconds, self.curve = state["progress"]

    def _learn(self, days: np.ndarray) -> dict[str, torch.Tensor]:
        self.optimizer.zero_grad()
        for day in days:
            # Unlabelled stocks stay in the forward pass: on the day, nobody knew which those would be.
            predictions = self.network(torch.from_numpy(self.train.windows[day]).to(self.device))
            labels = torch.from_numpy(self.train.labels(day, self.settings.trim)).to(self.device)
            known = ~labels.isnan()
            losses = self.network.losses(predictions[known], labels[known])
            (losses["loss"] / len(days)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        self.step += 1
        with torch.no_grad():
            for average, current in zip(self.average.parameters(), self.network.parameters(), strict=True):
                average.lerp_(current, max(1 / _AVERAGED_STEPS, 4 / (3 + self.step)))
        return {name: loss.detach() for name, loss in losses.items()}

    def _validate(self) -> float:
        ics = [
            daily_rank_ic(
                combined(predict_day(self.average, self.valid.windows, day))[None], self.valid.labels(day)[None]
            )
            for day in self.valid.spread_days(_VALIDATION_DAYS)
        ]
        return float(np.mean(ics))
