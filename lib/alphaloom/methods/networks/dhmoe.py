"""Our reading of DHMoE, from its abstract: a diffusion model writes the weights of a tree of experts.

Its code and full text were not available, and it has no news here, so it is no test of that paper.

1. The root reads the market's mean window, a token for each feature, and denoises one code for each modality.
2. A code changes the weights of its modality's three leaves, which read a quarter, half and all of the window.
3. The codes also weigh the leaves within a modality, and the modalities against each other.
"""

import logging
import math
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.losses import error_and_order, standardised
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.params.kinds import Whole
from alphaloom.params.methods import LayerParams

logger = logging.getLogger(__name__)

MODALITIES = (4, 1, 3)  # how many of the features are prices, volume and moving averages
_SHARES_OF_THE_WINDOW = (0.25, 0.5, 1.0)
_LEAF_WIDTH = 32
_RANK = 4
_SIDE_WEIGHT = 0.1  # of the leaves' own errors, and of the denoising error


class Root(nn.Module):
    """A Transformer that predicts the clean codes from noisy ones, and samples them by deterministic (DDIM) steps."""

    def __init__(self, settings: "Dhmoe") -> None:
        super().__init__()
        width = settings.width
        self.steps = settings.diffusion_steps
        self.embedding = nn.Linear(settings.window, width)
        self.roles = nn.Parameter(0.1 * torch.randn(len(FEATURES) + len(MODALITIES), width))
        self.step_tokens = nn.Parameter(0.1 * torch.randn(self.steps, 1, width))
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(width, 4, 2 * width, 0, batch_first=True) for _ in range(2))
        )

    def forward(self, market: Tensor, noise: Tensor) -> Tensor:
        codes = noise
        for step in range(self.steps):
            clean = self._denoised(market, codes, step)
            signal_share, noise_share = self._shares(step)
            codes = self._noised(clean, (codes - signal_share * clean) / noise_share, step + 1)
        return codes

    def denoising_error(self, market: Tensor, codes: Tensor) -> Tensor:
        """How well it finds these codes again, under the noise of a random step."""
        step = int(torch.randint(self.steps, ()))
        noisy = self._noised(codes, torch.randn_like(codes), step)
        return functional.mse_loss(self._denoised(market, noisy, step), codes)

    def _denoised(self, market: Tensor, codes: Tensor, step: int) -> Tensor:
        tokens = torch.cat([self.embedding(market.T), codes]) + self.roles
        return self.layers(torch.cat([self.step_tokens[step], tokens])[None])[0, -len(codes) :]

    def _noised(self, clean: Tensor, noise: Tensor, step: int) -> Tensor:
        signal_share, noise_share = self._shares(step)
        return signal_share * clean + noise_share * noise

    def _shares(self, step: int) -> tuple[float, float]:
        """A cosine schedule, from pure noise at step 0 to none after the last."""
        angle = math.pi / 2 * step / self.steps
        return math.sin(angle), math.cos(angle)


class Leaf(nn.Module):
    """A small MLP on the last `days` of one modality. A code makes a change of low rank to its first layer."""

    def __init__(self, days: int, features: int, settings: "Dhmoe") -> None:
        super().__init__()
        self.days = days
        self.first = nn.Linear(days * features, _LEAF_WIDTH)
        self.down = nn.Parameter(torch.randn(_RANK, days * features) / (days * features) ** 0.5)
        self.up = nn.Linear(settings.width, _LEAF_WIDTH * _RANK)
        self.rest = nn.Sequential(nn.ReLU(), Dropout(settings.dropout), nn.Linear(_LEAF_WIDTH, 1))

    def forward(self, windows: Tensor, code: Tensor) -> Tensor:
        weight = self.first.weight + self.up(code).view(_LEAF_WIDTH, _RANK) @ self.down / _RANK
        return self.rest(functional.linear(windows[:, -self.days :].flatten(1), weight, self.first.bias))


class Branch(nn.Module):
    """One modality's leaves."""

    def __init__(self, features: int, settings: "Dhmoe") -> None:
        super().__init__()
        spans = [math.ceil(share * settings.window) for share in _SHARES_OF_THE_WINDOW]
        self.leaves = nn.ModuleList(Leaf(days, features, settings) for days in spans)
        self.logits = nn.Linear(settings.width, len(spans))

    def forward(self, windows: Tensor, code: Tensor) -> tuple[Tensor, Tensor]:
        """Each leaf's scores, and their mix."""
        scores = torch.cat([leaf(windows, code) for leaf in self.leaves], dim=1)
        return scores, scores @ self.logits(code).softmax(dim=0)


class DhmoeNetwork(WindowNetwork):
    """The tree. In training, each stock's score is followed by the day's denoising error, and the leaves' scores.

    `noise` is the one draw that all scoring starts from, so that scores repeat. With no root, it is the codes.
    """

    noise: Tensor

    def __init__(self, settings: "Dhmoe") -> None:
        super().__init__()
        self.register_buffer("noise", torch.randn(len(MODALITIES), settings.width))
        self.root = Root(settings) if settings.diffusion_steps else None
        self.branches = nn.ModuleList(Branch(features, settings) for features in MODALITIES)
        self.logit = nn.Linear(settings.width, 1, bias=False)

    def predict(self, windows: Tensor) -> Tensor:
        market = windows.mean(dim=0)
        codes = self.noise
        if self.root:
            codes = self.root(market, torch.randn_like(codes) if self.training else codes)
        parts = zip(self.branches, windows.split(MODALITIES, dim=2), codes, strict=True)
        leaves, mixes = zip(*(branch(part, code) for branch, part, code in parts), strict=True)
        scores = torch.stack(mixes, dim=1) @ self.logit(codes).softmax(dim=0)
        if not self.training:
            return scores
        denoising = self.root.denoising_error(market, codes.detach()) if self.root else scores.new_zeros(())
        return torch.cat([scores, denoising.expand_as(scores), *leaves], dim=1)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        terms = error_and_order(predictions[:, 0], labels, order_weight=1.0)
        denoising = predictions[0, 1]
        leaves = (predictions[:, 2:] - standardised(labels)[:, None]).square().mean()
        loss = terms["loss"] + _SIDE_WEIGHT * (leaves + denoising)
        return terms | {"loss": loss, "leaves": leaves, "denoising": denoising}


class Dhmoe(LayerParams, NetworkMethod):
    """Our reading of DHMoE: nine small experts, whose weights a diffusion model writes from the market's state.

    With `diffusion_steps: 0` it is the same tree with no root, which shows what the diffusion adds.
    """

    name = "dhmoe"
    diffusion_steps: Annotated[Whole, Field(ge=0, le=50)] = 5

    def network(self) -> DhmoeNetwork:
        return DhmoeNetwork(self)

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        logger.warning("dhmoe is our reading of DHMoE's abstract, with no news: its results are not that paper's")
        return super().fit(dataset, run)
