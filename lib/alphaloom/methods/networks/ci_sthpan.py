"""CI-STHPAN: a Transformer over patches of each feature apart, and a hypergraph of the stocks that have moved alike.

1. Each feature, or channel, is standardised over its own window and cut into patches.
2. One Transformer reads every channel's patches.
3. In each channel, a stock and its nearest neighbours of the day make an edge, and attention runs through the edges.
4. One linear head reads all the channels.

The encoder is pre-trained on hidden patches. Then the head learns alone, and then the whole network.
"""

import math
from collections.abc import Callable
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.base import Run
from alphaloom.methods.networks.common.backbones import encode
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.losses import error_and_order
from alphaloom.methods.networks.common.neighbours import Neighbours, attention_over, nearest
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.common.pretraining import Encoder, Layers, PretrainedMethod
from alphaloom.params.kinds import Count, NonNegative
from alphaloom.params.methods import LayerParams

_SLOPE = 0.2  # of every leaky ReLU
_HEAD_WIDTH = 8
_LEAST_VARIANCE = 1e-2  # of a scaled feature over its window, so that a flat one isn't blown up


def hyperedges(windows: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Edges x members, and how fully each belongs. Nodes and edges are numbered by stock, and within it by channel."""
    series = windows.permute(2, 0, 1).contiguous()
    stocks, membership = (part.transpose(0, 1) for part in nearest(series, series, size))
    members = stocks * len(series) + torch.arange(len(series), device=series.device)[:, None]
    return members.flatten(0, 1), membership.flatten(0, 1)


class HypergraphAttention(nn.Module):
    """Each edge gathers its members by attention, and hands the result back to them. The heads are averaged."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, heads * width, bias=False)
        self.of_member, self.of_edge = (nn.Parameter(torch.randn(heads, width) / width**0.5) for _ in range(2))
        self.norm = nn.LayerNorm(width)

    def forward(self, nodes: Tensor, members: Tensor, membership: Tensor) -> Tensor:
        # The projection is linear, so it can follow the sums over members, which are then a head wide.
        weights = self.project.weight.unflatten(0, (len(self.of_member), -1))
        gathered = functional.embedding(members, nodes)
        edges = (membership[:, None] @ gathered)[:, 0]
        member_logits = gathered @ torch.einsum("ho,hoi->ih", self.of_member, weights)
        edge_logits = edges @ torch.einsum("ho,hoi->ih", self.of_edge, weights)
        logits = functional.leaky_relu(member_logits + edge_logits[:, None], _SLOPE)
        attention = attention_over(logits, membership[..., None])
        sizes = membership.sum(dim=1).clamp(min=1)[:, None, None]
        messages = torch.einsum("ehi,hoi->eho", attention.mT @ gathered, weights) / (sizes * len(weights))
        received = torch.zeros_like(nodes).index_add(0, members.flatten(), (attention @ messages).flatten(0, 1))
        degrees = nodes.new_zeros(len(nodes)).index_add(0, members.flatten(), membership.flatten())
        return self.norm(nodes + received / degrees.clamp(min=1)[:, None])


class PatchEncoder(Encoder):
    """Steps 1 to 3. Its states are stocks x channels x patches x width."""

    def __init__(self, settings: "CiSthpan") -> None:
        super().__init__()
        self.token_width = settings.patch
        self.width = width = settings.width
        self.patches = math.ceil(settings.window / settings.patch)
        self.neighbours = settings.neighbours
        self.embedding = nn.Linear(settings.patch, width)
        self.positions = nn.Parameter(0.1 * torch.randn(self.patches, width))
        self.dropout = Dropout(settings.dropout)
        self.over_time = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(width, width // _HEAD_WIDTH, 2 * width, 0, batch_first=True)
                for _ in range(settings.layers)
            )
        )
        self.to_node = nn.Sequential(
            nn.Linear(self.patches * width, width), nn.LeakyReLU(_SLOPE), Dropout(settings.dropout), nn.LayerNorm(width)
        )
        self.over_stocks = nn.ModuleList(HypergraphAttention(width, heads) for heads in (4, 1))
        self.from_node = nn.Sequential(nn.Linear(width, self.patches * width), nn.LeakyReLU(_SLOPE))
        self.norm = nn.LayerNorm(width)

    def tokens(self, windows: Tensor) -> Tensor:
        """The newest patch is whole, and the oldest is padded."""
        days = windows.shape[1]
        series = functional.layer_norm(windows.mT, (days,), eps=_LEAST_VARIANCE)
        return functional.pad(series, (self.patches * self.token_width - days, 0)).unflatten(2, (self.patches, -1))

    def forward(self, windows: Tensor, hidden: Tensor | None = None) -> Tensor:
        tokens = self.tokens(windows)
        if hidden is not None:
            tokens = tokens.masked_fill(hidden, 0)
        embedded = self.dropout(self.embedding(tokens) + self.positions)
        states = encode(self._read_channels, embedded)
        nodes = self.to_node(states.flatten(0, 1).flatten(1))
        edges = hyperedges(windows, self.neighbours)
        for layer in self.over_stocks:
            nodes = layer(nodes, *edges)
        return self.norm(states + self.from_node(nodes).view_as(states))

    def _read_channels(self, embedded: Tensor) -> Tensor:
        return self.over_time(embedded.flatten(0, 1)).view_as(embedded)


class CiSthpanNetwork(WindowNetwork):
    """The encoder, and a head that also reads the mean and spread that step 1 took from each channel."""

    def __init__(self, settings: "CiSthpan") -> None:
        super().__init__()
        self.order_weight = settings.order_weight
        self.encoder = PatchEncoder(settings)
        self.head = nn.Linear(len(FEATURES) * self.encoder.patches * settings.width, 1)
        self.levels = nn.Linear(2 * len(FEATURES), 1, bias=False)
        # The hinge keeps scores so small that random starting weights would drown them.
        for weight in (self.head.weight, self.levels.weight):
            nn.init.zeros_(weight)

    def predict(self, windows: Tensor) -> Tensor:
        states = self.encoder(windows).flatten(1)
        variance, mean = torch.var_mean(windows, dim=1, correction=0)
        levels = torch.cat([mean, (variance + _LEAST_VARIANCE).sqrt()], dim=1)
        # Adam moves each of the head's thousands of weights alike, which would swing the score at every step.
        return self.head(states / (len(FEATURES) * self.encoder.patches) ** 0.5) + self.levels(levels)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return error_and_order(predictions[:, 0], labels, self.order_weight)


class CiSthpan(LayerParams, PretrainedMethod):
    """`layers` of Transformer read each feature in patches of `patch` days, and stocks hear their nearest `neighbours`.

    The head learns alone for a third as many steps as pre-training took. Its loss is RankLSTM's.
    """

    name = "ci_sthpan"
    patch: Annotated[Count, Field(le=250)] = 4
    layers: Layers = 3
    neighbours: Neighbours = 10
    order_weight: NonNegative = 4.0

    def encoder(self) -> PatchEncoder:
        return PatchEncoder(self)

    def network(self) -> CiSthpanNetwork:
        return CiSthpanNetwork(self)

    def starting_point(self, train: WindowBatches, run: Run) -> Callable[[], WindowNetwork]:
        weights = self.pretrained(train, run).encoder.state_dict()

        def with_frozen_encoder() -> CiSthpanNetwork:
            network = self.network()
            network.encoder.requires_grad_(False).load_state_dict(weights)
            return network

        steps = math.ceil(self.steps_without_labels / 3)
        probed = self.trained(with_frozen_encoder, train, None, steps, run.part("head")).kept
        return lambda: probed.requires_grad_().train()
