"""Losses on one day's stocks that several networks share."""

from torch import Tensor
from torch.nn import functional


def standardised(labels: Tensor) -> Tensor:
    """So that a squared error weighs the same in any market, at any horizon."""
    return (labels - labels.mean()) / (labels.std(correction=0) + 1e-8)


def pairwise_hinge(scores: Tensor, labels: Tensor) -> Tensor:
    """Each pair in the wrong order costs the product of its two gaps."""
    return ((scores[:, None] - scores) * (labels - labels[:, None])).relu().mean()


def error_and_order(scores: Tensor, labels: Tensor, order_weight: float) -> dict[str, Tensor]:
    """The squared error plus a weighted `pairwise_hinge`, both on standardised labels."""
    error = functional.mse_loss(scores, standardised(labels))
    order = pairwise_hinge(scores, standardised(labels))
    return {"loss": error + order_weight * order, "error": error, "order": order}


def direction_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Of whether a stock beats the day's mean."""
    return functional.binary_cross_entropy_with_logits(logits, (labels > labels.mean()).to(logits).expand_as(logits))
