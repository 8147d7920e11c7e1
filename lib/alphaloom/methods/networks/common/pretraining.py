"""Pre-training: an encoder learns to rebuild the hidden parts of its inputs, before it sees any label."""

from abc import abstractmethod
from typing import Annotated, cast

import torch
from pydantic import Field
from torch import Tensor, nn

from alphaloom.methods.base import Run
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.params.kinds import Count

Layers = Annotated[Count, Field(le=12)]

_HIDDEN_SHARE = 0.4


class Encoder(nn.Module):
    """Cuts windows into tokens, stocks x ... x `token_width`, and gives each a state of `width`."""

    token_width: int
    width: int

    @abstractmethod
    def tokens(self, windows: Tensor) -> Tensor:
        """The parts that pre-training may hide."""

    @abstractmethod
    def forward(self, windows: Tensor, hidden: Tensor | None = None) -> Tensor:
        """The tokens' states. Those that `hidden` marks are read as 0."""


class MaskedAutoencoder(WindowNetwork):
    """An encoder under a linear decoder. It predicts each stock's squared error on its hidden tokens."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder = nn.Linear(encoder.width, encoder.token_width)

    def scaled(self, windows: Tensor) -> Tensor:
        """The bars' features alone, since a learnt mix of the extra inputs could make its own target easy."""
        return self.scaler(windows[..., : len(FEATURES)])

    def predict(self, windows: Tensor) -> Tensor:
        tokens = self.encoder.tokens(windows)
        hidden = torch.rand_like(tokens[..., :1]) < _HIDDEN_SHARE
        errors = (self.decoder(self.encoder(windows, hidden)) - tokens).square().mean(dim=-1, keepdim=True)
        return ((errors * hidden).flatten(1).sum(dim=1) / hidden.flatten(1).sum(dim=1).clamp(min=1))[:, None]

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": predictions.mean()}


class PretrainedMethod(NetworkMethod):
    """A method whose encoder first has `pretraining_steps` without labels. By default they are half of `steps`."""

    pretraining_steps: Count | None = None

    @abstractmethod
    def encoder(self) -> Encoder:
        """An untrained encoder."""

    @property
    def steps_without_labels(self) -> int:
        return self.pretraining_steps or (self.steps + 1) // 2

    def pretrained(self, train: WindowBatches, run: Run) -> MaskedAutoencoder:
        """An autoencoder that has learnt from the training days."""
        trainer = self.trained(
            lambda: MaskedAutoencoder(self.encoder()), train, None, self.steps_without_labels, run.part("pretraining")
        )
        return cast(MaskedAutoencoder, trainer.kept)
