"""The nearest neighbours of many points at once."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from alphaloom.params.kinds import Count

Neighbours = Annotated[Count, Field(le=100)]

_FADE = 0.01  # of the first outsider's squared distance
_ROUNDING = 1e-3
_QUERIES_AT_ONCE = 512  # which bounds the memory of the distances


@torch.no_grad()
def nearest(queries: Tensor, points: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each query's `count` nearest points by Euclidean distance, and how fully each belongs, from 0 to 1.

    A neighbour belongs in full, unless it is about as far as the first outsider. It then fades out, so that neither a
    tie nor a rounding error decides between the two. Any leading axes are separate searches.
    """
    if points.shape[-2] <= count:
        everyone = torch.arange(points.shape[-2], device=points.device).expand(*queries.shape[:-1], -1)
        return everyone, queries.new_ones(everyone.shape)
    lengths = points.square().sum(dim=-1).unsqueeze(-2)
    parts = [
        (-2 * part @ points.mT).add_(lengths).topk(count + 1, largest=False)
        for part in queries.split(_QUERIES_AT_ONCE, dim=-2)
    ]
    squares = torch.cat([part.values for part in parts], dim=-2) + queries.square().sum(dim=-1, keepdim=True)
    outsider = squares[..., -1:]
    membership = ((outsider - squares[..., :-1]) / (_FADE * outsider + _ROUNDING)).clamp(0, 1)
    return torch.cat([part.indices for part in parts], dim=-2)[..., :-1], membership


def attention_over(logits: Tensor, membership: Tensor) -> Tensor:
    """A softmax along axis 1, in which each neighbour counts as far as it belongs. It is 0 where none does."""
    weights = logits.softmax(dim=1) * membership
    return weights / weights.sum(dim=1, keepdim=True).clamp(min=_ROUNDING)
