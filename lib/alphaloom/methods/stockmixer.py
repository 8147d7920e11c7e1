"""StockMixer: small MLPs mix the features, the days and the stocks in turn."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.losses import error_and_order
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params

ORDER_WEIGHT, MARKET_STATES = 0.1, 20


class Mixer(nn.Module):
    """The matrix over days is lower triangular, so each day draws on those before it."""

    def __init__(self, length: int, hidden: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm([length, len(FEATURES)]) for _ in range(2))
        self.days = nn.Parameter(torch.randn(length, length) / length)
        self.features = nn.Sequential(nn.Linear(len(FEATURES), hidden), nn.GELU(), nn.Linear(hidden, len(FEATURES)))

    def forward(self, windows: Tensor) -> Tensor:
        windows = windows + self.days.tril() @ self.norms[0](windows)
        return windows + self.features(self.norms[1](windows))


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        length, half = settings.window, settings.window // 2
        self.halve = nn.Conv1d(len(FEATURES), len(FEATURES), 2, stride=2)
        self.daily, self.slower = Mixer(length, settings.width), Mixer(half, settings.width)
        self.collapse, steps = nn.Linear(len(FEATURES), 1), 2 * length + half
        self.norm, self.joins, self.hears = nn.LayerNorm(steps), *(nn.Linear(steps, MARKET_STATES) for _ in range(2))
        self.own, self.market = nn.Linear(steps, 1), nn.Linear(steps, 1)

    def predict(self, windows: Tensor) -> Tensor:
        slower = self.halve(windows[:, windows.shape[1] % 2 :].mT).mT
        series = self.collapse(torch.cat([windows, self.daily(windows), self.slower(slower)], dim=1))[..., 0]
        # A stock's weights in the market's states come from its own series, so the stocks may come and go.
        normed = self.norm(series)
        states = functional.hardswish(self.joins(normed).softmax(dim=0).T @ normed)
        return self.own(series) + self.market(self.hears(normed) @ states)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return error_and_order(predictions[:, 0], labels, ORDER_WEIGHT)


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker("stockmixer", Network, dataset, params, harness)
