"""As many one-alpha networks as MAPLE has alphas, each from its own starting weights."""

from typing import Any

import torch
from torch import Tensor, nn

from alphaloom.market import Dataset
from alphaloom.methods import maple
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.network import Ranker
from alphaloom.methods.one_alpha import PLAIN
from alphaloom.params import MapleParams, Params


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        self.outputs, alone = settings.alphas, settings.model_copy(update=PLAIN)
        self.members: Any = nn.ModuleList(maple.Network(alone) for _ in range(settings.alphas))

    def predict(self, windows: Tensor) -> Tensor:
        return torch.cat([member.predict(windows) for member in self.members], dim=1)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        pairs = zip(self.members, predictions.split(1, dim=1), strict=True)
        return {"loss": torch.stack([member.losses(own, labels)["loss"] for member, own in pairs]).mean()}


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker("seed_ensemble", Network, dataset, params, harness)
