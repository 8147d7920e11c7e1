"""Three checks of a method for look-ahead, on the user's own data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.market import Dataset
from alphaloom.market.scrambling import scrambled_from
from alphaloom.methods import Model, fit_method
from alphaloom.methods.harness import Harness
from alphaloom.params import Params
from alphaloom.runtime import layout
from alphaloom.runtime.errors import NothingLearnt

_CUTS, _DAYS_AROUND_A_CUT = 3, 30
_ROUNDING = 1e-3  # of the scores' standard deviation
_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Finding:
    check: str
    found: float
    limit: float

    @property
    def passed(self) -> bool:
        return bool(self.found <= self.limit)


def audit(method: str, dataset: Dataset, params: Params) -> Iterator[Finding]:
    rng = np.random.default_rng(params.seed)

    def fitted(data: Dataset) -> Model:
        return fit_method(method, data, params, Harness(prepared=layout.ENCODER)).model

    yield Finding("the fit's input changes with the future", _changed_inputs(dataset, rng), 0)
    yield Finding("past scores change with the future", _change_in_scores(fitted(dataset), dataset, rng), _ROUNDING)
    noise = replace(_scrambled(dataset, 0, rng), anchors=None)
    days = noise.labelled_days("test")
    try:
        ic = mean_of_known(daily_ic(fitted(noise).score(noise.panel, days).grid(noise.panel, days), noise.labels[days]))
    except NothingLearnt:
        ic = 0.0
    # Stocks are independent here, so this is the error of a signal that never changes, which is the largest.
    error = np.sqrt(noise.label.horizon / max(1, int(np.isfinite(noise.labels[days]).sum())))
    yield Finding("test IC remains on scrambled labels", abs(ic), _STANDARD_ERRORS * error)


def _scrambled(dataset: Dataset, first: int, rng: np.random.Generator) -> Dataset:
    return Dataset.labelled(scrambled_from(dataset.panel, first, rng), dataset.split, dataset.label, dataset.anchors)


def _changed_inputs(dataset: Dataset, rng: np.random.Generator) -> int:
    """A fit sees nothing but the cut dataset. If no byte of that changes, neither can the model."""
    real, other = dataset.without_test(), _scrambled(dataset, dataset.days("valid").stop, rng).without_test()
    return int(
        real.content_hash() != other.content_hash() or not np.array_equal(real.labels, other.labels, equal_nan=True)
    )


def _change_in_scores(model: Model, dataset: Dataset, rng: np.random.Generator) -> float:
    """The largest before any of a few cuts, in standard deviations. A score that comes or goes counts as one."""
    test, largest = dataset.days("test"), 0.0
    for cut in np.linspace(test.start, test.stop, _CUTS, endpoint=False, dtype=int).tolist():
        start = max(0, cut - _DAYS_AROUND_A_CUT)
        real, other = (
            model.score(panel, slice(start, cut + _DAYS_AROUND_A_CUT)).grid(panel, slice(start, cut))
            for panel in (replace(dataset.panel, derived={}), scrambled_from(dataset.panel, cut, rng))
        )
        both = ~np.isnan(real) & ~np.isnan(other)
        change = np.abs(real - other)[both].max() / (real[both].std() or 1) if both.any() else 0.0
        largest = max(largest, float(change), float((np.isnan(real) != np.isnan(other)).any()))
    return largest
