"""What the training loop needs of a network."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn

from alphaloom.methods.folder import WEIGHTS
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.layers import Scaler
from alphaloom.params import MapleParams
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.device import torch_device


class Learner(nn.Module, ABC):
    """`forward` takes one day's stocks to stocks x alphas. While training, it may add columns for `losses`."""

    @abstractmethod
    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """For the day's labelled stocks. `loss` is minimised, and the rest are only plotted."""

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @torch.inference_mode()
    def alphas(self, inputs: Floats) -> Floats:
        """Alphas x stocks, from a network in evaluation mode."""
        return self(torch.from_numpy(inputs).to(next(self.parameters()).device)).T.cpu().numpy()

    def files(self) -> dict[str, bytes]:
        return {WEIGHTS: safetensors.torch.save({name: part.cpu().clone() for name, part in self.state_dict().items()})}

    def restored(self, folder: Path, device: str) -> Self:
        self.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
        return self.to(torch_device(device)).eval()


class Ranker(Learner):
    """Learns from windows of bars. A method's module names its subclass `Network`, to rebuild a saved one."""

    outputs = 1  # alphas

    def __init__(self, settings: MapleParams) -> None:
        super().__init__()
        self.settings, self.scaler = settings, Scaler(len(FEATURES))

    def forward(self, windows: Tensor) -> Tensor:
        """One day's stocks x days x features, to stocks x alphas."""
        return self.predict(self.scaler(windows).contiguous())

    @abstractmethod
    def predict(self, windows: Tensor) -> Tensor:
        """As `forward`, on scaled features with none missing."""
