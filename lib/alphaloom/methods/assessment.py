"""A model's figures on the splits of a dataset. Every method is judged by this one code."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from alphaloom.errors import InputError
from alphaloom.evaluation import Signal, daily_ic, ic_figures
from alphaloom.evaluation.objectives import perturbation_noise, signal_objectives
from alphaloom.evaluation.skill import measure_skill
from alphaloom.evaluation.styles import without_styles
from alphaloom.market import Dataset, Panel
from alphaloom.methods.base import Fit
from alphaloom.methods.model import Model
from alphaloom.types import Floats


def score_figures(scores: Floats, labels: Floats, panel: Panel, days: slice, horizon: int) -> dict[str, Any]:
    """The ICs of days x stocks scores, with their margins, and the scores' stability and robustness."""
    neutral = daily_ic(without_styles(scores, panel, days), labels)
    noise = perturbation_noise(labels, np.random.default_rng(0))
    ics = ic_figures(scores, labels, horizon, neutral_ic=neutral)
    return {**ics, **signal_objectives(scores, panel.universe[days], noise)}


def assess(model: Model, dataset: Dataset, splits: Sequence[str], signal: Signal | None = None) -> dict[str, Any]:
    """A model's figures on each of the `splits`, and its `skill` on validation. `signal` spares scoring it again."""
    figures: dict[str, Any] = {"data": dataset.panel.origin}
    for split in splits:
        days = _judged_days(model, dataset, split)
        scored = model.score(dataset.panel, days) if signal is None else signal
        scores = scored.grid(dataset.panel, days)
        shared = score_figures(scores, dataset.labels[days], dataset.panel, days, dataset.label.horizon)
        figures[split] = shared | model.own_figures(dataset, split, scored)
        if split == "valid":
            figures["skill"] = asdict(measure_skill(scores, dataset.panel, slice(days.start, dataset.days(split).stop)))
    return figures


def assess_fit(fit: Fit, dataset: Dataset, splits: Sequence[str], signal: Signal | None = None) -> dict[str, Any]:
    """As `assess`, with train and valid from before any refit. `signal` is that of `fit.model`."""
    figures: dict[str, Any] = {"refitted": fit.before_refit is not None}
    for split in splits:
        model = fit.judged_on(split)
        figures |= assess(model, dataset, [split], signal if model is fit.model else None)
    return figures


def _judged_days(model: Model, dataset: Dataset, split: str) -> slice:
    """No day that the model has learnt from is a test, whatever the split has become since its fit."""
    days = dataset.labelled_days(split, model.lookback)
    if split != "test" or model.learnt_until is None:
        return days
    first_unseen = dataset.panel.days_between(model.learnt_until, model.learnt_until).stop
    if first_unseen >= days.stop:
        raise InputError(f"the model learnt until {model.learnt_until}, which leaves split.test no day: fit it again")
    return slice(max(days.start, first_unseen), days.stop)
