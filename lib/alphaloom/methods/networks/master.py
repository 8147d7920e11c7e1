"""MASTER: the market's state gates the features, and attention runs over time and then across stocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.losses import standardised
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.common.summaries import summarising
from alphaloom.params.kinds import Positive
from alphaloom.params.methods import LayerParams, Trim

_MARKET_DAYS = (5, 10, 20)


class MasterNetwork(WindowNetwork):
    """Gated features, attention over time and across stocks, and a weighted mean over the days."""

    def __init__(self, settings: "Master") -> None:
        super().__init__()
        width = settings.width
        self.temperature = settings.gate_temperature
        self.gate = nn.Linear((1 + 2 * len(_MARKET_DAYS)) * len(FEATURES), len(FEATURES))
        self.embedding = nn.Linear(len(FEATURES), width)
        self.dropout = Dropout(settings.dropout)
        self.positions = nn.Parameter(0.1 * torch.randn(settings.window, width))
        self.over_time = nn.TransformerEncoderLayer(width, 4, width, 0, batch_first=True, norm_first=True)
        self.over_stocks = summarising(
            nn.TransformerEncoderLayer(width, 2, width, 0, norm_first=True), settings.max_stocks
        )
        self.key = nn.Linear(width, width, bias=False)
        self.out = nn.Linear(width, 1)

    def gates(self, windows: Tensor) -> Tensor:
        """A weight for each feature, with a mean of 1. The market is the average of the day's members."""
        market = windows.mean(dim=0)
        spans = [part for days in _MARKET_DAYS for part in torch.std_mean(market[-days:], dim=0, correction=0)]
        return len(FEATURES) * (self.gate(torch.cat([market[-1], *spans])) / self.temperature).softmax(dim=0)

    def predict(self, windows: Tensor) -> Tensor:
        states = self.over_time(self.embedding(windows * self.gates(windows)) + self.positions)
        states = self.dropout(self.over_stocks(self.dropout(states)))
        keys = self.key(states)
        return self.out(((keys @ keys[:, -1, :, None]).softmax(dim=1) * states).sum(dim=1))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": functional.mse_loss(predictions[:, 0], standardised(labels))}


class Master(LayerParams, NetworkMethod):
    """A Transformer whose features are gated by the market's state. A lower `gate_temperature` gates more sharply."""

    name = "master"
    gate_temperature: Positive = 5.0
    trim: Trim = 0.025

    def network(self) -> MasterNetwork:
        return MasterNetwork(self)
