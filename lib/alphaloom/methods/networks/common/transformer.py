"""A two-layer Transformer that computes only what its last time step needs.

The weights are those of two `nn.TransformerEncoderLayer`s, and so is the result. Two reorderings save
most of the work. The first layer's projections act on the few raw features, not on their embedding.
The last layer has one query, so its key and value projections move outside the sum over time.
"""

from typing import Any

import torch
from torch import Tensor, nn

from alphaloom.methods.networks.common.layers import Dropout, through


class Transformer(nn.Module):
    """A backbone of two encoder layers, read at the last day."""

    def __init__(self, features: int, width: int, length: int, dropout: float, heads: int = 8) -> None:
        super().__init__()
        self.embedding = nn.Linear(features, width, bias=False)
        self.positions = nn.Parameter(0.1 * torch.randn(length, width))
        self.first, self.last = (
            nn.TransformerEncoderLayer(width, heads, 4 * width, 0, batch_first=True) for _ in range(2)
        )
        self.dropout = Dropout(dropout)
        self.heads = heads

    def forward(self, windows: Tensor, bias: Tensor | None = None) -> Tensor:
        """`bias` is added to the logits: heads x days that look x days that are seen. By default it is causal."""
        if bias is None:
            bias = windows.new_full((1, *[windows.shape[1]] * 2), -torch.inf).triu(1)
        states = self._finish(self.first, self.embedding(windows) + self.positions, self._attend_all(windows, bias))
        return self._finish(self.last, states[:, -1], self._attend_last(states, bias[:, -1]))

    def _attend_all(self, windows: Tensor, bias: Tensor) -> Tensor:
        """Time is the last axis here, which vectorises; torch's fused kernel is slow on so many tiny heads."""
        layer = self.first.self_attn
        stocks, length, _ = windows.shape
        projections = (layer.in_proj_weight @ self.embedding.weight).chunk(3)
        offsets = torch.addmm(layer.in_proj_bias[:, None], layer.in_proj_weight, self.positions.T).chunk(3)
        columns = windows.mT.contiguous()
        query, key, value = (
            torch.baddbmm(offset, projection.expand(stocks, -1, -1), columns).unflatten(1, (self.heads, -1))
            for projection, offset in zip(projections, offsets, strict=True)
        )
        logits = torch.add(bias.mT.contiguous(), key.mT @ query, alpha=layer.head_dim**-0.5)
        return (value @ logits.softmax(dim=2)).view(stocks, -1, length).mT

    def _attend_last(self, states: Tensor, bias: Tensor) -> Tensor:
        weights = self.last.self_attn.in_proj_weight.unflatten(0, (3, self.heads, -1))
        offsets = self.last.self_attn.in_proj_bias.unflatten(0, (3, self.heads, -1))
        query = torch.einsum("sw,hkw->shk", states[:, -1], weights[0]) + offsets[0]
        # The key's offset shifts every logit alike, which softmax ignores.
        probe = torch.einsum("shk,hkw->shw", query * query.shape[-1] ** -0.5, weights[1])
        mixed = (probe @ states.mT + bias).softmax(dim=-1) @ states
        return (torch.einsum("shw,hkw->shk", mixed, weights[2]) + offsets[2]).flatten(1)

    def _finish(self, layer: Any, states: Tensor, attended: Tensor) -> Tensor:
        """The rest of a layer after its attention."""
        states = layer.norm1(self.dropout(through(layer.self_attn.out_proj, attended)) + states)
        return layer.norm2(self.dropout(through(layer.linear2, through(layer.linear1, states).relu())) + states)
