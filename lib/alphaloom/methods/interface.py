"""What every method gives back."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from alphaloom.evaluation import Signal
from alphaloom.market import Dataset, Panel


class Model(Protocol):
    @property
    def file_name(self) -> str:
        """What its file or folder is called among a run's other results."""

    @property
    def origin(self) -> str:
        """`synthetic` if it was fitted on the demo market, else `user`."""

    @property
    def lookback(self) -> int:
        """How many earlier days one score needs."""

    def score(self, panel: Panel, days: slice) -> Signal:
        """Scores for the traded members of those `days` that have enough history."""

    def own_figures(self, dataset: Dataset, window: str, signal: Signal) -> dict[str, float]:
        """Figures that only this kind of model has."""

    def save(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Fit:
    """`curve` has a row for each checkpoint, and `figures` describe the run. Only `timings` vary between repeats.

    If `model` was refitted through validation, `before_refit` is the one that validation chose.
    """

    model: Model
    curve: pd.DataFrame
    figures: dict[str, Any] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    before_refit: Model | None = None

    def refitted(self, model: Model) -> "Fit":
        return replace(self, model=model, before_refit=self.model)

    def judged_on(self, window: str) -> Model:
        """A model is never judged on validation days that it has learnt from."""
        return self.before_refit if self.before_refit and window != "test" else self.model
