"""The network of a loom that was saved in format 1. It scores, and is never trained."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from alphaloom.formulas import Formula
from alphaloom.methods.combiners.common.blocks import Columns
from alphaloom.methods.combiners.loom.network import BlendedNetwork
from alphaloom.params.methods import LoomParams


class FirstNetwork(BlendedNetwork):
    """One normalised layer on every formula, with no tape."""

    def __init__(self, formulas: int, settings: LoomParams) -> None:
        super().__init__(torch.zeros(formulas), settings)
        width = settings.width
        # The saved weights go by their places, and the first place held a dropout.
        self.encoder = nn.Sequential(nn.Identity(), nn.Linear(formulas, width), nn.GELU(), nn.LayerNorm(width))

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.encoder(rows))

    def columns(self, formulas: Sequence[Formula]) -> Columns:
        return Columns(formulas, self.beside_the_ridge(self._first_layer.weight))

    def from_sums(self, sums: Tensor) -> Tensor:
        return self.head(self.encoder[2:](sums + self._first_layer.bias))

    def config(self) -> dict[str, object]:
        return {}

    @property
    def _first_layer(self) -> nn.Linear:
        return cast(nn.Linear, self.encoder[1])
