"""A trained network, and the scores that it gives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from alphaloom.console import progress
from alphaloom.evaluation import Signal
from alphaloom.evaluation.ensemble import ensemble_figures
from alphaloom.evaluation.signal import ALPHA_PREFIX, row_edges
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import mean_zscore
from alphaloom.methods.model import Model
from alphaloom.methods.networks.common.inputs import Windows, lookback
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.types import Floats

_DIAGNOSED_DAYS = 500  # at most, evenly spaced: a grid for each alpha is large
_BLOCK_CELLS = 1 << 21  # days x stocks, whose features take 64 MB


@dataclass(frozen=True, eq=False)
class NetworkModel(Model):
    """A network that reads `window` days of bars. Its score is the mean of its alphas' z-scores."""

    network: WindowNetwork
    window: int
    sectors: Mapping[str, str]  # empty unless the network reads them

    def __str__(self) -> str:
        alphas = "1 alpha" if self.network.outputs == 1 else f"{self.network.outputs} alphas"
        return f"{self.provenance.method}: {alphas}, {self.network.size:,} parameters"

    @property
    def lookback(self) -> int:
        return lookback(self.window)

    @property
    def fields(self) -> frozenset[str]:
        return frozenset[str]().union(*(formula.fields for formula in self.network.extras))

    def predict(self, panel: Panel, days: slice) -> Floats:
        return self.score(panel, days).grid(panel, days)

    def own_figures(self, dataset: Dataset, split: str, signal: Signal) -> dict[str, float]:
        days = dataset.labelled_days(split, self.lookback)
        days = slice(days.start, days.stop, 1 + (days.stop - days.start) // _DIAGNOSED_DAYS)
        alphas = signal.alpha_grids(dataset.panel, days) or [signal.grid(dataset.panel, days)]
        return ensemble_figures(alphas, dataset.labels[days])

    def config(self) -> dict[str, object]:
        return {"sectors": dict(self.sectors), "extras": list(map(str, self.network.extras))}

    def files(self) -> dict[str, bytes]:
        return self.network.files()

    def _columns(self, panel: Panel, days: slice) -> dict[str, Floats]:
        edges = row_edges(panel.universe[days])
        cells = np.empty((1 + self.network.outputs, edges[-1]), np.float32)
        with progress(f"scoring with {self.provenance.method}", len(edges) - 1) as show:
            for day, windows in self._windows_by_day(panel, days):
                row = day - days.start
                alphas = self.network.alphas(windows)
                cells[:, edges[row] : edges[row + 1]] = np.vstack([mean_zscore(alphas), alphas])
                show(row + 1, "")
        columns = {"score": cells[0]}
        if self.network.outputs > 1:
            columns |= {f"{ALPHA_PREFIX}{number:02d}": cells[number] for number in range(1, len(cells))}
        return columns

    def _windows_by_day(self, panel: Panel, days: slice) -> Iterator[tuple[int, Floats]]:
        """Each day that has any stocks, and its windows. It holds the features of one block of days at a time."""
        span = max(1, _BLOCK_CELLS // len(panel.symbols))
        for start in range(days.start, days.stop, span):
            block = slice(start, min(start + span, days.stop))
            windows = Windows(panel, block, self.window, self.sectors, self.network.extras, self.network.reads_dates)
            for day in (start + np.flatnonzero(panel.universe[block].any(axis=1))).tolist():
                yield day, windows[day]
