"""AlphaMix: experts on one backbone, and routers that call another only while the verdict looks unreliable."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.backbones import BACKBONES, encode
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.losses import direction_loss, standardised
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params

EXPERTS = 4


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        width = settings.width
        self.backbone = BACKBONES["gru"](len(FEATURES), width, settings.window, settings.dropout)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2)) for _ in range(EXPERTS)
        )
        self.routers = nn.ModuleList(nn.Linear(width + 1, 1) for _ in range(EXPERTS - 1))
        self.log_variances = nn.Parameter(torch.zeros(2, EXPERTS))  # of each expert's two tasks

    def predict(self, windows: Tensor) -> Tensor:
        states = encode(self.backbone, windows)
        returns, directions = torch.stack([expert(states) for expert in self.experts], dim=1).unbind(dim=2)
        verdicts = _running_means(returns).detach()
        views = (torch.cat([states.detach(), verdicts[:, [called]].abs()], dim=1) for called in range(EXPERTS - 1))
        doubts = torch.cat([router(view) for router, view in zip(self.routers, views, strict=True)], dim=1)
        if self.training:
            return torch.cat([returns, directions, doubts], dim=1)
        return verdicts.gather(1, (doubts > 0).cumprod(dim=1).sum(dim=1, keepdim=True))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        (returns, directions, doubts), labels = predictions.split(EXPERTS, dim=1), standardised(labels)[:, None]
        errors = (returns - labels).square().mean(dim=0)
        tasks = torch.stack([errors, torch.stack([direction_loss(logits, labels[:, 0]) for logits in directions.T])])
        experts = (tasks / self.log_variances.exp() + self.log_variances).mean()
        wrong = (_running_means(returns)[:, :-1] * labels < 0).to(doubts)
        routers = functional.binary_cross_entropy_with_logits(doubts, wrong)
        return {"loss": experts + routers, "experts": experts, "routers": routers}


def _running_means(returns: Tensor) -> Tensor:
    return returns.cumsum(dim=1) / torch.arange(1, EXPERTS + 1, device=returns.device)


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker("alphamix", Network, dataset, params, harness)
