"""MASTER: the market's state gates the features, and attention runs over time and then across stocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.layers import Dropout
from alphaloom.methods.neural.losses import standardised
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params, with_overrides

GATE_TEMPERATURE, TRIM = 5.0, 0.025
_MARKET_DAYS = (5, 10, 20)


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        width = settings.width
        self.gate = nn.Linear((1 + 2 * len(_MARKET_DAYS)) * len(FEATURES), len(FEATURES))
        self.embedding, self.dropout = nn.Linear(len(FEATURES), width), Dropout(settings.dropout)
        self.positions = nn.Parameter(0.1 * torch.randn(settings.window, width))
        self.over_time = nn.TransformerEncoderLayer(width, 4, width, 0, batch_first=True, norm_first=True)
        self.over_stocks = nn.TransformerEncoderLayer(width, 2, width, 0, norm_first=True)
        self.key, self.out = nn.Linear(width, width, bias=False), nn.Linear(width, 1)

    def gates(self, windows: Tensor) -> Tensor:
        """A weight for each feature, with a mean of 1. The market is the average of the day's members."""
        market = windows.mean(dim=0)
        spans = [part for days in _MARKET_DAYS for part in torch.std_mean(market[-days:], dim=0, correction=0)]
        return len(FEATURES) * (self.gate(torch.cat([market[-1], *spans])) / GATE_TEMPERATURE).softmax(dim=0)

    def predict(self, windows: Tensor) -> Tensor:
        states = self.over_time(self.embedding(windows * self.gates(windows)) + self.positions)
        states = self.dropout(self.over_stocks(self.dropout(states)))
        keys = self.key(states)
        return self.out(((keys @ keys[:, -1, :, None]).softmax(dim=1) * states).sum(dim=1))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": functional.mse_loss(predictions[:, 0], standardised(labels))}


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker(
        "master", Network, dataset, with_overrides(params, {"maple.trim": params.maple.trim or TRIM}), harness
    )
