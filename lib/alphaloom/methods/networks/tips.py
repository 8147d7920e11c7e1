"""TIPS: seven Transformers, each with its own view of time, teach a plain one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.model import Model
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.model import NetworkModel
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.common.sampling import sample_rows
from alphaloom.methods.networks.common.training import Trainer
from alphaloom.methods.networks.common.transformer import Transformer
from alphaloom.methods.networks.maple.loss import soft_ranks
from alphaloom.params.kinds import Share
from alphaloom.params.methods import LayerParams
from alphaloom.types import Floats

PRIORS = ("plain", "past", "future", "patches", "alibi", "periodic", "learnt")
PERIODS = (5, 10, 15, 20)  # one for each head


class Teacher(WindowNetwork):
    """A Transformer whose attention has one of the `PRIORS` about time."""

    def __init__(self, settings: "Tips", prior: str = "plain") -> None:
        super().__init__()
        self.settings = settings
        self.prior = prior
        features = len(FEATURES) * (2 if prior == "patches" else 1)
        self.backbone = Transformer(features, settings.width, settings.window, settings.dropout, len(PERIODS))
        self.by_distance = nn.Parameter(torch.zeros(len(PERIODS), 2 * settings.window)) if prior == "learnt" else None
        self.out = nn.Linear(settings.width, 1)

    def bias(self) -> Tensor:
        """Heads x days that look x days that are seen."""
        days = torch.arange(self.settings.window, device=self.out.weight.device)
        ago = (days[:, None] - days).expand(len(PERIODS), -1, -1)
        if self.by_distance is not None:
            return self.by_distance[:, ago[0]]
        if self.prior in ("past", "future"):
            return torch.where(ago < 0, -torch.inf, 0.0)
        periods = days.new_tensor(PERIODS)[:, None, None]
        if self.prior == "alibi":
            return -ago.abs() * 4.0 ** -(periods / PERIODS[0])
        waves = torch.cos(2 * torch.pi * ago / periods)
        return waves if self.prior == "periodic" else torch.zeros_like(waves)

    def predict(self, windows: Tensor) -> Tensor:
        if self.prior == "patches":
            windows = torch.cat([functional.pad(windows, (0, 0, 1, -1)), windows], dim=2)
        if self.prior == "future":  # each day sees the later ones, and the oldest, which sees them all, is read
            windows = windows.flip(1)
        return self.out(self.backbone(windows, self.bias()))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": -(soft_ranks(predictions) * soft_ranks(labels[:, None])).sum()}


class Student(Teacher):
    """A plain Transformer, whose labels are the teachers' scores."""

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        share = self.settings.teachers_share
        target = share * labels.softmax(dim=0) + (1 - share) / len(labels)
        return {"loss": functional.cross_entropy(predictions[:, 0], target)}


class TeacherBatches(WindowBatches):
    """The training days, labelled by the teachers. A large day is cut to a sample first, which spares them the rest."""

    def __init__(self, dataset: Dataset, settings: "Tips", teachers: Sequence[WindowNetwork]) -> None:
        super().__init__(dataset, "train", settings)
        self.teachers = teachers
        self.max_stocks = settings.max_stocks

    def inputs(self, day: int) -> Floats:
        windows = super().inputs(day)
        return windows[sample_rows(len(windows), self.max_stocks, np.random.default_rng(day))]

    def labels(self, day: int) -> Floats:
        inputs = self.inputs(day)
        return mean_zscore(np.vstack([teacher.alphas(inputs) for teacher in self.teachers]))


class Tips(LayerParams, NetworkMethod):
    """Teachers with different biases over time are trained first, and their mean score teaches a plain Transformer.

    `teachers_share` of the student's target comes from them, and the rest is even. Only the student is saved.
    """

    name = "tips"
    teachers_share: Annotated[Share, Field(gt=0)] = 0.1

    def network(self) -> Student:
        return Student(self)

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        valid = WindowBatches(dataset, "valid", self)
        teachers = self._teachers(dataset, valid, dict.fromkeys(PRIORS, self.steps), run)
        taught = TeacherBatches(dataset, self, [teacher.kept for teacher in teachers.values()])
        student = self.trained(self.network, taught, valid, self.steps, run)
        fit = student.as_fit(NetworkModel(student.kept, self.window, {}))
        steps = {prior: int(teacher.best["step"]) for prior, teacher in teachers.items()}
        return replace(fit, chosen={**fit.chosen, **steps})

    def refit(self, model: Model, dataset: Dataset, run: Run) -> NetworkModel:
        steps = {name: int(count) for name, count in model.provenance.chosen.items()}
        teachers = self._teachers(dataset, None, steps, run)
        taught = TeacherBatches(dataset, self, [teacher.kept for teacher in teachers.values()])
        return NetworkModel(self.trained(self.network, taught, None, steps["steps"], run).kept, self.window, {})

    def _teachers(
        self, dataset: Dataset, valid: WindowBatches | None, steps: Mapping[str, int], run: Run
    ) -> dict[str, Trainer[WindowNetwork]]:
        train = WindowBatches(dataset, "train", self)
        return {
            prior: self.trained(partial(Teacher, self, prior), train, valid, steps[prior], run.part(prior))
            for prior in PRIORS
        }
