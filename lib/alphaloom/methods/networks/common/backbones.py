"""A backbone turns stocks x days x features into stocks x width, each stock on its own."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.mamba import Mamba
from alphaloom.methods.networks.common.transformer import Transformer

LAYERS = 2
_STOCKS_AT_ONCE = 1024


class Recurrent(nn.Module):
    """A two-layer GRU or LSTM, read at its last step."""

    def __init__(self, kind: type[nn.GRU | nn.LSTM], features: int, width: int, length: int, dropout: float) -> None:
        super().__init__()
        self.cells = kind(features, width, LAYERS, batch_first=True, dropout=dropout)

    def forward(self, windows: Tensor) -> Tensor:
        return self.cells(windows)[0][:, -1]


class TemporalConvolution(nn.Module):
    """Residual causal convolutions of two steps, the dilation doubling until they span the window.

    Only every other output of a layer reaches the last step, so each layer halves the sequence.
    """

    def __init__(self, features: int, width: int, length: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Linear(features, width)
        self.dropout = Dropout(dropout)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range((length - 1).bit_length())
        )

    def forward(self, windows: Tensor) -> Tensor:
        states = self.embedding(windows)
        for block in self.blocks:
            pairs = functional.pad(states, (0, 0, states.shape[1] % 2, 0)).unflatten(1, (-1, 2))
            states = pairs[:, :, 1] + self.dropout(block(pairs.flatten(2)))
        return states[:, -1]


# Each is built from the number of features, the width, the window's length and the dropout rate.
BACKBONES: dict[str, Callable[[int, int, int, float], nn.Module]] = {
    "transformer": Transformer,
    "gru": partial(Recurrent, nn.GRU),
    "lstm": partial(Recurrent, nn.LSTM),
    "tcn": TemporalConvolution,
    "mamba": Mamba,
}


def encode(backbone: Callable[[Tensor], Tensor], windows: Tensor) -> Tensor:
    """On a CPU, a large universe goes through in parts, which the backward pass recomputes to bound the memory."""
    if len(windows) <= _STOCKS_AT_ONCE or windows.is_cuda:
        return backbone(windows)
    return torch.cat([checkpoint(backbone, part, use_reentrant=False) for part in windows.split(_STOCKS_AT_ONCE // 2)])
