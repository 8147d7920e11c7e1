"""From stocks x width to stocks x alphas: MAPLE's head, and the simpler ones of its ablation."""

from torch import Tensor, nn

from alphaloom.methods.networks.maple.attention import attend
from alphaloom.params.methods import HeadParams

_BASE_ALPHAS = 8  # capacity grows in proportion to alphas / 8


class StockAttention(nn.Module):
    """One attention head across the day's stocks for each alpha, whose value is a single number."""

    def __init__(self, width: int, alphas: int, key_width: int) -> None:
        super().__init__()
        self.query, self.key = (nn.Linear(width, alphas * key_width) for _ in range(2))
        self.value = nn.Linear(width, alphas)

    def forward(self, states: Tensor) -> Tensor:
        values = self.value(states).T
        query, key = (layer(states).unflatten(1, (len(values), -1)).transpose(0, 1) for layer in (self.query, self.key))
        return attend(query, key, values).T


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
        return nn.Sequential(nn.TransformerEncoderLayer(width, 8, 4 * width, dropout=0), nn.Linear(width, alphas))
    if settings.head == "attention":
        return StockAttention(width, alphas, key_width)
    mlp = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, alphas))
    return mlp if settings.head == "mlp" else SummedPaths(mlp, StockAttention(width, alphas, key_width))
