"""A model's figures on the splits of a dataset. Every method is judged by this one code."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from alphaloom.errors import InputError
from alphaloom.evaluation import Signal, daily_ic, daily_rank_ic, mean_of_known
from alphaloom.evaluation.ic import summarise
from alphaloom.evaluation.objectives import code_spread, daily_objectives, perturbation_fidelity, perturbation_noise
from alphaloom.evaluation.skill import measure_skill
from alphaloom.evaluation.styles import without_styles
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import rank
from alphaloom.market.periods import periods
from alphaloom.methods.base import Fit
from alphaloom.methods.model import Model
from alphaloom.types import Floats


def score_figures(scores: Floats, labels: Floats, panel: Panel, days: slice, horizon: int) -> dict[str, Any]:
    """The ICs of days x stocks scores, with their margins, and the scores' stability and robustness."""
    rng = np.random.default_rng(0)
    spread = code_spread(labels)
    parts = []
    for period in periods(days, len(panel.symbols)):
        overlap = int(period.start > days.start)  # stability compares each day with the one before
        own = slice(period.start - overlap, period.stop)
        rows = slice(own.start - days.start, own.stop - days.start)
        parts.append(_daily_figures(scores[rows], labels[rows], panel, own, rng, spread)[:, overlap:])
    ic, rank_ic, neutral_ic, rre, pfs, pfs_code = np.hstack(parts)
    ics = summarise(horizon, ic=ic, rank_ic=rank_ic, neutral_ic=neutral_ic)
    return {**ics, "rre": mean_of_known(rre), "pfs": mean_of_known(pfs), "pfs_code": mean_of_known(pfs_code)}


def assess(model: Model, dataset: Dataset, splits: Sequence[str], signal: Signal | None = None) -> dict[str, Any]:
    """A model's figures on each of the `splits`, and its `skill` on validation. `signal` spares scoring it again."""
    figures: dict[str, Any] = {"data": dataset.panel.origin}
    for split in splits:
        days = _judged_days(model, dataset, split)
        scored = model.score(dataset.panel, days) if signal is None else signal
        figures |= assess_signal(scored, dataset, split, days)
        figures[split] |= model.own_figures(dataset, split, scored)
    return figures


def assess_signal(signal: Signal, dataset: Dataset, split: str, days: slice) -> dict[str, Any]:
    """The figures of any scores on those `days` of a split, under its name, and on validation their `skill`."""
    scores = signal.grid(dataset.panel, days)
    figures = {split: score_figures(scores, dataset.labels[days], dataset.panel, days, dataset.label.horizon)}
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


def _daily_figures(
    scores: Floats, labels: Floats, panel: Panel, days: slice, rng: np.random.Generator, spread: float
) -> Floats:
    """Each day's IC, rank IC, neutral IC, RRE, PFS, and PFS under noise of that `spread`, as six rows."""
    neutral = daily_ic(without_styles(scores, panel, days), labels)
    objectives = daily_objectives(scores, panel.universe[days], perturbation_noise(labels, rng))
    pfs_code = perturbation_fidelity(
        scores, rank(scores, panel.universe[days]), perturbation_noise(labels, rng, spread)
    )
    return np.array([daily_ic(scores, labels), daily_rank_ic(scores, labels), neutral, *objectives.values(), pfs_code])


def _judged_days(model: Model, dataset: Dataset, split: str) -> slice:
    """No day that the model has learnt from is a test, whatever the split has become since its fit."""
    days = dataset.labelled_days(split, model.lookback)
    if split != "test" or model.learnt_until is None:
        return days
    first_unseen = dataset.panel.days_between(model.learnt_until, model.learnt_until).stop
    if first_unseen >= days.stop:
        raise InputError(f"the model learnt until {model.learnt_until}, which leaves split.test no day: fit it again")
    return slice(max(days.start, first_unseen), days.stop)
