"""A trained network: its folder of safetensors and JSON, and the scores that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from alphaloom.evaluation import Signal
from alphaloom.evaluation.ensemble import ensemble_figures
from alphaloom.evaluation.signal import ALPHA_PREFIX, row_edges
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.folder import save_folder
from alphaloom.methods.history import signal_of
from alphaloom.methods.neural.inputs import Windows, lookback
from alphaloom.methods.neural.network import Ranker
from alphaloom.methods.registry import method_module
from alphaloom.params import MapleParams
from alphaloom.runtime.console import progress

_DIAGNOSED_DAYS = 500  # at most, evenly spaced: a grid for each alpha is large


@dataclass(frozen=True, eq=False)
class NeuralModel:
    method: str
    network: Ranker
    origin: str = "user"
    sectors: Mapping[str, str] = field(default_factory=dict)  # kept only by a method that reads them

    def __str__(self) -> str:
        alphas = self.network.outputs
        return f"{self.method}: {alphas} alpha{'s' * (alphas > 1)}, {self.network.size:,} parameters"

    @property
    def file_name(self) -> str:
        return self.method

    @property
    def lookback(self) -> int:
        return lookback(self.network.settings.window)

    def score(self, panel: Panel, days: slice) -> Signal:
        windows = Windows(panel, days, self.network.settings.window, self.sectors)
        days, universe = windows.days, panel.universe[windows.days]
        edges = row_edges(universe)
        cells = np.empty((1 + self.network.outputs, edges[-1]), np.float32)
        with progress(f"scoring with {self.method}", len(universe)) as show:
            for row in np.flatnonzero(np.diff(edges)).tolist():
                alphas = self.network.alphas(windows[days.start + row])
                cells[:, edges[row] : edges[row + 1]] = np.vstack([mean_zscore(alphas), alphas])
                show(row + 1, "")
        columns = {"score": cells[0]}
        if len(cells) > 2:
            columns |= {f"{ALPHA_PREFIX}{number:02d}": cells[number] for number in range(1, len(cells))}
        return signal_of(panel, days, self.lookback // 2, columns)

    def own_figures(self, dataset: Dataset, window: str, signal: Signal) -> dict[str, float]:
        days = dataset.labelled_days(window, self.lookback)
        days = slice(days.start, days.stop, 1 + (days.stop - days.start) // _DIAGNOSED_DAYS)
        alphas = signal.alpha_grids(dataset.panel, days) or [signal.grid(dataset.panel, days)]
        return ensemble_figures(alphas, dataset.labels[days])

    def save(self, path: Path) -> None:
        config = {"settings": self.network.settings.model_dump(), "sectors": self.sectors}
        save_folder(path, self.method, self.origin, config, self.network.files())

    @classmethod
    def load(cls, folder: Path, config: dict[str, Any], device: str) -> Self:
        network = method_module(config["method"]).Network(MapleParams(**config["settings"]))
        return cls(config["method"], network.restored(folder, device), config["data"], dict(config.get("sectors", {})))
