"""AlphaPareto's measures of a signal beside its IC: stability, robustness and diversity."""

from collections.abc import Sequence

import numpy as np

from alphaloom.compute.compiled import ZERO, kernel, summing_kernel
from alphaloom.evaluation.ic import daily_ic, mean_of_known
from alphaloom.market.cross_section import rank, zscore
from alphaloom.types import Flags, Floats


def rank_stability(ranks: Floats) -> Floats:
    """RRE by day: 1 / (1 + KL(today's ranks || yesterday's)), the first day counting 1.

    Each pair of days is compared on the stocks that both have.
    """
    return _daily_stability(ranks, np.log(ranks))


def perturbation_noise(labels: Floats, rng: np.random.Generator, spread: float | None = None) -> Floats:
    """The noise for PFS: each day is Gaussian or Student t3 by a coin toss.

    Its standard deviation is `spread`, or else the paper's: that of the day's returns.
    """
    heavy = rng.random((len(labels), 1)) < 0.5
    noise = rng.standard_normal(labels.shape, np.float32)
    noise[heavy[:, 0]] = rng.standard_t(3, (int(heavy.sum()), labels.shape[1])) / np.sqrt(3)
    return noise * (_daily_spread(np.ascontiguousarray(labels))[:, None] if spread is None else spread)


def code_spread(labels: Floats) -> float:
    """The noise's standard deviation in the code of AlphaPareto's authors, several times the paper's.

    It is that of a window's labels once each day is z-scored, with 0 on the days that a stock has none.
    """
    days_known = np.count_nonzero(~np.isnan(labels), axis=0)
    return float(np.sqrt(days_known.sum() / max(1, len(labels) * np.count_nonzero(days_known))))


def perturbation_fidelity(signal: Floats, ranks: Floats, noise: Floats) -> Floats:
    """PFS by day: the Spearman correlation of the signal with (1 + noise) * signal."""
    return daily_ic(rank(signal * (1 + noise), ~np.isnan(ranks)), ranks)


def diversity_entropy(covariance: Floats) -> float:
    """DH: the entropy of the alphas' eigenvalue shares over its maximum; 0 for a single alpha."""
    if len(covariance) < 2:
        return 0.0
    eigenvalues = np.linalg.eigvalsh(covariance)
    shares = eigenvalues[eigenvalues > 0] / eigenvalues[eigenvalues > 0].sum()
    return float(-(shares * np.log(shares)).sum() / np.log(len(covariance)))


def signal_objectives(signal: Floats, universe: Flags, noise: Floats) -> dict[str, float]:
    """A signal's RRE and PFS."""
    return {name: mean_of_known(daily) for name, daily in daily_objectives(signal, universe, noise).items()}


def daily_objectives(signal: Floats, universe: Flags, noise: Floats) -> dict[str, Floats]:
    """A signal's RRE and PFS on each day."""
    ranks = rank(signal, universe)
    return {"rre": rank_stability(ranks), "pfs": perturbation_fidelity(signal, ranks, noise)}


def day_scale(universe: Flags) -> Floats:
    """Each day's weight, which makes a dot product of z-scores the mean over days of their covariance."""
    members = universe.sum(axis=1)
    return 1 / np.sqrt(members.clip(1) * np.count_nonzero(members))


def alpha_covariance(alphas: Sequence[Floats], universe: Flags) -> Floats:
    """The mean over days of the covariance between z-scored alphas."""
    weight = np.broadcast_to(day_scale(universe)[:, None], universe.shape)[universe]
    cells = np.array([zscore(alpha, universe)[universe] * weight.astype(np.float32) for alpha in alphas])
    return (cells @ cells.T).astype(np.float64)


@summing_kernel
def _daily_stability(ranks: Floats, logs: Floats) -> Floats:
    out = np.ones(len(ranks))
    for t in range(1, len(ranks)):
        today = yesterday = cross = 0.0
        for s in range(ranks.shape[1]):
            change = logs[t, s] - logs[t - 1, s]
            both = change == change
            today += ranks[t, s] if both else ZERO
            yesterday += ranks[t - 1, s] if both else ZERO
            cross += ranks[t, s] * change if both else ZERO
        out[t] = 1 / (1 + cross / today + np.log(yesterday / today))
    return out


@kernel
def _daily_spread(labels: Floats) -> Floats:
    out = np.empty(len(labels), np.float32)
    for t in range(len(labels)):
        out[t] = np.nanstd(labels[t])
    return out
