"""MAPLE: one network gives many alphas, each a good ranker of the best stocks and unlike the others."""

from torch import Tensor, nn

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.maple.head import build_head
from alphaloom.methods.maple.loss import MapleLoss
from alphaloom.methods.neural.backbones import BACKBONES, encode
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        self.backbone = BACKBONES[settings.backbone](len(FEATURES), settings.width, settings.window, settings.dropout)
        self.outputs = settings.alphas
        self.norm = nn.LayerNorm(settings.width)
        self.head = build_head(settings)
        self.loss = MapleLoss(settings)

    def predict(self, windows: Tensor) -> Tensor:
        return self.head(self.norm(encode(self.backbone, windows)))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return self.loss(predictions, labels)


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker("maple", Network, dataset, params, harness)
