"""What a finished formula earns."""

from collections.abc import Sequence

import numpy as np

from alphaloom.formulas import Formula
from alphaloom.methods.alphapareto.multiplier import Multiplier
from alphaloom.methods.pool import Mine
from alphaloom.runtime.compiled import Floats

_LOWEST, _HIGHEST = -1, 5


def earn(formulas: Sequence[Formula], mine: Mine, multiplier: Multiplier) -> Floats:
    """Offer the formulas to the pool, and return their rewards under the current multiplier."""
    levels, gains = np.empty((2, len(formulas), len(multiplier.weights)))
    before = mine.objectives()
    for episode, outcome in enumerate(mine.offer(formulas)):
        after = mine.objectives()
        levels[episode] = -1 if outcome.verdict == "unusable" else after
        gains[episode] = outcome.gain, *(after - before)[1:]
        if outcome.verdict != "unusable":
            multiplier.recent.append(after)
        before = after
    if mine.settings.shaping == "none":
        return levels @ multiplier.weights  # Eq. 7
    return rescaled(gains @ multiplier.weights)


def rescaled(gains: Floats) -> Floats:
    """Gains shrink as the pool improves, so each rollout's are put on one scale. Their order is kept."""
    good = np.quantile(np.abs(gains[gains != 0]), 0.9) if gains.any() else 1.0
    return np.clip(gains / good, _LOWEST, _HIGHEST)
