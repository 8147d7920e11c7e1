"""MAPLE's head on the zoo's values, with a ridge regression beside it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.maple.head import build_head
from alphaloom.methods.maple.loss import MapleLoss
from alphaloom.methods.neural.layers import Dropout
from alphaloom.methods.neural.network import Learner
from alphaloom.params.methods import LoomParams
from alphaloom.runtime.compiled import Floats


class Weaver(Learner):
    """`ridge` has a weight for each formula. It is solved for, not trained."""

    ridge: Tensor

    def __init__(self, ridge: Floats, settings: LoomParams) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.register_buffer("ridge", torch.from_numpy(ridge))
        # Dropping whole formulas keeps the network from leaning on a few.
        self.encoder = nn.Sequential(
            Dropout(settings.dropout), nn.Linear(len(ridge), width), nn.GELU(), nn.LayerNorm(width)
        )
        self.head, self.loss = build_head(settings), MapleLoss(settings)

    def forward(self, values: Tensor) -> Tensor:
        return self.head(self.encoder(values))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return self.loss(predictions, labels)

    def scores(self, values: Floats) -> Floats:
        network, linear = mean_zscore(self.alphas(values)), values @ self.ridge.cpu().numpy()
        share = np.float32(self.settings.linear_share)
        return (1 - share) * mean_zscore(network[None]) + share * mean_zscore(linear[None])

    def config(self) -> dict[str, Any]:
        return {"settings": self.settings.model_dump()}
