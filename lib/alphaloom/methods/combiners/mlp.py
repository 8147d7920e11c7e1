"""Alpha158 with a multi-layer perceptron."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.methods.base import Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.methods.combiners.common.method import LibraryMethod, Trials
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.common.network import Network
from alphaloom.methods.networks.common.training import Trainer
from alphaloom.methods.storage import Choices, SavedModel
from alphaloom.params.methods import MlpParams
from alphaloom.types import Floats

LAYERS = ("256", "128-64", "256-128", "512-256", "256-128-64", "512-256-128")
RATE_SCALES = (1.0, 0.5, 0.1)


class Perceptron(Network):
    """Layers of these widths, the first being the number of formulas, and one output."""

    def __init__(self, widths: Sequence[int], dropout: float = 0.0) -> None:
        super().__init__()
        self.widths = list(widths)
        hidden = (nn.Sequential(nn.Linear(*pair), nn.ReLU(), Dropout(dropout)) for pair in pairwise(widths))
        self.layers = nn.Sequential(*hidden, nn.Linear(widths[-1], 1))

    def forward(self, values: Tensor) -> Tensor:
        return self.layers(values)

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": functional.mse_loss(predictions[:, 0], labels)}

    def scores(self, values: Floats) -> Floats:
        return self.alphas(values)[0]

    def config(self) -> dict[str, object]:
        return {"widths": self.widths}


class Mlp(MlpParams, LibraryMethod):
    """A perceptron on Qlib's 158 features. Validation picks among `draws` of its layers and learning rate."""

    name = "mlp"
    uses_gpu = True

    def trials(self, train: FeatureMatrix, valid: FeatureMatrix, run: Run) -> Trials:
        first, *others = product(LAYERS, RATE_SCALES)
        draws = [first, *(others[number] for number in np.random.default_rng(run.seed).permutation(len(others)))]
        for number, (layers, scale) in enumerate(draws[: self.draws]):
            choice: Choices = {"layers": layers, "learning_rate": scale * self.learning_rate, "steps": self.steps}
            trainer = self._trained(train, valid, choice, run.part(f"draw{number}") if number else run)
            yield {**choice, "steps": trainer.best["step"]}, trainer.kept

    def combiner(self, train: FeatureMatrix, chosen: Choices, run: Run) -> Perceptron:
        return self._trained(train, None, chosen, run).kept

    def saved_combiner(self, saved: SavedModel, device: str) -> Perceptron:
        return Perceptron(saved.value("widths", list[int])).restored(saved, device)

    def _trained(
        self, train: FeatureMatrix, valid: FeatureMatrix | None, choice: Choices, run: Run
    ) -> Trainer[Perceptron]:
        widths = [len(train.formulas), *map(int, str(choice["layers"]).split("-"))]
        settings = self.model_copy(update={key: choice[key] for key in ("learning_rate", "steps")})
        return Trainer(lambda: Perceptron(widths, self.dropout), train, valid, settings, run).finish()
