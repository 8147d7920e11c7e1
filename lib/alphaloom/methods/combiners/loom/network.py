"""MAPLE's head on the zoo's values, with a ridge regression beside it."""

import numpy as np
import torch
from torch import Tensor, nn

from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.network import Network
from alphaloom.methods.networks.maple.head import build_head
from alphaloom.methods.networks.maple.loss import MapleLoss
from alphaloom.params.methods import LoomParams
from alphaloom.types import Floats


class LoomNetwork(Network):
    """Loom's combiner. `ridge` has a weight for each formula, which is solved for and not trained."""

    ridge: Tensor

    def __init__(self, ridge: Floats, settings: LoomParams) -> None:
        super().__init__()
        self.linear_share = settings.linear_share
        width = settings.width
        self.register_buffer("ridge", torch.from_numpy(ridge))
        # Dropping whole formulas keeps the network from leaning on a few.
        self.encoder = nn.Sequential(
            Dropout(settings.dropout), nn.Linear(len(ridge), width), nn.GELU(), nn.LayerNorm(width)
        )
        self.head = build_head(settings)
        self.loss = MapleLoss(settings)

    def forward(self, values: Tensor) -> Tensor:
        return self.head(self.encoder(values))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return self.loss(predictions, labels)

    def scores(self, values: Floats) -> Floats:
        network = mean_zscore(self.alphas(values))
        linear = values @ self.ridge.cpu().numpy()
        share = np.float32(self.linear_share)
        return (1 - share) * mean_zscore(network[None]) + share * mean_zscore(linear[None])

    def config(self) -> dict[str, object]:
        return {}
