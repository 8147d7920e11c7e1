"""AlphaForge's predictor of a formula's score, and the generator that is trained to please it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.formulas.grammar import Episodes, Grammar

NOISE_WIDTH = 100
_BATCH = 64
_ALLOWED_LIKENESS = 0.4
_LIKENESS_PENALTY = 10


class Predictor(nn.Module):
    """Guesses a formula's score from its tokens."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__()
        self.latent = nn.Sequential(
            *(nn.Conv1d(grammar.stop + 1, 96, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2)),
            *(nn.Conv1d(96, 128, 3, padding=1), nn.ReLU(), nn.Flatten()),
            *(nn.Linear(128 * (grammar.max_tokens // 2), 256), nn.Dropout(0.2), nn.ReLU()),
        )
        self.out = nn.Linear(256, 1)

    def forward(self, one_hot: Tensor) -> tuple[Tensor, Tensor]:
        """From formulas x tokens x actions, to their scores and hidden states."""
        latent = self.latent(one_hot.mT)
        return self.out(latent)[:, 0], latent

    def learn(self, actions: Tensor, scores: Tensor, steps: int) -> None:
        """The best score counts as 100."""
        optimizer = torch.optim.Adam(self.parameters(), fused=True)
        targets = 100 * scores / scores.max().clamp(min=1e-9)
        for picks in torch.randint(len(actions), (steps, _BATCH)):
            optimizer.zero_grad()
            one_hot = functional.one_hot(actions[picks], self.latent[0].in_channels).float()  # type: ignore[arg-type]
            functional.mse_loss(self(one_hot)[0], targets[picks]).backward()
            optimizer.step()
        self.eval().requires_grad_(False)


class Generator(nn.Module):
    """Turns noise into formulas."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__()
        self.grammar = grammar
        self.layers = nn.Sequential(
            *(nn.Linear(NOISE_WIDTH, 128 * grammar.max_tokens), nn.Unflatten(1, (128, -1)), nn.ReLU()),
            *(nn.Conv1d(128, 64, 5, padding=2), nn.BatchNorm1d(64), nn.ReLU()),
            nn.Conv1d(64, grammar.stop + 1, 5, padding=2),
        )

    def draw(self, count: int) -> tuple[Episodes, Tensor]:
        """Formulas sampled from left to right within the grammar, and one-hot tokens that carry a gradient."""
        logits = self.layers(torch.randn(count, NOISE_WIDTH, device=next(self.parameters()).device)).mT
        noisy = logits - torch.empty_like(logits).exponential_().log()  # Gumbel's noise
        wishes = noisy.detach().cpu().numpy()
        episodes = self.grammar.write(
            count, lambda written, masks: np.where(masks, wishes[:, written.shape[1]], -np.inf).argmax(axis=1)
        )
        soft = noisy.masked_fill(~torch.from_numpy(episodes.masks).to(noisy.device), -torch.inf).softmax(dim=-1)
        hard = functional.one_hot(torch.from_numpy(episodes.actions), soft.shape[-1]).to(soft)
        return episodes, hard + soft - soft.detach()

    def learn(self, predictor: Predictor, steps: int) -> None:
        """High predicted scores, with a penalty if two batches are alike in their tokens or hidden states."""
        optimizer = torch.optim.Adam(self.parameters(), 3e-3, fused=True)
        for _ in range(steps):
            tokens = self.draw(2 * _BATCH)[1]
            scores, latent = predictor(tokens)
            same_tokens = torch.mul(*tokens.chunk(2)).sum(dim=-1).mean(dim=-1)
            likeness = torch.stack([same_tokens, functional.cosine_similarity(*latent.chunk(2))])
            optimizer.zero_grad()
            (_LIKENESS_PENALTY * (likeness - _ALLOWED_LIKENESS).relu().mean(dim=1).sum() - scores.mean()).backward()
            optimizer.step()
