"""The one training loop.

1. A step takes `batch` random training days, each with its own stocks.
2. A running average of the weights smooths out the noise of so small a batch.
3. Every `check_every` steps that average is scored on validation. The best one is kept, and
   training stops after `patience` checks without a better one.
"""

import time
from collections.abc import Callable
from copy import deepcopy
from typing import Generic, Protocol, TypeVar

import numpy as np
import pandas as pd
import torch

from alphaloom.evaluation import daily_rank_ic
from alphaloom.market import Dataset
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.harness import Harness, State
from alphaloom.methods.interface import Fit, Model
from alphaloom.methods.neural.network import Learner
from alphaloom.params import Params
from alphaloom.params.methods import TrainingParams
from alphaloom.runtime.compiled import Floats, Integers
from alphaloom.runtime.console import progress
from alphaloom.runtime.device import require_finite, torch_device

_VALIDATION_DAYS = 64
_AVERAGED_STEPS = 100


class Lessons(Protocol):
    """The `days` of one window that can be learnt from."""

    @property
    def days(self) -> Integers: ...

    def inputs(self, day: int) -> Floats:
        """A row for each of the day's traded members."""

    def labels(self, day: int) -> Floats:
        """For the same stocks, NaN where there is none."""


Taught = TypeVar("Taught", bound=Lessons)
Network = TypeVar("Network", bound=Learner)


def train(
    lessons: Callable[[Dataset, str], Taught],
    build: Callable[[Taught], Network],
    as_model: Callable[[Network, Taught], Model],
    settings: TrainingParams,
    dataset: Dataset,
    params: Params,
    harness: Harness,
) -> Fit:
    """A refit starts afresh, and takes as many steps as validation chose."""
    taught = lessons(dataset, "train")
    trainer = Trainer(build, taught, lessons(dataset, "valid"), settings, params).run(harness)
    figures = {"steps": trainer.step, "best_step": trainer.best["step"], "parameters": trainer.kept.size}
    timings = {"seconds_per_step": trainer.seconds / trainer.step}
    fit = Fit(as_model(trainer.kept, taught), pd.DataFrame(trainer.curve), {"training": figures}, timings)
    if not settings.refit:
        return fit
    del trainer, taught  # they may be large
    taught = lessons(dataset.through_validation(), "train")
    chosen = settings.model_copy(update={"steps": figures["best_step"]})
    trainer = Trainer(build, taught, None, chosen, params).run(harness.later_part("refit"))
    return fit.refitted(as_model(trainer.kept, taught))


def spread_days(lessons: Lessons, count: int) -> list[int]:
    """At most `count`, evenly spaced. Neighbouring days share most of a label, so the rest add little."""
    return lessons.days[:: -(-len(lessons.days) // count)].tolist()


class Trainer(Generic[Taught, Network]):
    """With no `valid`, the last step is the best."""

    def __init__(
        self,
        build: Callable[[Taught], Network],
        train: Taught,
        valid: Lessons | None,
        settings: TrainingParams,
        params: Params,
    ) -> None:
        self.settings, self.seed, self.device = settings, params.seed, torch_device(params.device)
        self.train, self.valid = train, valid
        torch.manual_seed(self.seed)
        self.network = build(train)
        self.average, self.kept = (deepcopy(self.network).to(self.device).eval() for _ in range(2))
        self.network.to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), self.settings.learning_rate, fused=True)
        self.step, self.seconds = 0, 0.0
        self.curve: list[dict[str, float]] = []

    @property
    def best(self) -> dict[str, float]:
        return max(self.curve, key=lambda row: row["valid_rank_ic"]) if self.valid else self.curve[-1]

    @property
    def finished(self) -> bool:
        waited = self.step - self.best["step"] if self.curve else 0
        return self.step >= self.settings.steps or waited >= self.settings.patience * self.settings.check_every

    def run(self, harness: Harness) -> "Trainer[Taught, Network]":
        if state := harness.restore():
            self.restore(state)
        with progress("training" if self.valid else "refitting", self.settings.steps) as show:
            while not self.finished:
                self.advance()
                harness.passed(self.step / self.settings.steps, self.best["valid_rank_ic"], self.state)
                latest = self.curve[-1]
                show(
                    self.step,
                    f"loss {latest['loss']:.4f}" + f", valid rank IC {latest['valid_rank_ic']:.4f}" * bool(self.valid),
                )
        return self

    def advance(self) -> None:
        """Train up to the next check, and make it."""
        # Seeded afresh, so that a resumed run draws the same days and dropout.
        rng = np.random.default_rng([self.seed, self.step])
        torch.manual_seed(int(rng.integers(2**63)))
        steps, started = min(self.settings.check_every, self.settings.steps - self.step), time.perf_counter()
        losses = [self._learn(rng.choice(self.train.days, self.settings.batch)) for _ in range(steps)]
        means = {name: torch.stack([row[name] for row in losses]).mean().item() for name in losses[0]}
        self.seconds += time.perf_counter() - started
        # The last step's loss is from before its update, so the weights that it left are tried too.
        outputs = self.average.alphas(self.train.inputs(int(self.train.days[-1])))
        require_finite([torch.tensor(means["loss"]), torch.from_numpy(outputs)], "its learning_rate")
        self.curve.append(
            {"step": self.step, **means, "valid_rank_ic": self._validate(self.valid) if self.valid else np.nan}
        )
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
            predictions = self.network(torch.from_numpy(self.train.inputs(day)).to(self.device))
            labels = torch.from_numpy(self.train.labels(day)).to(self.device)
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

    def _validate(self, valid: Lessons) -> float:
        ics = [
            daily_rank_ic(mean_zscore(self.average.alphas(valid.inputs(day)))[None], valid.labels(day)[None])
            for day in spread_days(valid, _VALIDATION_DAYS)
        ]
        return float(np.mean(ics))
