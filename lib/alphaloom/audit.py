"""Three checks of a method for look-ahead, on the user's own data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from alphaloom.errors import NothingLearnt
from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.market import Dataset
from alphaloom.market.scrambling import scrambled_from
from alphaloom.methods import Method, Model, fit_method
from alphaloom.params import Params
from alphaloom.types import Floats

_CUTS = 3
_DAYS_AROUND_A_CUT = 30
_ROUNDING = 1e-3  # of the scores' standard deviation
_STANDARD_ERRORS = 4
_TIMES_ITS_OWN_NOISE = 3

Fitter = Callable[[Dataset], Model]


@dataclass(frozen=True)
class Finding:
    """How large a sign of a leak was found, and how large it may be."""

    check: str
    found: float
    limit: float

    @property
    def passed(self) -> bool:
        return bool(self.found <= self.limit)


def audit(
    method: str | Method, dataset: Dataset, params: Params, encoder_cache: Path | None = None
) -> Iterator[Finding]:
    """The three checks, which take three fits: on the bars, with their future scrambled, and all scrambled."""

    def fitted(data: Dataset) -> Model:
        return fit_method(method, data, params, encoder_cache=encoder_cache).model

    rng = np.random.default_rng(params.seed)
    # Scrambled bars have no cached features, and those differ in their rounding.
    dataset = replace(dataset, panel=replace(dataset.panel, derived={}))
    model = fitted(dataset)
    yield change_in_the_fit(model, fitted, dataset, rng)
    yield change_in_past_scores(model, dataset, rng)
    yield skill_without_signal(fitted, dataset, rng)


def change_in_the_fit(model: Model, fitted: Fitter, dataset: Dataset, rng: np.random.Generator) -> Finding:
    """Fit again with the days after validation scrambled. Both models should score the real bars alike."""
    panel = dataset.panel
    days = dataset.days("valid")
    scores = model.score(panel, days).grid(panel, days)

    def change_with(data: Dataset) -> float:
        return _largest_change(scores, fitted(data).score(panel, days).grid(panel, days))

    change = change_with(_scrambled(dataset, days.stop, rng))
    # A hosted language model or a GPU may not repeat itself even on the same bars.
    noise = change_with(dataset) if change > _ROUNDING else 0.0
    return Finding("the fit changes with the future", change, max(_ROUNDING, _TIMES_ITS_OWN_NOISE * noise))


def change_in_past_scores(model: Model, dataset: Dataset, rng: np.random.Generator) -> Finding:
    """Scramble the bars from each of a few test days on. No score before that day should move."""
    test = dataset.days("test")
    changes = []
    for cut in np.linspace(test.start, test.stop, _CUTS, endpoint=False, dtype=int).tolist():
        start = max(0, cut - _DAYS_AROUND_A_CUT)
        real, other = (
            model.score(panel, slice(start, cut + _DAYS_AROUND_A_CUT)).grid(panel, slice(start, cut))
            for panel in (dataset.panel, scrambled_from(dataset.panel, cut, rng))
        )
        changes.append(_largest_change(real, other))
    return Finding("past scores change with the future", max(changes), _ROUNDING)


def skill_without_signal(fitted: Fitter, dataset: Dataset, rng: np.random.Generator) -> Finding:
    """Fit on bars that are scrambled throughout. Nothing predicts their returns, so the test IC should be about 0."""
    noise = replace(_scrambled(dataset, 0, rng), anchors=None)
    days = noise.labelled_days("test")
    try:
        ic = mean_of_known(daily_ic(fitted(noise).score(noise.panel, days).grid(noise.panel, days), noise.labels[days]))
    except NothingLearnt:
        ic = 0.0
    # Stocks are independent here, so this is the error of a signal that never changes, which is the largest.
    error = np.sqrt(noise.label.horizon / max(1, int(np.isfinite(noise.labels[days]).sum())))
    return Finding("test IC remains on scrambled labels", abs(ic), _STANDARD_ERRORS * error)


def _scrambled(dataset: Dataset, first: int, rng: np.random.Generator) -> Dataset:
    return Dataset.labelled(scrambled_from(dataset.panel, first, rng), dataset.split, dataset.label, dataset.anchors)


def _largest_change(real: Floats, other: Floats) -> float:
    """In standard deviations of the real scores. A score that comes or goes counts as one."""
    both = ~np.isnan(real) & ~np.isnan(other)
    change = np.abs(real - other)[both].max() / (real[both].std() or 1) if both.any() else 0.0
    return max(float(change), float((np.isnan(real) != np.isnan(other)).any()))
