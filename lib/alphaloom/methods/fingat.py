"""FinGAT: attention over days and weeks, then within each sector, then between sectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.fitting import fit_ranker
from alphaloom.methods.neural.inputs import FEATURES
from alphaloom.methods.neural.losses import direction_loss, pairwise_hinge, standardised
from alphaloom.methods.neural.network import Ranker
from alphaloom.params import MapleParams, Params

WIDTH, WEEK = 16, 5
_CLOSE, _COMPONENTS = 3, 3


class AttentiveGru(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.gru, self.attention = nn.GRU(inputs, WIDTH, batch_first=True), nn.Linear(WIDTH, 1)

    def forward(self, series: Tensor) -> Tensor:
        states = self.gru(series)[0]
        return (self.attention(states).softmax(dim=1) * states).sum(dim=1)


class GraphAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.message, self.ends = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 2)

    def forward(self, nodes: Tensor, groups: Tensor) -> Tensor:
        """Each node attends to those of its own group."""
        messages = self.message(nodes)
        receiver, sender = self.ends(messages).T
        logits = functional.leaky_relu(receiver[:, None] + sender, 0.2).masked_fill(
            groups[:, None] != groups, -torch.inf
        )
        return (logits.softmax(dim=1) @ messages).relu()


class Network(Ranker):
    def __init__(self, settings: MapleParams) -> None:
        super().__init__(settings)
        self.days, self.weeks = AttentiveGru(len(FEATURES)), AttentiveGru(WIDTH)
        self.within, self.between = GraphAttention(), GraphAttention()
        self.out = nn.Sequential(nn.Linear(3 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2))

    def forward(self, windows: Tensor) -> Tensor:
        has_sectors = windows.shape[-1] > len(FEATURES)
        return self.predict(self.scaler(windows[..., : len(FEATURES)]), windows[:, -1, -1] if has_sectors else None)

    def predict(self, windows: Tensor, sectors: Tensor | None = None) -> Tensor:
        names, groups = (comoving(windows) if sectors is None else sectors).unique(return_inverse=True)
        week = min(WEEK, windows.shape[1])
        weeks = windows[:, windows.shape[1] % week :].reshape(-1, week, len(FEATURES))
        own = self.weeks(self.days(weeks).unflatten(0, (len(windows), -1)))
        within = self.within(own, groups)
        pooled = own.new_zeros(len(names), WIDTH).scatter_reduce(0, groups[:, None].expand_as(within), within, "amax")
        predictions = self.out(torch.cat([own, within, self.between(pooled, 0 * names)[groups]], dim=1))
        return predictions if self.training else predictions[:, :1]

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        (scores, logits), labels = predictions.T, standardised(labels)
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


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    return fit_ranker("fingat", Network, dataset, params, harness, sectors=dataset.panel.sectors)
