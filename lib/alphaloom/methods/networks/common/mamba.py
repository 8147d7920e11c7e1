"""A two-layer Mamba with mambapy's weights and result, arranged for many short series."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.networks.common.layers import Dropout, linear, through

_STATES = 8


class Mamba(nn.Module):
    """A backbone of two selective state-space layers."""

    def __init__(self, features: int, width: int, length: int, dropout: float) -> None:
        from mambapy import mamba

        super().__init__()
        self.embedding = nn.Linear(features, width)
        self.dropout = Dropout(dropout)
        self.blocks = mamba.Mamba(mamba.MambaConfig(width, n_layers=2, d_state=_STATES))

    def forward(self, windows: Tensor) -> Tensor:
        first, last = self.blocks.layers
        states = self.dropout(self.embedding(windows))
        states = states + _mixed(first.mixer, first.norm(states), days=states.shape[1])
        return states[:, -1] + _mixed(last.mixer, last.norm(states), days=1)[:, 0]


def _mixed(block: Any, states: Tensor, days: int) -> Tensor:
    """The block's output on the last `days`. Channels are the last axis throughout, which vectorises."""
    length = states.shape[1]
    to_values, to_gates = block.in_proj.weight.chunk(2)
    image = functional.pad(linear(states, to_values), (0, 0, block.config.d_conv - 1, 0)).unsqueeze(1)
    smoothed = functional.conv2d(
        image.permute(0, 3, 1, 2), block.conv1d.weight.unsqueeze(2), block.conv1d.bias, groups=len(to_values)
    )
    values = functional.silu(smoothed.permute(0, 2, 3, 1).squeeze(1))
    steps, writes, reads = through(block.x_proj, values).split([block.config.dt_rank, _STATES, _STATES], dim=2)
    steps = functional.softplus(block.dt_proj(steps))
    rates = -block.A_log.T.contiguous().exp()

    memory = values.new_zeros(())
    outputs = []
    by_day = (part.unsqueeze(2).unbind(1) for part in (steps, steps * values, writes, reads))
    for day, (step, value, write, read) in enumerate(zip(*by_day, strict=True)):
        memory = torch.baddbmm((step * rates).exp_() * memory, write.mT, value)
        if day >= length - days:
            outputs.append(read @ memory)
    gates = functional.silu(linear(states[:, -days:], to_gates))
    return through(block.out_proj, (torch.cat(outputs, dim=1) + block.D * values[:, -days:]) * gates)
