"""Small layers that the networks share."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.types import Floats

_FURTHEST = 5.0


def linear(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As a convolution, stocks x days x width goes to oneDNN, which on AMD's CPUs is twice as fast as torch's MKL."""
    if states.dim() != 3 or not states.is_cpu:
        return functional.linear(states, weight, bias)
    image = states.contiguous().unsqueeze(1).permute(0, 3, 1, 2)
    return functional.conv2d(image, weight[:, :, None, None], bias).permute(0, 2, 3, 1).squeeze(1)


def through(layer: nn.Linear, states: Tensor) -> Tensor:
    """A linear layer's output, by way of `linear`."""
    return linear(states, layer.weight, layer.bias)


class Scaler(nn.Module):
    """Standardises each feature as on the training days. A missing value becomes the mean."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def fit(self, rows: Floats) -> None:
        known = np.ma.masked_invalid(rows.astype(np.float64))
        self.mean.copy_(torch.from_numpy(known.mean(axis=0).filled(0)))
        self.spread.copy_(torch.from_numpy(known.std(axis=0).filled(1).clip(1e-6)))

    def forward(self, values: Tensor) -> Tensor:
        return ((values - self.mean) / self.spread).nan_to_num_(0.0).clamp_(-_FURTHEST, _FURTHEST)


class Dropout(nn.Module):
    """Spends one random byte on each value, where torch's own spends eight. The rate is rounded to 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(256 * rate)

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return values
        words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        draws = words.view(torch.uint8)[: values.numel()].view(values.shape).to(values.dtype)
        return values * draws.sub_(self.dropped - 1).clamp_(0, 1).mul_(256 / (256 - self.dropped))
