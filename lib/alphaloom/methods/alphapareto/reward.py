"""What a finished formula earns."""

from collections.abc import Sequence

import numpy as np

from alphaloom.formulas import Formula
from alphaloom.methods.alphapareto.multiplier import Multiplier
from alphaloom.methods.pool import Mine
from alphaloom.methods.pool.space import SKETCH_CELLS
from alphaloom.runtime.compiled import Floats

_LOWEST, _HIGHEST = -1, 5
_REMEMBERED, _SAME_IDEA = 4096, 0.8


class Crowd:
    """Recent candidates. Without it, the policy settles on one near miss and is paid for it in endless spellings."""

    def __init__(self) -> None:
        self.sketches, self.count = np.zeros((_REMEMBERED, SKETCH_CELLS), np.float32), 0

    def join(self, sketch: Floats) -> int:
        """How many of them had the same idea, this one included."""
        self.sketches[self.count % _REMEMBERED] = sketch
        self.count += 1
        return max(1, int(np.count_nonzero(np.abs(self.sketches[: self.count] @ sketch) > _SAME_IDEA)))


def earn(formulas: Sequence[Formula], mine: Mine, multiplier: Multiplier, crowd: Crowd) -> Floats:
    """Offer the formulas to the pool, and return their rewards under the current multiplier."""
    levels, gains = np.empty((2, len(formulas), len(multiplier.weights)))
    before = mine.objectives()
    for episode, outcome in enumerate(mine.offer(formulas)):
        after = mine.objectives()
        levels[episode] = -1 if outcome.verdict == "unusable" else after
        rivals = 1
        if outcome.vector is not None and outcome.verdict != "duplicate" and mine.settings.shaping == "gain":
            rivals = crowd.join(mine.space.sketch(outcome.vector))
        gains[episode] = outcome.gain / np.sqrt(rivals), *(after - before)[1:]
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
