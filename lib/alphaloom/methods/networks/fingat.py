"""FinGAT: attention over days and weeks, then within each sector, then between sectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.losses import direction_loss, pairwise_hinge, standardised
from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.model import NetworkModel
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.storage import SavedModel
from alphaloom.params.kinds import Count
from alphaloom.params.methods import Width

_CLOSE = 3  # among the features
_COMPONENTS = 3
_SLOPE = 0.2  # of the leaky ReLU
_NODES_FOR_A_MATRIX = 1024


class AttentiveGru(nn.Module):
    """A GRU whose states are averaged by attention."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, width, batch_first=True)
        self.attention = nn.Linear(width, 1)

    def forward(self, series: Tensor) -> Tensor:
        states = self.gru(series)[0]
        return (self.attention(states).softmax(dim=1) * states).sum(dim=1)


class GraphAttention(nn.Module):
    """One layer of attention among the nodes of a group."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.message = nn.Linear(width, width)
        self.ends = nn.Linear(width, 2)

    def forward(self, nodes: Tensor, groups: Tensor) -> Tensor:
        """Each node attends to those of its own group."""
        messages = self.message(nodes)
        receiver, sender = self.ends(messages).T
        if len(nodes) <= _NODES_FOR_A_MATRIX:
            logits = functional.leaky_relu(receiver[:, None] + sender, _SLOPE)
            return (logits.masked_fill(groups[:, None] != groups, -torch.inf).softmax(dim=1) @ messages).relu()
        received = torch.empty_like(messages)
        for group in groups.unique():
            own = groups == group
            received[own] = _attend_by_sorting(receiver[own], sender[own], messages[own])
        return received.relu()


def _attend_by_sorting(receiver: Tensor, sender: Tensor, messages: Tensor) -> Tensor:
    """The same attention within one group, with no matrix of pairs.

    On each side of the ReLU's kink, a pair's weight is a factor of the receiver times one of the sender. With the
    senders in order, each side is a running sum.
    """
    sender, order = sender.double().sort()
    receiver = receiver.double()
    terms = functional.pad(messages[order].double(), (0, 1), value=1)  # the last column sums the weights
    below = functional.pad(((_SLOPE * sender).exp()[:, None] * terms).cumsum(dim=0), (0, 0, 1, 0))
    above = functional.pad((sender.exp()[:, None] * terms).flip(0).cumsum(dim=0).flip(0), (0, 0, 0, 1))
    kink = torch.searchsorted(sender, -receiver)
    sums = (_SLOPE * receiver).exp()[:, None] * below[kink] + receiver.exp()[:, None] * above[kink]
    return (sums[:, :-1] / sums[:, -1:]).to(messages)


class FinGatNetwork(WindowNetwork):
    """A stock's own state, its state within its sector, and its sector's among the others, joined."""

    def __init__(self, width: int, week: int) -> None:
        super().__init__()
        self.week = week
        self.days = AttentiveGru(len(FEATURES), width)
        self.weeks = AttentiveGru(width, width)
        self.within, self.between = GraphAttention(width), GraphAttention(width)
        self.out = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, 2))

    def forward(self, windows: Tensor) -> Tensor:
        has_sectors = windows.shape[-1] > len(FEATURES) + len(self.extras)
        return self.predict(self.scaled(windows), windows[:, -1, -1] if has_sectors else None)

    def predict(self, windows: Tensor, sectors: Tensor | None = None) -> Tensor:
        names, groups = (comoving(windows) if sectors is None else sectors).unique(return_inverse=True)
        week = min(self.week, windows.shape[1])
        weeks = windows[:, windows.shape[1] % week :].reshape(-1, week, len(FEATURES))
        own = self.weeks(self.days(weeks).unflatten(0, (len(windows), -1)))
        within = self.within(own, groups)
        pooled = own.new_zeros(len(names), own.shape[1]).scatter_reduce(
            0, groups[:, None].expand_as(within), within, "amax"
        )
        predictions = self.out(torch.cat([own, within, self.between(pooled, 0 * names)[groups]], dim=1))
        return predictions if self.training else predictions[:, :1]

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        scores, logits = predictions.T
        labels = standardised(labels)
        terms = {
            "error": functional.l1_loss(scores, labels),
            "order": pairwise_hinge(scores, labels),
            "direction": direction_loss(logits, labels),
        }
        return {"loss": torch.stack(list(terms.values())).sum(), **terms}


def comoving(windows: Tensor) -> Tensor:
    """Eight groups in place of sectors: the signs of each stock's first principal components over the window."""
    closes = windows[..., _CLOSE]
    components = torch.linalg.svd(closes - closes.mean(dim=0), full_matrices=False).U[:, :_COMPONENTS]
    return ((components > 0) * 2 ** torch.arange(components.shape[1], device=windows.device)).sum(dim=1)


class FinGat(NetworkMethod):
    """Attentive GRUs over each `week` of days and over the weeks, then graph attention by sector."""

    name = "fingat"
    reads_sectors = True
    width: Width = 16
    week: Count = 5

    def network(self) -> FinGatNetwork:
        return FinGatNetwork(self.width, self.week)

    def load(self, saved: SavedModel, device: str) -> NetworkModel:
        # The first release recorded maple.width, which this network didn't have.
        method = self.with_settings({"width": 16}) if saved.provenance.release is None else self
        return NetworkMethod.load(method, saved, device)
