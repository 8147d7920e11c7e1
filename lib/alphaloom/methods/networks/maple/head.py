"""From stocks x width to stocks x alphas: MAPLE's head, and the simpler ones of its ablation."""

from functools import partial

import torch
from torch import Tensor, nn

from alphaloom.methods.networks.common.sampling import is_large
from alphaloom.methods.networks.common.summaries import summarise, summarising
from alphaloom.methods.networks.maple.attention import attend, attend_to_summaries
from alphaloom.params.methods import HeadParams, MaxStocks

_BASE_ALPHAS = 8  # capacity grows in proportion to alphas / 8


class StockAttention(nn.Module):
    """One attention head across the day's stocks for each alpha, whose value is a single number.

    On a day with more than `max_stocks`, each stock attends to the summaries of them all.
    """

    def __init__(self, width: int, alphas: int, key_width: int, max_stocks: MaxStocks) -> None:
        super().__init__()
        self.max_stocks = max_stocks
        self.query, self.key = (nn.Linear(width, alphas * key_width) for _ in range(2))
        self.value = nn.Linear(width, alphas)

    def forward(self, states: Tensor) -> Tensor:
        if is_large(len(states), self.max_stocks):
            return self._by_summaries(states)
        values = self.value(states).T
        return attend(self._by_head(self.query(states)), self._by_head(self.key(states)), values).T

    def _by_summaries(self, states: Tensor) -> Tensor:
        summaries, log_counts = summarise(states)
        key = self._by_head(self.key(summaries))
        query = torch.addmm(self.query.bias[:, None], self.query.weight, states.T).unflatten(0, (len(key), -1))
        return attend_to_summaries(query, key, self.value(summaries).T, log_counts).T

    def _by_head(self, projections: Tensor) -> Tensor:
        return projections.unflatten(1, (self.value.out_features, -1)).transpose(0, 1)


class SummedPaths(nn.Module):
    """The two paths meet as predictions, not as hidden states, which keeps the alphas apart."""

    def __init__(self, intra: nn.Module, inter: nn.Module) -> None:
        super().__init__()
        self.intra, self.inter = intra, inter

    def forward(self, states: Tensor) -> Tensor:
        return self.intra(states) + self.inter(states)


def build_head(settings: HeadParams) -> nn.Module:
    """The head that `settings.head` names."""
    width = settings.width
    alphas = settings.alphas
    hidden = width * alphas // _BASE_ALPHAS if settings.capacity_scaling else width
    key_width = 2 * width // _BASE_ALPHAS if settings.capacity_scaling else max(1, width // alphas)
    if settings.head == "linear":
        return nn.Linear(width, alphas)
    if settings.head == "block":
        block = summarising(nn.TransformerEncoderLayer(width, 8, 4 * width, dropout=0), settings.max_stocks)
        return nn.Sequential(block, nn.Linear(width, alphas))
    attention = partial(StockAttention, width, alphas, key_width, settings.max_stocks)
    if settings.head == "attention":
        return attention()
    mlp = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, alphas))
    return mlp if settings.head == "mlp" else SummedPaths(mlp, attention())
