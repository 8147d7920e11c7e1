"""MAPLE's network, and its method."""

from torch import Tensor, nn

from alphaloom.methods.networks.common.backbones import BACKBONES, encode
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.maple.head import build_head
from alphaloom.methods.networks.maple.loss import MapleLoss
from alphaloom.params import MapleParams


class MapleNetwork(WindowNetwork):
    """A backbone for each stock, under a head that gives many alphas."""

    def __init__(self, settings: MapleParams) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = BACKBONES[settings.backbone](len(FEATURES), settings.width, settings.window, settings.dropout)
        self.outputs = settings.alphas
        self.norm = nn.LayerNorm(settings.width)
        self.head = build_head(settings)
        self.loss = MapleLoss(settings, settings.extreme_tails)

    def predict(self, windows: Tensor) -> Tensor:
        return self.head(self.norm(encode(self.backbone, windows)))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return self.loss(predictions, labels)


class Maple(MapleParams, NetworkMethod):
    """One network gives many alphas, each a good ranker of the best stocks and unlike the others.

    Its settings are those of the section `maple` in `params.yaml`.
    """

    name = "maple"
    objective = "valid_sharpe"

    def unused_settings(self) -> list[str]:
        return [] if self.extreme_weight else ["extreme_tails"]

    def network(self) -> MapleNetwork:
        return MapleNetwork(self)
