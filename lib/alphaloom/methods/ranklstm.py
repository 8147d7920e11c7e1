"""RankLSTM: an LSTM for each stock, with a loss on the order of each pair."""

from torch import Tensor, nn

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.backbones import BACKBONES, encode
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.losses import error_and_order
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params

ORDER_WEIGHT = 1.0


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        self.lstm = BACKBONES["lstm"](len(FEATURES), settings.width, settings.window, settings.dropout)
        self.out = nn.Linear(settings.width, 1)

    def predict(self, windows: Tensor) -> Tensor:
        return self.out(encode(self.lstm, windows))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return error_and_order(predictions[:, 0], labels, ORDER_WEIGHT)


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker("ranklstm", Network, dataset, params, harness)
