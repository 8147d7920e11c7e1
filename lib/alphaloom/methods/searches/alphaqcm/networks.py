"""AlphaQCM's two networks: the mean of each action's return, and its quantiles."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH = 128
_HIDDEN = 64
_STEPS_AHEAD = 3


class ActionValues(nn.Module):
    """With `outputs` 1 it learns the mean by squared error, and with more, that many quantiles."""

    def __init__(self, actions: int, length: int, outputs: int) -> None:
        super().__init__()
        self.begin = actions
        self.outputs = outputs
        self.tokens = nn.Embedding(actions + 1, _WIDTH)
        self.positions = nn.Parameter(torch.randn(length, _WIDTH))
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, num_layers=2, batch_first=True)
        self.head = nn.Sequential(nn.Linear(_WIDTH, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, actions * outputs))

    def forward(self, written: Tensor, last_only: bool = False) -> Tensor:
        """From episodes x actions so far, to episodes x states x actions x outputs. The empty draft is a state too."""
        tokens = functional.pad(written, (1, 0), value=self.begin)
        states, _ = self.lstm(self.tokens(tokens) + self.positions[: tokens.shape[1]])
        means = states.cumsum(dim=1) / torch.arange(1, tokens.shape[1] + 1, device=tokens.device)[:, None]
        return self.head(means[:, -1:] if last_only else means).unflatten(-1, (-1, self.outputs))

    def losses(self, target: "ActionValues", actions: Tensor, masks: Tensor, rewards: Tensor) -> Tensor:
        """For each episode, on three-step returns. The reward comes at the end, and is not discounted."""
        steps = torch.arange(actions.shape[1], device=actions.device)
        length = ((actions != self.begin - 1).sum(dim=1, keepdim=True) + 1).clamp(max=len(steps))
        with torch.no_grad():
            values = target(actions[:, :-1])
            best = _of(values, values.mean(dim=-1).masked_fill(~masks, -torch.inf).argmax(dim=-1))
            ended = (steps + _STEPS_AHEAD >= length)[..., None]
            returns = torch.where(ended, rewards[:, None, None], best.roll(-_STEPS_AHEAD, dims=1))
        errors = returns[..., None, :] - _of(self(actions[:, :-1]), actions)[..., None]
        if self.outputs == 1:
            by_step = errors.square().flatten(2).sum(dim=-1)
        else:
            huber = functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
            tilt = (_levels(self.outputs).to(errors)[:, None] - (errors < 0).float()).abs()
            by_step = (tilt * huber).mean(-1).sum(-1)
        return (by_step * (steps < length)).sum(dim=1) / length[:, 0]


def spread_of(quantiles: Tensor) -> Tensor:
    """The quantiled conditional moments' standard deviation: the slope on z in a Cornish-Fisher regression."""
    z = torch.special.ndtri(_levels(quantiles.shape[-1]))
    design = torch.stack([torch.ones_like(z), z, z**2 - 1, z**3 - 3 * z], dim=1)
    return (quantiles @ torch.linalg.pinv(design)[1].to(quantiles)).clamp(min=0)


def _levels(count: int) -> Tensor:
    return (torch.arange(count) + 0.5) / count


def _of(values: Tensor, actions: Tensor) -> Tensor:
    return values.take_along_dim(actions[..., None, None], dim=2)[:, :, 0]
