"""The one training loop.

1. A step takes `batch` random training days, each with its own stocks, or a sample of `max_stocks` of them.
2. A running average of the weights smooths out the noise of so small a batch.
3. Every `check_every` steps that average is scored on validation, on the same samples each time. The best one is
   kept, and training stops after `patience` checks without a better one.
"""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Generic, Protocol, Self, TypeVar, cast

import numpy as np
import pandas as pd
import torch
from torch.optim.swa_utils import AveragedModel

from alphaloom.compute.device import require_finite, torch_device
from alphaloom.console import progress
from alphaloom.evaluation import daily_rank_ic
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.model import Model
from alphaloom.methods.networks.common.network import Network
from alphaloom.methods.networks.common.sampling import rankable_rows
from alphaloom.params.methods import TrainingParams
from alphaloom.types import Floats, Integers

_VALIDATION_DAYS = 64


class DayBatches(Protocol):
    """The `days` of one split that can be learnt from."""

    @property
    def days(self) -> Integers: ...

    def inputs(self, day: int) -> Floats:
        """A row for each of the day's traded members."""

    def labels(self, day: int) -> Floats:
        """For the same stocks, NaN where there is none."""


Trained = TypeVar("Trained", bound=Network)


def spread_days(batches: DayBatches, count: int) -> list[int]:
    """At most `count` days, evenly spaced. Neighbouring days share most of a label, so the rest add little."""
    return batches.days[:: math.ceil(len(batches.days) / count)].tolist()


class Trainer(Generic[Trained]):
    """The training of one network. `kept` is the best so far on `valid`, or without one the latest."""

    def __init__(
        self,
        build: Callable[[], Trained],
        train: DayBatches,
        valid: DayBatches | None,
        settings: TrainingParams,
        run: Run,
    ) -> None:
        self.train, self.valid = train, valid
        self.settings = settings
        self.run = run
        self.device = torch_device(run.device)
        torch.manual_seed(run.seed)
        self.network = build()
        blend = partial(_blend, self.network.averaged_steps)
        self.average = AveragedModel(self.network, self.device, multi_avg_fn=blend).eval()
        self.kept = deepcopy(self.network).to(self.device).eval()
        self.network.to(self.device)
        self.optimizer = torch.optim.AdamW(self.network.parameter_groups(), settings.learning_rate, fused=True)
        self.step = 0
        self.seconds = 0.0
        self.curve: list[dict[str, float]] = []

    @property
    def _averaged(self) -> Trained:
        return cast(Trained, self.average.module)

    @property
    def best(self) -> dict[str, float]:
        return max(self.curve, key=lambda row: row["valid_rank_ic"]) if self.valid else self.curve[-1]

    @property
    def finished(self) -> bool:
        waited = self.step - self.best["step"] if self.curve else 0
        return self.step >= self.settings.steps or waited >= self.settings.patience * self.settings.check_every

    def finish(self) -> Self:
        """Train from the last checkpoint to the end."""
        if state := self.run.checkpoints.restore():
            self.restore(state)
        with progress("training" if self.valid else "refitting", self.settings.steps) as show:
            while not self.finished:
                self.advance()
                self.run.checkpoints.save(self.step / self.settings.steps, self.best["valid_rank_ic"], self.state)
                status = f"loss {self.curve[-1]['loss']:.4f}"
                if self.valid:
                    status += f", valid rank IC {self.curve[-1]['valid_rank_ic']:.4f}"
                show(self.step, status)
        return self

    def as_fit(self, model: Model) -> Fit:
        """The fit of a model that was made from `kept`."""
        best_step = int(self.best["step"])
        figures = {"steps": self.step, "best_step": best_step, "parameters": self.kept.size}
        timings = {"seconds_per_step": self.seconds / self.step}
        return Fit(model, {"steps": best_step}, pd.DataFrame(self.curve), {"training": figures}, timings)

    def advance(self) -> None:
        """Train up to the next check, and make it."""
        # Seeded afresh, so that a resumed run draws the same days, stocks and dropout.
        rng = np.random.default_rng([self.run.seed, self.step])
        torch.manual_seed(int(rng.integers(2**63)))
        steps = min(self.settings.check_every, self.settings.steps - self.step)
        started = time.perf_counter()
        losses = [self._learn(rng.choice(self.train.days, self.settings.batch), rng) for _ in range(steps)]
        means = {name: torch.stack([row[name] for row in losses]).mean().item() for name in losses[0]}
        self.seconds += time.perf_counter() - started
        # The last step's loss is from before its update, so the weights that it left are tried too.
        outputs = self._averaged.alphas(self._sample(self.train, int(self.train.days[-1]), rng)[0])
        require_finite([torch.tensor(means["loss"]), torch.from_numpy(outputs)], "its learning_rate")
        self.curve.append(
            {"step": self.step, **means, "valid_rank_ic": self._validate(self.valid) if self.valid else np.nan}
        )
        if self.best is self.curve[-1]:
            self.kept.load_state_dict(self._averaged.state_dict())

    def state(self) -> State:
        parts = {name: getattr(self, name).state_dict() for name in ("network", "average", "kept", "optimizer")}
        return {"parts": parts, "progress": (self.step, self.seconds, self.curve)}

    def restore(self, state: State) -> None:
        for name, part in state["parts"].items():
            getattr(self, name).load_state_dict(part)
        self.step, self.seconds, self.curve = state["progress"]

    def _learn(self, days: np.ndarray, rng: np.random.Generator) -> dict[str, torch.Tensor]:
        self.optimizer.zero_grad()
        for day in days:
            inputs, labels = (torch.from_numpy(part).to(self.device) for part in self._sample(self.train, day, rng))
            # Unlabelled stocks stay in the forward pass: on the day, nobody knew which those would be.
            predictions = self.network(inputs)
            known = ~labels.isnan()
            losses = self.network.losses(predictions[known], labels[known])
            (losses["loss"] / len(days)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        self.step += 1
        self.average.update_parameters(self.network)
        return {name: loss.detach() for name, loss in losses.items()}

    def _validate(self, valid: DayBatches) -> float:
        rng = np.random.default_rng(0)  # so that all checks, of all seeds and trials, are of the same stocks
        samples = (self._sample(valid, day, rng) for day in spread_days(valid, _VALIDATION_DAYS))
        ics = [
            daily_rank_ic(mean_zscore(self._averaged.alphas(inputs))[None], labels[None]) for inputs, labels in samples
        ]
        return float(np.mean(ics))

    def _sample(self, batches: DayBatches, day: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The inputs and labels of at most `max_stocks` of the day's stocks."""
        labels = batches.labels(day)
        rows = rankable_rows(labels, self.settings.max_stocks, rng)
        return batches.inputs(day)[rows], labels[rows]


@torch.no_grad()
def _blend(
    memory: int, averages: Sequence[torch.Tensor], weights: Sequence[torch.Tensor], earlier_steps: torch.Tensor | int
) -> None:
    """The running average forgets the first steps quickly, and later ones over about `memory` steps."""
    share = max(1 / memory, 4 / (4 + int(earlier_steps)))
    for average, current in zip(averages, weights, strict=True):
        average.lerp_(current, share)
