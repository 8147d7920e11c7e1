"""MAPLE's head on the zoo's values, with a ridge regression beside it."""

from typing import cast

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
        return self.projected_scores(values @ self.projection().T)

    def projection(self) -> Floats:
        """The first layer's weights, and then the ridge regression's."""
        return torch.vstack([self._first_layer.weight.detach(), self.ridge]).cpu().numpy()

    @torch.inference_mode()
    def projected_scores(self, sums: Floats) -> Floats:
        states = torch.from_numpy(sums[:, :-1]).to(self.ridge.device).contiguous() + self._first_layer.bias
        alphas = self.head(self.encoder[2:](states)).T.cpu().numpy()
        network = mean_zscore(alphas)
        linear = sums[:, -1]
        share = np.float32(self.linear_share)
        return (1 - share) * mean_zscore(network[None]) + share * mean_zscore(linear[None])

    def config(self) -> dict[str, object]:
        return {}

    @property
    def _first_layer(self) -> nn.Linear:
        return cast(nn.Linear, self.encoder[1])
