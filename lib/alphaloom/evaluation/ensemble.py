"""MAPLE's diagnostics: how alike a model's alphas are, and how good their top picks."""

from collections.abc import Sequence

import numpy as np

from alphaloom.evaluation.objectives import alpha_covariance, diversity_entropy
from alphaloom.market.cross_section import rank
from alphaloom.types import Floats

PICKS = 5
WINNING_SHARE = 0.2


def ensemble_figures(alphas: Sequence[Floats], labels: Floats, picks: int = PICKS) -> dict[str, float]:
    """The diagnostics of a model's alphas, each days x stocks.

    `precision_at_k` is the share of an alpha's picks that end in the day's best fifth: 0.2 by chance.
    `top_overlap` is the share of picks that two alphas have in common, and `alpha_correlation` their
    mean absolute correlation.
    """
    scored = ~np.isnan(alphas[0])
    covariance = alpha_covariance(alphas, scored)
    picked_by = np.zeros(labels.shape)
    for alpha in alphas:
        best = np.argpartition(-alpha, min(picks, alpha.shape[1]) - 1, axis=1)[:, :picks]
        picked_by[np.arange(len(alpha))[:, None], best] += 1
    picked_by *= scored
    labelled = ~np.isnan(labels)
    winners = rank(labels, labelled) > np.float32(1 - WINNING_SHARE)
    figures = {"precision_at_k": picked_by[winners].sum() / max(1, picked_by[labelled].sum())}
    if len(alphas) > 1:
        figures["top_overlap"] = (picked_by * (picked_by - 1)).sum() / max(1, picked_by.sum() * (len(alphas) - 1))
        figures["alpha_correlation"] = np.abs(covariance[np.triu_indices(len(alphas), 1)]).mean()
    return figures | {"dh": diversity_entropy(covariance)}
