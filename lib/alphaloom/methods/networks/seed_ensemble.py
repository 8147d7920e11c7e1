"""An ensemble by seeds, to set beside MAPLE's ensemble in one network."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.one_alpha import OneAlpha
from alphaloom.params.methods import Alphas


class Ensemble(WindowNetwork):
    """Networks of one alpha each, which share no weights."""

    def __init__(self, members: Sequence[WindowNetwork]) -> None:
        super().__init__()
        self.outputs = len(members)
        self.members: Any = nn.ModuleList(members)

    def predict(self, windows: Tensor) -> Tensor:
        return torch.cat([member.predict(windows) for member in self.members], dim=1)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        pairs = zip(self.members, predictions.split(1, dim=1), strict=True)
        return {"loss": torch.stack([member.losses(own, labels)["loss"] for member, own in pairs]).mean()}


class SeedEnsemble(OneAlpha):
    """As many one-alpha networks as MAPLE has alphas, each from its own starting weights."""

    name = "seed_ensemble"
    alphas: Alphas = 24

    def network(self) -> Ensemble:
        member = super().network
        return Ensemble([member() for _ in range(self.alphas)])
