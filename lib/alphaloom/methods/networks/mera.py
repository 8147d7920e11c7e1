"""MERA: what became of similar windows in the past chooses which expert reads a stock's own.

1. A Transformer is pre-trained on hidden days. A frozen copy gives each window a key.
2. A bank holds the keys of sampled training windows, each with its label's decile and the day that the label resolved.
3. A stock attends to its nearest keys among those resolved by its own day, in training too.
4. Their deciles route it to one of several GRUs, which reads its states plus the neighbours' pooled key.
"""

import math
from collections.abc import Callable
from typing import Annotated, Self

import numpy as np
import safetensors.torch
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market.cross_section import rank
from alphaloom.methods.base import Run
from alphaloom.methods.networks.common.backbones import encode
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import FEATURES, day_number
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.losses import standardised
from alphaloom.methods.networks.common.neighbours import Neighbours, attention_over, nearest
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.common.pretraining import Encoder, Layers, MaskedAutoencoder, PretrainedMethod
from alphaloom.methods.networks.common.training import spread_days
from alphaloom.methods.storage import WEIGHTS, SavedModel
from alphaloom.params.kinds import Whole
from alphaloom.params.methods import LayerParams

_CLASSES = 10
_CLASS_WIDTH = 16
_BALANCE_WEIGHT = 0.01
_LEAST_NOISE = 0.01
_BANK_DAYS = 500
_STOCKS_A_DAY = 50  # at least, so that a small bank is made of few days


class DayEncoder(Encoder):
    """A Transformer whose tokens are the window's days."""

    def __init__(self, settings: "Mera", dropout: float) -> None:
        super().__init__()
        self.token_width = len(FEATURES)
        self.width = width = settings.width
        self.embedding = nn.Linear(len(FEATURES), width)
        self.positions = nn.Parameter(0.1 * torch.randn(settings.window, width))
        self.dropout = Dropout(dropout)
        layers = (
            nn.TransformerEncoderLayer(width, 4, 4 * width, 0, batch_first=True, norm_first=True)
            for _ in range(settings.layers)
        )
        self.layers = nn.Sequential(*layers, nn.LayerNorm(width))

    def tokens(self, windows: Tensor) -> Tensor:
        return windows

    def forward(self, windows: Tensor, hidden: Tensor | None = None) -> Tensor:
        shown = windows if hidden is None else windows.masked_fill(hidden, 0)
        return encode(self.layers, self.dropout(self.embedding(shown) + self.positions))


class Bank(nn.Module):
    """Past windows' keys and their labels' deciles, in order of the `day_number` on which each label `resolved`."""

    keys: Tensor
    deciles: Tensor
    resolved: Tensor

    def __init__(self, keys: Tensor, deciles: Tensor, resolved: Tensor) -> None:
        super().__init__()
        self.register_buffer("keys", keys)
        self.register_buffer("deciles", deciles)
        self.register_buffer("resolved", resolved)

    @classmethod
    def empty(cls, rows: int, width: int) -> Self:
        return cls(torch.zeros(rows, width), torch.zeros(rows, dtype=torch.int64), torch.zeros(rows))

    @classmethod
    @torch.no_grad()
    def sampled(cls, train: WindowBatches, pretrained: MaskedAutoencoder, settings: "Mera", seed: int) -> Self:
        """At most `settings.bank` labelled windows, from evenly spaced training days."""
        rng = np.random.default_rng(seed)
        days = spread_days(train, min(_BANK_DAYS, math.ceil(settings.bank / _STOCKS_A_DAY)))
        keys, deciles, resolved = [], [], []
        for day in days:
            labels = train.labels(day)[None]
            known = ~np.isnan(labels)
            rows = rng.permutation(np.flatnonzero(known))[: settings.bank // len(days)]
            windows = torch.from_numpy(train.inputs(day)[rows]).to(pretrained.decoder.weight.device)
            keys.append(pretrained.encoder(pretrained.scaled(windows))[:, -1].cpu().clone())
            deciles.append(np.ceil(_CLASSES * rank(labels, known)[0, rows]).astype(np.int64) - 1)
            resolved.append(np.full(len(rows), day + train.label_days))
        dates = day_number(train.windows.panel.dates[np.concatenate(resolved)])
        return cls(torch.cat(keys), torch.from_numpy(np.concatenate(deciles)), torch.from_numpy(dates))

    def similar(self, keys: Tensor, today: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The `nearest` rows among those whose labels were known by today's close."""
        return nearest(keys, self.keys[: int((self.resolved <= today).sum())], count)


class MeraNetwork(WindowNetwork):
    """In training, each stock's score is followed by its weight on each expert, and then each one's chance."""

    reads_dates = True

    def __init__(self, settings: "Mera") -> None:
        super().__init__()
        width = settings.width
        self.neighbours = settings.neighbours
        self.encoder = DayEncoder(settings, settings.dropout)
        self.key_encoder = DayEncoder(settings, dropout=0).requires_grad_(False)
        self.bank = Bank.empty(0, width)
        self.query = nn.Linear(width, width, bias=False)
        self.classes = nn.Embedding(_CLASSES, _CLASS_WIDTH)
        self.gate, self.gate_noise = (nn.Linear(_CLASS_WIDTH, settings.experts) for _ in range(2))
        self.experts = nn.ModuleList(nn.GRU(width, width, batch_first=True) for _ in range(settings.experts))
        self.out = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))

    def restored(self, saved: SavedModel, device: str) -> Self:
        self.bank = Bank.empty(*safetensors.torch.load(saved.file(WEIGHTS))["bank.keys"].shape)
        return super().restored(saved, device)

    def forward(self, windows: Tensor) -> Tensor:
        keys = self.key_encoder(self.scaler(windows[..., : len(FEATURES)]))[:, -1]
        similar = self.bank.similar(keys, windows[0, -1, -1], self.neighbours)
        return self.predict(self.scaled(windows), similar)

    def predict(self, windows: Tensor, similar: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """`similar` is what the bank found. Without it, a stock has no neighbours."""
        states = self.encoder(windows)
        latest = states[:, -1]
        rows, membership = similar or nearest(latest, self.bank.keys[:0], self.neighbours)
        keys = self.bank.keys[rows]
        logits = (keys @ self.query(latest)[..., None])[..., 0] / latest.shape[1] ** 0.5
        attention = attention_over(logits, membership)[:, None]
        weights, chances = self._route((attention @ self.classes(self.bank.deciles[rows]))[:, 0])
        scores = self.out(latest + self._mixture(states + attention @ keys, weights))
        return torch.cat([scores, weights, chances], dim=1) if self.training else scores

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        error = functional.mse_loss(predictions[:, 0], standardised(labels))
        loads = predictions[:, 1:].sum(dim=0).view(2, -1)
        balance = (loads.var(dim=1) / loads.mean(dim=1).square()).sum()
        return {"loss": error + _BALANCE_WEIGHT * balance, "error": error, "balance": balance}

    def _route(self, outcomes: Tensor) -> tuple[Tensor, Tensor]:
        """The softmax comes before the choice. After it the weight would always be 1, and the gate couldn't learn."""
        logits = self.gate(outcomes)
        if self.training:
            logits = logits + torch.randn_like(logits) * (functional.softplus(self.gate_noise(outcomes)) + _LEAST_NOISE)
        chances = logits.softmax(dim=1)
        return chances * functional.one_hot(chances.argmax(dim=1), len(self.experts)), chances

    def _mixture(self, states: Tensor, weights: Tensor) -> Tensor:
        mixture = torch.zeros_like(states[:, -1])
        for expert, own in zip(self.experts, weights.T, strict=True):
            stocks = own.nonzero()[:, 0]
            if len(stocks):
                mixture = mixture.index_add(0, stocks, own[stocks, None] * expert(states[stocks])[0][:, -1])
        return mixture


class Mera(LayerParams, PretrainedMethod):
    """A stock's nearest `neighbours`, in a `bank` of that many past windows, route it to one of the `experts`.

    The bank is saved with the model, and scoring doesn't extend it.
    """

    name = "mera"
    reads_dates = True
    experts: Annotated[Whole, Field(ge=2, le=64)] = 4
    layers: Layers = 2
    neighbours: Neighbours = 10
    bank: Annotated[Whole, Field(ge=100, le=1_000_000)] = 50_000

    def encoder(self) -> DayEncoder:
        return DayEncoder(self, self.dropout)

    def network(self) -> MeraNetwork:
        return MeraNetwork(self)

    def starting_point(self, train: WindowBatches, run: Run) -> Callable[[], WindowNetwork]:
        pretrained = self.pretrained(train, run)

        def with_bank() -> MeraNetwork:
            network = self.network()
            for encoder in (network.encoder, network.key_encoder):
                encoder.load_state_dict(pretrained.encoder.state_dict())
            network.bank = Bank.sampled(train, pretrained, self, run.seed)
            return network

        return with_bank
