"""Summaries of a large market, which make attention across its stocks linear in their number.

1. The stocks' states are shared out among a few clusters, by fixed directions and then one step of k-means.
2. A cluster's summary is its mean state, and counts in a softmax as many times as the cluster has stocks.

Each stock belongs to the clusters by degrees and nothing is drawn, so neither the stocks' order nor a rounding error
in their states can move a summary by more than a rounding error.
"""

from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from alphaloom.methods.networks.common.sampling import is_large
from alphaloom.params.methods import MaxStocks

# Saved models score by these three, so a change to one is a change of format.
SUMMARIES = 32
_BY_DIRECTION = 5.0  # how sharply the stocks are shared out at first
_BY_DISTANCE = 20.0  # and then

_LEAST_LOGIT = -30.0  # leaves no cluster quite empty, and no number subnormal, which would be slow


def summarise(states: Tensor) -> tuple[Tensor, Tensor]:
    """From ... x stocks x width: the summaries, ... x summaries x width, and the logarithm of each one's count."""
    centre = states.mean(dim=-2, keepdim=True)
    offsets = states - centre
    radius = torch.linalg.vector_norm(offsets, dim=(-2, -1), keepdim=True) / states.shape[-2] ** 0.5 + 1e-12
    points = offsets / radius
    directions = torch.from_numpy(_directions(states.shape[-1])).to(states)
    means, _ = _clusters(points, _BY_DIRECTION * directions @ points.mT)
    # Minus the squared distance, but for a term that all the clusters share.
    nearness = (2 * _BY_DISTANCE * means) @ points.mT - _BY_DISTANCE * means.square().sum(dim=-1, keepdim=True)
    means, counts = _clusters(points, nearness)
    return centre + radius * means, counts.log()


def summarising(layer: nn.TransformerEncoderLayer, max_stocks: MaxStocks) -> nn.TransformerEncoderLayer:
    """A layer whose first axis is the stocks, set to attend to the summaries of more than `max_stocks` of them."""
    layer.self_attn.register_forward_pre_hook(partial(_with_summaries, max_stocks), with_kwargs=True)
    return layer


def _with_summaries(
    max_stocks: MaxStocks, attention: nn.Module, inputs: tuple[Tensor, ...], options: dict[str, Any]
) -> tuple[tuple[Tensor, ...], dict[str, Any]]:
    states = inputs[0]
    if not is_large(len(states), max_stocks):
        return inputs, options
    summaries, log_counts = summarise(states.movedim(0, -2))
    summaries = summaries.movedim(-2, 0)
    return (states, summaries, summaries), options | {"key_padding_mask": log_counts}  # torch adds it to the logits


def _clusters(points: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Each cluster's mean and count, where a softmax of the clusters x stocks `logits` shares out each stock."""
    weights = (logits - logits.amax(dim=-2, keepdim=True)).clamp_(min=_LEAST_LOGIT).exp_()
    shares = weights / weights.sum(dim=-2, keepdim=True)
    counts = shares.sum(dim=-1)
    return shares @ points / counts[..., None], counts


@cache
def _directions(width: int) -> np.ndarray:
    """NumPy promises never to change what `RandomState` draws."""
    return np.random.RandomState(0).standard_normal((SUMMARIES, width))
