"""What the training loop needs of a network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn

from alphaloom.compute.device import torch_device
from alphaloom.formulas import Formula
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.layers import Scaler
from alphaloom.methods.storage import WEIGHTS, SavedModel
from alphaloom.types import Floats


class Network(nn.Module, ABC):
    """A network that ranks one day's stocks. `forward` gives stocks x alphas, and in training may add columns."""

    averaged_steps = 100  # about how many its running average of weights remembers

    @abstractmethod
    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """The losses on the day's labelled stocks. `loss` is minimised, and the rest are only plotted."""

    def parameter_groups(self) -> list[dict[str, object]]:
        """Its weights for the optimiser, with any decay of theirs."""
        return [{"params": list(self.parameters()), "weight_decay": 0.0}]

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @torch.inference_mode()
    def alphas(self, inputs: Floats) -> Floats:
        """Alphas x stocks, from a network in evaluation mode."""
        return self(torch.from_numpy(inputs).to(next(self.parameters()).device)).T.cpu().numpy()

    def files(self) -> dict[str, bytes]:
        return {WEIGHTS: safetensors.torch.save({name: part.cpu().clone() for name, part in self.state_dict().items()})}

    def restored(self, saved: SavedModel, device: str) -> Self:
        """Itself, with the saved weights and ready to score."""
        self.load_state_dict(safetensors.torch.load(saved.file(WEIGHTS)))
        return self.to(torch_device(device)).eval()


class WindowNetwork(Network):
    """A network that learns from each stock's last days of bars."""

    outputs = 1  # alphas
    reads_dates = False

    def __init__(self) -> None:
        super().__init__()
        self.scaler = Scaler(len(FEATURES))
        self.extras: tuple[Formula, ...] = ()

    def reading(self, extras: Sequence[Formula]) -> Self:
        """Itself, with a layer that mixes these further inputs into the features, so that any backbone can use them."""
        if tuple(extras) != self.extras:  # a later stage of training keeps the layer that it has
            self.extras = tuple(extras)
            self.mixer = nn.Linear(len(extras), len(FEATURES), bias=False)
        return self

    def scaled(self, windows: Tensor) -> Tensor:
        """The scaled features, with any extra inputs mixed in."""
        features = self.scaler(windows[..., : len(FEATURES)])
        if not self.extras:
            return features
        return features + self.mixer(windows[..., len(FEATURES) : len(FEATURES) + len(self.extras)])

    def forward(self, windows: Tensor) -> Tensor:
        """One day's stocks x days x features, to stocks x alphas."""
        return self.predict(self.scaled(windows).contiguous())

    @abstractmethod
    def predict(self, windows: Tensor) -> Tensor:
        """As `forward`, on scaled features with none missing."""
