"""What every fitted model does: score a panel, know its past, and save itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.formulas.gaps import has_history
from alphaloom.market import Dataset, Panel
from alphaloom.market.periods import periods
from alphaloom.methods.storage import Provenance, save_model

if TYPE_CHECKING:
    from alphaloom.methods.base import Method

Kind = TypeVar("Kind")
Scores = NDArray[np.float32] | NDArray[np.float64]
Days: TypeAlias = "slice[int | None, int | None, int | None]"  # a bare slice is one of Any


class CannotSave(InputError):
    """A model that has no safe form on disk."""


class Model(ABC):
    """A fitted model. A subclass gives `lookback` and `predict`, and `config` and `files` if it is to be saved.

    `provenance` says what it learnt from, and `fitted_by` is its method. Fitting or loading sets both.
    """

    provenance = Provenance()
    fitted_by: "Method | None" = None

    @property
    @abstractmethod
    def lookback(self) -> int:
        """How many earlier trading days one score needs."""

    @abstractmethod
    def predict(self, panel: Panel, days: Days) -> Scores:
        """Days x stocks scores, higher being better and NaN none. Each of the `days` has `lookback` days before it."""

    def config(self) -> Mapping[str, object]:
        """What it has learnt, as values that JSON can hold."""
        raise CannotSave(f"{type(self).__name__} has no `config`, so it can't be saved")

    def files(self) -> Mapping[str, bytes]:
        """What it has learnt that is too large for `config`, by file name."""
        return {}

    def own_figures(self, dataset: Dataset, split: str, signal: Signal) -> dict[str, float]:
        """Figures that only this kind of model has."""
        return {}

    @property
    def least_history(self) -> int:
        """The earlier bars without which a stock gets no score."""
        return self.lookback // 2

    @property
    def fields(self) -> frozenset[str]:
        """The fields that it reads, if it knows. Each must have the unit that it had in the fit."""
        return frozenset()

    @property
    def learnt_until(self) -> date | None:
        """The date of the last bar that the fit or its choices used, if that is known."""
        return self.provenance.learnt_until

    @property
    def origin(self) -> str:
        """`synthetic` if it was fitted on the demo market, else `user`."""
        return self.provenance.data

    @property
    def file_name(self) -> str:
        """What its file or folder is called among a fit's other results."""
        return self.provenance.method or "model"

    def score(self, panel: Panel, days: Days) -> Signal:
        """Scores for the traded members of those `days` that have enough history, with in-sample days marked."""
        self.provenance.require_units(self.fields, panel)
        days = panel.with_history(days, self.lookback)
        market = self.provenance.market_of(panel)
        columns = self._columns(market, days)
        universe = market.universe[days]
        parts = periods(days, len(panel.symbols))
        scored = np.vstack([has_history(panel.traded, part, self.least_history) for part in parts])
        scored &= panel.universe[days]
        scored[universe] = kept = scored[universe] & np.isfinite(columns["score"])
        count = np.count_nonzero(kept)
        for name, values in columns.items():  # in place: with its alphas, a whole market's signal is gigabytes
            values[:count] = values[kept]
            columns[name] = values[:count]
        signal = Signal.from_cells(panel, days, scored, columns)
        return signal.marked(self.learnt_until) if self.learnt_until else signal

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as a folder, which `api.load_model` opens. Only an earlier model is ever replaced."""
        save_model(Path(path), self.provenance, self.config(), self.files())

    def with_provenance(self, provenance: Provenance, method: "Method | None") -> Self:
        """A copy that knows where it came from."""
        model = copy(self)
        vars(model).update(provenance=provenance, fitted_by=method)  # a subclass may be frozen
        return model

    def as_a(self, kind: type[Kind]) -> Kind:
        """Itself, for a method that can refit only its own kind of model."""
        if not isinstance(self, kind):
            raise InputError(f"expected a {kind.__name__}, and this model is a {type(self).__name__}")
        return self

    def _columns(self, panel: Panel, days: Days) -> dict[str, Scores]:
        """`score`, and any alphas behind it, as new arrays with a value for each traded member of each day."""
        scores = np.asarray(self.predict(panel, days), np.float32)
        universe = panel.universe[days]
        if scores.shape != universe.shape:
            raise InputError(f"{type(self).__name__}.predict gave {scores.shape}, not days x stocks, {universe.shape}")
        return {"score": scores[universe]}
