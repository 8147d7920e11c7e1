"""RankLSTM: an LSTM for each stock, with a loss on the order of each pair."""

from torch import Tensor, nn

from alphaloom.methods.networks.common.backbones import BACKBONES, encode
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.losses import error_and_order
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.params.kinds import NonNegative
from alphaloom.params.methods import LayerParams


class RankLstmNetwork(WindowNetwork):
    """An LSTM and one output."""

    def __init__(self, settings: "RankLstm") -> None:
        super().__init__()
        self.order_weight = settings.order_weight
        self.lstm = BACKBONES["lstm"](len(FEATURES), settings.width, settings.window, settings.dropout)
        self.out = nn.Linear(settings.width, 1)

    def predict(self, windows: Tensor) -> Tensor:
        return self.out(encode(self.lstm, windows))

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return error_and_order(predictions[:, 0], labels, self.order_weight)


class RankLstm(LayerParams, NetworkMethod):
    """An LSTM for each stock. Its loss is squared error plus `order_weight` times a hinge on misordered pairs."""

    name = "ranklstm"
    order_weight: NonNegative = 1.0

    def network(self) -> RankLstmNetwork:
        return RankLstmNetwork(self)
