"""A model's figures on the windows of a dataset. Every method is judged by this one code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alphaloom.evaluation import Signal, daily_ic, ic_figures
from alphaloom.evaluation.objectives import perturbation_noise, signal_objectives
from alphaloom.evaluation.styles import without_styles
from alphaloom.market import Dataset
from alphaloom.methods.interface import Fit, Model


def assess(model: Model, dataset: Dataset, windows: Sequence[str], signal: Signal | None = None) -> dict[str, Any]:
    figures: dict[str, Any] = {"data": dataset.panel.origin}
    for window in windows:
        days = dataset.labelled_days(window, model.lookback)
        scored = model.score(dataset.panel, days) if signal is None else signal
        scores, labels = scored.grid(dataset.panel, days), dataset.labels[days]
        noise = perturbation_noise(labels, np.random.default_rng(0))
        neutral = daily_ic(without_styles(scores, dataset.panel, days), labels)
        figures[window] = {
            **ic_figures(scores, labels, dataset.label.horizon, neutral_ic=neutral),
            **signal_objectives(scores, dataset.panel.universe[days], noise),
            **model.own_figures(dataset, window, scored),
        }
    return figures


def assess_fit(fit: Fit, dataset: Dataset, windows: Sequence[str], signal: Signal | None = None) -> dict[str, Any]:
    """`signal` is that of `fit.model`, on all the `windows`."""
    figures: dict[str, Any] = {"refitted": fit.before_refit is not None}
    for window in windows:
        model = fit.judged_on(window)
        figures |= assess(model, dataset, [window], signal if model is fit.model else None)
    return figures
