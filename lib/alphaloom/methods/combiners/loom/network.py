"""Loom's combiner: a network on the founders and the tape, with a ridge regression on the whole zoo beside it."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.compute.device import is_bfloat16_cpu
from alphaloom.formulas import Formula
from alphaloom.formulas.engine import Slab
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.combiners.common.blocks import Columns
from alphaloom.methods.combiners.loom.tape import DAYS, Tape
from alphaloom.methods.networks.common.layers import Dropout, through
from alphaloom.methods.networks.common.network import Network
from alphaloom.methods.networks.maple.head import build_head
from alphaloom.methods.networks.maple.loss import MapleLoss
from alphaloom.params.methods import LoomParams
from alphaloom.types import Flags, Floats

_DAY_WIDTH = 32
_MEMORIES = (1.0, 3.0, 8.0, 30.0)  # days in which a day's weight falls by a factor of e
_TAPE_DECAY = 0.1  # its few weights learn from every day of every row


class BlendedNetwork(Network):
    """A network whose score is blended with a ridge regression's. `ridge` is solved for, and not trained."""

    ridge: Tensor

    def __init__(self, ridge: Tensor, settings: LoomParams) -> None:
        super().__init__()
        self.linear_share = np.float32(settings.linear_share)
        self.register_buffer("ridge", ridge)
        self.head = build_head(settings)
        self.loss = MapleLoss(settings)

    @abstractmethod
    def columns(self, formulas: Sequence[Formula]) -> Columns:
        """What scoring reads: the first layer's sums, and then the ridge regression's."""

    @abstractmethod
    def from_sums(self, sums: Tensor) -> Tensor:
        """As `forward`, from the first layer's sums before its bias."""

    @abstractmethod
    def config(self) -> dict[str, object]:
        """As `Model.config`."""

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        squared = (predictions - labels[:, None]).square().mean()
        if not any(self.loss.weights.values()):
            return {"loss": squared}
        terms = self.loss(predictions, labels)
        return terms | {"loss": squared + terms["loss"]}

    def scores(self, values: Floats) -> Floats:
        return self._blended(self.alphas(values), values[:, : len(self.ridge)] @ self.ridge.cpu().numpy())

    @torch.inference_mode()
    def projected_scores(self, sums: Floats) -> Floats:
        alphas = self.from_sums(torch.from_numpy(sums[:, :-1]).to(self.ridge.device).contiguous())
        return self._blended(alphas.T.cpu().numpy(), sums[:, -1])

    def beside_the_ridge(self, weights: Tensor) -> Floats:
        """Sums x formulas: these weights on the first formulas, and then the ridge regression's on all."""
        padded = functional.pad(weights.detach(), (0, len(self.ridge) - weights.shape[1]))
        return torch.vstack([padded, self.ridge]).cpu().numpy()

    def _blended(self, alphas: Floats, linear: Floats) -> Floats:
        network = mean_zscore(mean_zscore(alphas)[None])
        return (1 - self.linear_share) * network + self.linear_share * mean_zscore(linear[None])


class LoomNetwork(BlendedNetwork):
    """It reads rows of `TapedColumns`. Two layers turn each day of the tape into a state, and fading sums of those
    join the first `founders` formulas in a gated layer.

    The mined formulas go to the ridge regression alone. They were chosen for fitting these very labels, and a network
    that sees them overfits.
    """

    averaged_steps = 300
    memories: Tensor

    def __init__(self, ridge: Floats, founders: int, tape: Tape, settings: LoomParams) -> None:
        super().__init__(torch.from_numpy(ridge), settings)
        self.founders = founders
        self.tape = tape
        self.weight_decay = settings.weight_decay or 0.0
        self.day_layers = nn.ModuleList([nn.Linear(tape.channels, _DAY_WIDTH), nn.Linear(_DAY_WIDTH, _DAY_WIDTH)])
        ages = torch.arange(DAYS - 1, -1, -1)
        self.register_buffer("memories", functional.normalize(torch.exp(-ages / torch.tensor(_MEMORIES)[:, None])))
        self.dropout = Dropout(settings.dropout)
        self.gated = nn.Linear(founders + len(_MEMORIES) * _DAY_WIDTH, 2 * settings.width)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows.float()
        with torch.autocast("cpu", enabled=self.training and is_bfloat16_cpu(rows.device)):
            tape = rows[:, len(self.ridge) :].unflatten(1, (DAYS, -1)).transpose(0, 1)
            remembered = self.remembered(self.states(tape))
            formulas = self.dropout(rows[:, : self.founders]).to(remembered.dtype)
            gated = functional.glu(self.gated(torch.hstack([formulas, remembered])))
        return self.head(gated.float())

    def states(self, tape: Tensor) -> Tensor:
        """Days x stocks x width, from days x stocks x channels."""
        for layer in self.day_layers:
            tape = through(layer, tape).relu_()  # type: ignore[arg-type]  # a ModuleList forgets its kind
        return tape

    def remembered(self, states: Tensor) -> Tensor:
        """Each stock's fading sums of the states of its last `DAYS` days."""
        return (self.memories @ states.flatten(1)).unflatten(1, states.shape[1:]).transpose(0, 1).flatten(1)

    def columns(self, formulas: Sequence[Formula]) -> Columns:
        return _Sums(formulas, self)

    def from_sums(self, sums: Tensor) -> Tensor:
        return self.head(functional.glu(sums + self.gated.bias))

    def parameter_groups(self) -> list[dict[str, object]]:
        decays = {
            self.day_layers: _TAPE_DECAY,
            self.gated: self.weight_decay,
            self.head: self.weight_decay,
            self.loss: 0,
        }
        return [{"params": list(part.parameters()), "weight_decay": decay} for part, decay in decays.items()]

    def config(self) -> dict[str, object]:
        return {"founders": self.founders, "tape": list(map(str, self.tape.measures))}


class _Sums(Columns):
    """The gated layer's sums and the ridge regression's. Each day's state is worked out once, not once a row."""

    def __init__(self, formulas: Sequence[Formula], network: LoomNetwork) -> None:
        super().__init__(formulas, network.beside_the_ridge(network.gated.weight[:, : network.founders]))
        self.lookback = max(self.lookback, network.tape.lookback)
        self.needs += network.tape.measures
        self._network = network

    @torch.inference_mode()
    def of(self, slab: Slab, every: int = 1, kept: Flags | None = None, price_scale: float = 1.0) -> Floats:
        network = self._network
        sums = super().of(slab, every, kept, price_scale)
        tape, places = network.tape.read(slab)
        states = network.states(torch.from_numpy(tape).to(network.ridge.device))
        weights = network.gated.weight[:, network.founders :].cpu().numpy()
        row = 0
        for number, stocks in enumerate(self.wanted(slab, every, kept)):
            remembered = network.remembered(states[every * number :][:DAYS]).cpu().numpy()[places[stocks]]
            sums.T[:-1, row : row + len(remembered)] += weights @ remembered.T
            row += len(remembered)
        return sums
