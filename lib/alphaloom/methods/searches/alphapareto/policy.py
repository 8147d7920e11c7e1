"""The policy's view of a draft and the pool, and a rollout buffer that lets it train on whole episodes."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from alphaloom.methods.searches.alphapareto.environment import PADDING
from alphaloom.types import Floats

TOKEN_WIDTH = 128
FUSION_WIDTH = 256
DROPOUT = 0.1


class DraftAndPool(BaseFeaturesExtractor):
    """Eq. 5: q = FFN_u(FFN_h(LSTM(tokens)) * FFN_e(pool)).

    The pool's vector is the same for a whole rollout, so it is held here and not in each observation.
    """

    pool: Tensor

    def __init__(self, observation_space: spaces.Box, pool_width: int, centred: bool = True) -> None:
        super().__init__(observation_space, features_dim=TOKEN_WIDTH)
        # Centred on 1, a new pool shifts the policy and doesn't scramble it. The paper's product is not.
        self.pool_offset = 1.0 if centred else 0.0
        self.tokens = nn.Embedding(int(observation_space.high.max()) + 1, TOKEN_WIDTH, padding_idx=PADDING)
        self.positions = nn.Parameter(torch.randn(observation_space.shape[0], TOKEN_WIDTH))
        self.lstm = nn.LSTM(TOKEN_WIDTH, TOKEN_WIDTH, num_layers=2, dropout=DROPOUT, batch_first=True)
        self.draft_network = _feed_forward(TOKEN_WIDTH, FUSION_WIDTH)
        self.pool_network = _feed_forward(pool_width, FUSION_WIDTH) if pool_width else None
        self.fusion_network = _feed_forward(FUSION_WIDTH, TOKEN_WIDTH)
        self.register_buffer("pool", torch.zeros(pool_width))
        self._written: Any = (None, None)  # the last drafts, and the LSTM's memory of them

    def forward(self, observations: Tensor) -> Tensor:
        fused = self.draft_network(self._encode_drafts(observations.long()))
        if self.pool_network is not None:
            fused = fused * (self.pool_offset + self.pool_network(self.pool))
        return self.fusion_network(fused)

    def _encode_drafts(self, tokens: Tensor) -> Tensor:
        """The LSTM's state at each draft's last token."""
        if not self.training:
            return self._advance(tokens)
        self._written = (None, None)  # the weights are about to change
        return self._encode_prefixes(tokens)

    def _advance(self, tokens: Tensor) -> Tensor:
        """While formulas are being written, each draft is new or one token longer than at the last call."""
        last = (tokens != PADDING).sum(dim=1) - 1
        rows = torch.arange(len(tokens), device=tokens.device)
        known, memory = self._written
        shorter = tokens.index_put((rows, last), tokens.new_tensor(PADDING))
        if known is None or known.shape != tokens.shape or not ((shorter == known).all(dim=1) | (last == 0)).all():
            embedded = self.tokens(tokens) + self.positions
            _, memory = self.lstm(nn.utils.rnn.pack_padded_sequence(embedded, last.cpu() + 1, True, False))
        else:
            embedded = self.tokens(tokens[rows, last]) + self.positions[last]
            _, memory = self.lstm(embedded[:, None], tuple(part * (last > 0)[:, None] for part in memory))
        self._written = (tokens, memory)
        return memory[0][-1]

    def _encode_prefixes(self, tokens: Tensor) -> Tensor:
        """A row that the next row extends shares its pass."""
        present = tokens != PADDING
        extended = ((tokens[:-1] == tokens[1:]) | ~present[:-1]).all(dim=1)
        longest = torch.cat([~extended, extended.new_ones(1)])
        lengths = present.sum(dim=1)
        width = int(lengths.max())
        states, _ = self.lstm(self.tokens(tokens[longest, :width]) + self.positions[:width])
        return states[longest.cumsum(0) - longest.long(), lengths - 1]


def _feed_forward(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, FUSION_WIDTH), nn.ReLU(), nn.Linear(FUSION_WIDTH, outputs))


class EpisodeBuffer(MaskableRolloutBuffer):
    """Shuffles episodes, not steps, so that one LSTM pass serves all of an episode's prefixes."""

    def __init__(self, *args: Any, settle: Callable[[Floats], None], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.settle = settle

    def compute_returns_and_advantage(self, last_values: Tensor, dones: np.ndarray) -> None:
        self.settle(self.rewards)
        super().compute_returns_and_advantage(last_values, dones)

    def get(self, batch_size: int | None = None) -> Generator[MaskableRolloutBufferSamples, None, None]:  # type: ignore[override]
        if not self.generator_ready:
            next(super().get(1))  # lays each environment's steps end to end
        starts = self.episode_starts.T.astype(bool)
        starts[:, 0] = True
        episode = np.cumsum(starts) - 1
        steps = np.argsort(np.random.permutation(episode[-1] + 1)[episode], kind="stable")
        for batch in np.array_split(steps, max(1, len(steps) // (batch_size or len(steps)))):
            yield self._get_samples(batch)
