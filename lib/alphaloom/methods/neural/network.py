"""What the training loop needs of a network."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.layers import Scaler
from alphaloom.params import MapleParams


class Ranker(nn.Module, ABC):
    """A method's module names its subclass `Network`, and that is how a saved one is rebuilt."""

    def __init__(self, settings: MapleParams) -> None:
        super().__init__()
        self.settings, self.scaler = settings, Scaler(len(FEATURES))

    def forward(self, windows: Tensor) -> Tensor:
        """One day's stocks x days x features, to stocks x alphas."""
        return self.predict(self.scaler(windows).contiguous())

    @abstractmethod
    def predict(self, windows: Tensor) -> Tensor:
        """As `forward`, on scaled features with none missing."""

    @abstractmethod
    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """For the day's labelled stocks. `loss` is minimised, and the rest are only plotted."""
