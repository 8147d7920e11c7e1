"""AlphaMix: experts on one backbone, and routers that call another only while the verdict looks unreliable."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.networks.common.backbones import BACKBONES, encode
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.losses import direction_loss, standardised
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.params.kinds import Whole
from alphaloom.params.methods import LayerParams


class AlphaMixNetwork(WindowNetwork):
    """A GRU, its experts, and a router after each but the last."""

    def __init__(self, settings: "AlphaMix") -> None:
        super().__init__()
        width = settings.width
        self.backbone = BACKBONES["gru"](len(FEATURES), width, settings.window, settings.dropout)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2)) for _ in range(settings.experts)
        )
        self.routers = nn.ModuleList(nn.Linear(width + 1, 1) for _ in range(settings.experts - 1))
        self.log_variances = nn.Parameter(torch.zeros(2, settings.experts))  # of each expert's two tasks

    def predict(self, windows: Tensor) -> Tensor:
        states = encode(self.backbone, windows)
        returns, directions = torch.stack([expert(states) for expert in self.experts], dim=1).unbind(dim=2)
        verdicts = _running_means(returns).detach()
        views = (
            torch.cat([states.detach(), verdicts[:, [called]].abs()], dim=1) for called in range(len(self.routers))
        )
        doubts = torch.cat([router(view) for router, view in zip(self.routers, views, strict=True)], dim=1)
        if self.training:
            return torch.cat([returns, directions, doubts], dim=1)
        return verdicts.gather(1, (doubts > 0).cumprod(dim=1).sum(dim=1, keepdim=True))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        returns, directions, doubts = predictions.split(len(self.experts), dim=1)
        labels = standardised(labels)[:, None]
        errors = (returns - labels).square().mean(dim=0)
        tasks = torch.stack([errors, torch.stack([direction_loss(logits, labels[:, 0]) for logits in directions.T])])
        experts = (tasks / self.log_variances.exp() + self.log_variances).mean()
        wrong = (_running_means(returns)[:, :-1] * labels < 0).to(doubts)
        routers = functional.binary_cross_entropy_with_logits(doubts, wrong)
        return {"loss": experts + routers, "experts": experts, "routers": routers}


def _running_means(returns: Tensor) -> Tensor:
    return returns.cumsum(dim=1) / torch.arange(1, returns.shape[1] + 1, device=returns.device)


class AlphaMix(LayerParams, NetworkMethod):
    """`experts` heads on a GRU predict return and direction, and routers decide how many of them to call."""

    name = "alphamix"
    experts: Annotated[Whole, Field(ge=2, le=64)] = 4

    def network(self) -> AlphaMixNetwork:
        return AlphaMixNetwork(self)
