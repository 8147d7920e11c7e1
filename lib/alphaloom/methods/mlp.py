"""Alpha158 with a multi-layer perceptron. Validation picks among a few draws of its layers and learning rate."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from alphaloom.market import Dataset
from alphaloom.methods.harness import Harness
from alphaloom.methods.interface import Fit
from alphaloom.methods.neural.layers import Dropout
from alphaloom.methods.neural.network import Learner
from alphaloom.methods.neural.training import Trainer
from alphaloom.methods.table.table import Table
from alphaloom.methods.table.tuned import Choice, fit_best
from alphaloom.params import Params
from alphaloom.runtime.compiled import Floats

LAYERS = ("256", "128-64", "256-128", "512-256", "256-128-64", "512-256-128")
RATE_SCALES = (1.0, 0.5, 0.1)


class Perceptron(Learner):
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

    def config(self) -> dict[str, Any]:
        return {"widths": self.widths}


def load(folder: Path, config: dict[str, Any], device: str) -> Perceptron:
    return Perceptron(config["widths"]).restored(folder, device)


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    settings = params.mlp

    def trained(train: Table, valid: Table | None, choice: Choice, harness: Harness) -> Trainer[Table, Perceptron]:
        widths = [len(train.formulas), *map(int, choice["layers"].split("-"))]
        chosen = settings.model_copy(update={key: choice[key] for key in ("learning_rate", "steps")})
        return Trainer(lambda _: Perceptron(widths, settings.dropout), train, valid, chosen, params).run(harness)

    def trials(train: Table, valid: Table) -> Iterator[tuple[Choice, Perceptron]]:
        first, *others = product(LAYERS, RATE_SCALES)
        draws = [first, *(others[number] for number in np.random.default_rng(params.seed).permutation(len(others)))]
        for number, (layers, scale) in enumerate(draws[: settings.draws]):
            choice = {"layers": layers, "learning_rate": scale * settings.learning_rate, "steps": settings.steps}
            trainer = trained(train, valid, choice, harness.later_part(f"draw{number}") if number else harness)
            yield choice | {"steps": trainer.best["step"]}, trainer.kept

    def refit(table: Table, choice: Choice) -> Perceptron:
        return trained(table, None, choice, harness.later_part("refit")).kept

    return fit_best("mlp", trials, refit, dataset, settings)
