"""A two-layer causal Transformer that computes only what its last time step needs.

The weights are those of two `nn.TransformerEncoderLayer`s, and so is the result. Two reorderings save
most of the work. The first layer's projections act on the few raw features, not on their embedding.
The last layer has one query, so its key and value projections move outside the sum over time.
"""

from typing import Any

import torch
from torch import Tensor, nn

from alphaloom.methods.neural.layers import Dropout

HEADS = 8


class CausalTransformer(nn.Module):
    def __init__(self, features: int, width: int, length: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Linear(features, width, bias=False)
        self.positions = nn.Parameter(0.1 * torch.randn(length, width))
        self.first, self.last = (
            nn.TransformerEncoderLayer(width, HEADS, 4 * width, 0, batch_first=True) for _ in range(2)
        )
        self.dropout = Dropout(dropout)

    def forward(self, windows: Tensor) -> Tensor:
        states = self._finish(self.first, self.embedding(windows).add_(self.positions), self._attend_all(windows))
        return self._finish(self.last, states[:, -1], self._attend_last(states))

    def _attend_all(self, windows: Tensor) -> Tensor:
        """Time is the last axis here, which vectorises; torch's fused kernel is slow on so many tiny heads."""
        weight, bias = self.first.self_attn.in_proj_weight, self.first.self_attn.in_proj_bias
        stocks, length, _ = windows.shape
        columns, head_width = windows.mT.contiguous(), weight.shape[1] // HEADS
        projections = (weight @ self.embedding.weight).chunk(3)
        offsets = torch.addmm(bias[:, None], weight, self.positions.T).chunk(3)
        query, key, value = (
            torch.baddbmm(offset, projection.expand(stocks, -1, -1), columns).view(-1, head_width, length)
            for projection, offset in zip(projections, offsets, strict=True)
        )
        future = windows.new_full((length, length), -torch.inf).tril(-1)
        attention = torch.baddbmm(future, key.mT, query, alpha=head_width**-0.5).softmax(dim=1)
        return (value @ attention).view(stocks, -1, length).mT

    def _attend_last(self, states: Tensor) -> Tensor:
        weights = self.last.self_attn.in_proj_weight.unflatten(0, (3, HEADS, -1))
        biases = self.last.self_attn.in_proj_bias.unflatten(0, (3, HEADS, -1))
        query = torch.einsum("sw,hkw->shk", states[:, -1], weights[0]) + biases[0]
        # The key's bias shifts every logit alike, which softmax ignores.
        probe = torch.einsum("shk,hkw->shw", query * query.shape[-1] ** -0.5, weights[1])
        mixed = (probe @ states.mT).softmax(dim=-1) @ states
        return (torch.einsum("shw,hkw->shk", mixed, weights[2]) + biases[2]).flatten(1)

    def _finish(self, layer: Any, states: Tensor, attended: Tensor) -> Tensor:
        """The rest of a layer after its attention."""
        shape, states, attended = states.shape, states.flatten(0, -2), attended.flatten(0, -2)
        states = layer.norm1(self.dropout(layer.self_attn.out_proj(attended)).add_(states))
        return layer.norm2(self.dropout(layer.linear2(layer.linear1(states).relu_())).add_(states)).view(shape)
