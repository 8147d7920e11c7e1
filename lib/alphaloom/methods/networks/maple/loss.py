"""MAPLE's three losses, on one day's stocks."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.params.methods import HeadParams, Tails

_EPSILON = 1e-8
_START_SHARPNESS = 10.0
_START_MARGIN = 0.8


def soft_ranks(values: Tensor) -> Tensor:
    """phi~: each column's squashed z-scores, centred and of length 1. A dot product of two is their rho."""
    centred = values - values.mean(dim=0)
    spread = (centred.square().sum(dim=0) / (len(values) - 1) + _EPSILON**2).sqrt()
    squashed = torch.sigmoid(1.83 * centred / (2 * spread))
    return functional.normalize(squashed - squashed.mean(dim=0), dim=0, eps=_EPSILON)


class MapleLoss(nn.Module):
    """The Spearman, extreme-rank and diversity losses, and their weighted sum.

    The paper's extreme-rank loss weighs the `top` tail alone. It never charges for a high score on a loser, so it pays
    for stocks that move far either way. With `both`, the two tails share that weight.
    """

    def __init__(self, settings: HeadParams, tails: Tails = "top") -> None:
        super().__init__()
        self.tails = tails
        self.weights = {name: getattr(settings, f"{name}_weight") for name in ("spearman", "extreme", "diversity")}
        # xi is the softplus of one, and gamma the sigmoid of the other.
        self.sharpness = nn.Parameter(torch.full((settings.alphas,), math.log(math.expm1(_START_SHARPNESS))))
        self.margin = nn.Parameter(torch.full((settings.alphas,), _START_MARGIN).logit())

    def forward(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        ranks = soft_ranks(predictions)
        weights = self._top_weights(labels)
        if self.tails == "both":
            weights = (weights + self._top_weights(-labels)) / 2
        alphas = predictions.shape[1]
        agreement = ranks * soft_ranks(labels[:, None])
        terms = {
            "spearman": -agreement.sum(dim=0).mean(),
            "extreme": -(agreement * weights).sum(dim=0).mean(),
            "diversity": (ranks.T @ ranks).triu(1).abs().sum() / max(1, math.comb(alphas, 2)),
        }
        return {"loss": torch.stack([self.weights[name] * term for name, term in terms.items()]).sum(), **terms}

    def _top_weights(self, labels: Tensor) -> Tensor:
        """C * v: near C for the stocks that did best, and near 0 from the margin down."""
        stocks = len(labels)
        ordered = labels.sort().values
        # The mean of the two ends gives tied stocks one rank, whatever their order.
        ascending = (torch.searchsorted(ordered, labels) + torch.searchsorted(ordered, labels, right=True) - 1) / 2
        centre = (stocks - 1) / 2
        height = (ascending - centre).clamp(min=0)  # d
        margin = self.margin.sigmoid() * centre  # delta
        steps = torch.sigmoid(functional.softplus(self.sharpness) * (height[:, None] - margin))  # z
        return (1 + 2 * margin / stocks) * steps / (steps.amax(dim=0) + _EPSILON)
