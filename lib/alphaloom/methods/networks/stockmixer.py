"""StockMixer: small MLPs mix the features, the days and the stocks in turn."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.losses import error_and_order
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.params.kinds import Count, NonNegative
from alphaloom.params.methods import Width


class Mixer(nn.Module):
    """Mixes the days, then the features. The matrix over days is lower triangular, so none draws on a later one."""

    def __init__(self, length: int, hidden: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm([length, len(FEATURES)]) for _ in range(2))
        self.days = nn.Parameter(torch.randn(length, length) / length)
        self.features = nn.Sequential(nn.Linear(len(FEATURES), hidden), nn.GELU(), nn.Linear(hidden, len(FEATURES)))

    def forward(self, windows: Tensor) -> Tensor:
        windows = windows + self.days.tril() @ self.norms[0](windows)
        return windows + self.features(self.norms[1](windows))


class StockMixerNetwork(WindowNetwork):
    """Mixers at two speeds, and a stock's own prediction plus that of the market's states."""

    def __init__(self, settings: "StockMixer") -> None:
        super().__init__()
        length = settings.window
        half = settings.window // 2
        self.order_weight = settings.order_weight
        self.halve = nn.Conv1d(len(FEATURES), len(FEATURES), 2, stride=2)
        self.daily = Mixer(length, settings.width)
        self.slower = Mixer(half, settings.width)
        self.collapse = nn.Linear(len(FEATURES), 1)
        steps = 2 * length + half
        self.norm = nn.LayerNorm(steps)
        self.joins, self.hears = (nn.Linear(steps, settings.market_states) for _ in range(2))
        self.own = nn.Linear(steps, 1)
        self.market = nn.Linear(steps, 1)

    def predict(self, windows: Tensor) -> Tensor:
        slower = self.halve(windows[:, windows.shape[1] % 2 :].mT).mT
        series = self.collapse(torch.cat([windows, self.daily(windows), self.slower(slower)], dim=1))[..., 0]
        # A stock's weights in the market's states come from its own series, so the stocks may come and go.
        normed = self.norm(series)
        states = functional.hardswish(self.joins(normed).softmax(dim=0).T @ normed)
        return self.own(series) + self.market(self.hears(normed) @ states)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return error_and_order(predictions[:, 0], labels, self.order_weight)


class StockMixer(NetworkMethod):
    """MLPs mix the features, the days, and the stocks by way of `market_states`. Its loss is RankLSTM's."""

    name = "stockmixer"
    width: Width = 64
    market_states: Annotated[Count, Field(le=1024)] = 20
    order_weight: NonNegative = 0.1

    def network(self) -> StockMixerNetwork:
        return StockMixerNetwork(self)
