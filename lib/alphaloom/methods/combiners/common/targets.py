"""What a combiner learns to predict."""

import numpy as np

from alphaloom.evaluation.styles import without_styles
from alphaloom.market import Dataset, forward_returns
from alphaloom.market.cross_section import zscore
from alphaloom.market.labels import to_learn_from
from alphaloom.params.methods import BestPractice
from alphaloom.types import Floats


def targets(dataset: Dataset, split: str, settings: BestPractice) -> Floats:
    """Z-scores for the split's labelled days x stocks, and NaN where there is no label.

    They are the mean over `horizons` labels, each half as long as the last, less the share `neutral` of what each
    day's sectors and styles explain. Shorter labels overlap less, so they tell more; and what a whole sector or style
    did is one draw, however many stocks show it.
    """
    panel, label = dataset.panel, dataset.label
    days = dataset.labelled_days(split)
    known = ~np.isnan(dataset.labels[days])
    total = zscore(to_learn_from(dataset.labels[days], settings.labels), known)
    shorter = {label.horizon >> halvings for halvings in range(1, settings.horizons)} - {0}
    for horizon in sorted(shorter):
        returns = forward_returns(panel, label.model_copy(update={"horizon": horizon}), dataset.days(split))
        total += zscore(to_learn_from(returns[: len(known)], settings.labels), known)
    if settings.neutral:
        total = zscore(total, known)
        residuals = without_styles(np.where(known, total, np.float32(np.nan)), panel, days)
        total += np.float32(settings.neutral) * (residuals - total)
    if shorter or settings.neutral:
        total = zscore(total, known)
    return np.where(known, total, np.float32(np.nan))


def train_targets(dataset: Dataset, settings: BestPractice) -> Floats:
    """The training days' `targets` on all of the panel's days, with NaN on the others."""
    wanted = np.full(dataset.labels.shape, np.nan, np.float32)
    wanted[dataset.labelled_days("train")] = targets(dataset, "train", settings)
    return wanted
