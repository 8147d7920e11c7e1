"""TIPS: seven Transformers, each with its own view of time, teach a plain one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.maple.loss import soft_ranks
from alphaloom.methods.neural.examples import Examples
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.network import Ranker
from alphaloom.methods.neural.transformer import Transformer
from alphaloom.params import MapleParams, Params
from alphaloom.runtime.compiled import Floats

PRIORS = ("plain", "past", "future", "patches", "alibi", "periodic", "learnt")
PERIODS = (5, 10, 15, 20)  # one for each head
TEACHERS_SHARE = 0.1  # of the student's target; the rest is even


class Teacher(Ranker):
    def __init__(self, settings: MapleParams, prior: str = "plain") -> None:
        super().__init__(settings)
        self.prior, features = prior, len(FEATURES) * (2 if prior == "patches" else 1)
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
        return torch.cos(2 * torch.pi * ago / periods) * (self.prior == "periodic")

    def predict(self, windows: Tensor) -> Tensor:
        if self.prior == "patches":
            windows = torch.cat([functional.pad(windows, (0, 0, 1, -1)), windows], dim=2)
        if self.prior == "future":  # each day sees the later ones, and the oldest, which sees them all, is read
            windows = windows.flip(1)
        return self.out(self.backbone(windows, self.bias()))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": -(soft_ranks(predictions) * soft_ranks(labels[:, None])).sum()}


class Network(Teacher):
    """The student. Its labels are the teachers' scores."""

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        target = TEACHERS_SHARE * labels.softmax(dim=0) + (1 - TEACHERS_SHARE) / len(labels)
        return {"loss": functional.cross_entropy(predictions[:, 0], target)}


class Taught(Examples):
    def __init__(self, dataset: Dataset, settings: MapleParams, teachers: Sequence[Any]) -> None:
        super().__init__(dataset, "train", settings)
        self.teachers = teachers

    def labels(self, day: int) -> Floats:
        inputs = self.inputs(day)
        return mean_zscore(np.vstack([teacher.network.alphas(inputs) for teacher in self.teachers]))


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    teachers = [
        fit_ranker("tips", partial(Teacher, prior=prior), dataset, params, harness.later_part(prior))
        for prior in PRIORS
    ]

    def lessons(data: Dataset, window: str) -> Examples:
        if window == "valid":
            return Examples(data, window, params.maple)
        # Before the refit, the student must not hear from teachers that have learnt from validation.
        return Taught(
            data, params.maple, [teacher.judged_on("valid" if data is dataset else "test") for teacher in teachers]
        )

    return fit_ranker("tips", Network, dataset, params, harness, lessons)
