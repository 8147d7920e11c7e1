"""A trained network: its folder of safetensors and JSON, and the scores that it gives."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
import torch

from alphaloom.evaluation import Signal
from alphaloom.evaluation.ensemble import ensemble_figures
from alphaloom.evaluation.signal import ALPHA_PREFIX
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import zscore
from alphaloom.methods.neural.inputs import Windows, lookback
from alphaloom.methods.neural.network import Ranker
from alphaloom.methods.registry import require_method
from alphaloom.params import MapleParams
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.console import progress
from alphaloom.runtime.device import torch_device
from alphaloom.runtime.files import read_json, reading, replacing, write_json

FORMAT_VERSION = 1
_DIAGNOSED_DAYS = 500  # at most, evenly spaced: a grid for each alpha is large


@dataclass(frozen=True, eq=False)
class NeuralModel:
    method: str
    network: Ranker
    origin: str = "user"

    def __str__(self) -> str:
        settings = self.network.settings
        alphas = f"{settings.alphas} alpha{'s' * (settings.alphas > 1)}"
        return f"{self.method}: {alphas} on a {settings.backbone} backbone, {self.parameters:,} parameters"

    @property
    def file_name(self) -> str:
        return self.method

    @property
    def lookback(self) -> int:
        return lookback(self.network.settings.window)

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    def score(self, panel: Panel, days: slice) -> Signal:
        windows = Windows(panel, days, self.network.settings.window)
        days, universe = windows.days, panel.universe[windows.days]
        edges = np.append(0, universe.sum(axis=1).cumsum())
        cells = np.empty((1 + self.network.settings.alphas, edges[-1]), np.float32)
        with progress(f"scoring with {self.method}", len(universe)) as show:
            for row in np.flatnonzero(np.diff(edges)).tolist():
                alphas = predict_day(self.network, windows, days.start + row)
                cells[:, edges[row] : edges[row + 1]] = np.vstack([combined(alphas), alphas])
                show(row + 1, "")
        columns = {"score": cells[0]}
        if len(cells) > 2:
            columns |= {f"{ALPHA_PREFIX}{number:02d}": cells[number] for number in range(1, len(cells))}
        return Signal.from_cells(panel, days, universe, columns)

    def own_figures(self, dataset: Dataset, window: str, signal: Signal) -> dict[str, float]:
        days = dataset.labelled_days(window, self.lookback)
        days = slice(days.start, days.stop, 1 + (days.stop - days.start) // _DIAGNOSED_DAYS)
        alphas = signal.alpha_grids(dataset.panel, days) or [signal.grid(dataset.panel, days)]
        return ensemble_figures(alphas, dataset.labels[days])

    def save(self, path: Path) -> None:
        config = {"method": self.method, "data": self.origin, "settings": self.network.settings.model_dump()}
        weights = {name: tensor.cpu().clone() for name, tensor in self.network.state_dict().items()}
        with replacing(path) as draft:
            write_json(draft / "config.json", {"format_version": FORMAT_VERSION, **config})
            (draft / "weights.safetensors").write_bytes(safetensors.torch.save(weights))

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        what = "a network saved by Alphaloom"
        config = read_json(folder / "config.json", what, FORMAT_VERSION)
        with reading(folder, what):
            require_method(config["method"])
            network = import_module(f"alphaloom.methods.{config['method']}").Network(MapleParams(**config["settings"]))
            network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
        return cls(config["method"], network.to(torch_device(device)).eval(), config.get("data", "user"))


@torch.inference_mode()
def predict_day(network: Ranker, windows: Windows, day: int) -> Floats:
    """Alphas x stocks, from a network in evaluation mode."""
    return network(torch.from_numpy(windows[day]).to(network.scaler.mean.device)).T.cpu().numpy()


def combined(alphas: Floats) -> Floats:
    """The mean of one day's z-scores."""
    return zscore(alphas, np.ones(alphas.shape, bool)).mean(axis=0)
