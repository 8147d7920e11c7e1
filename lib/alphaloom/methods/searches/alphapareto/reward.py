"""What a finished formula earns."""

from collections.abc import Sequence

import numpy as np

from alphaloom.formulas import Formula
from alphaloom.methods.searches.alphapareto.multiplier import Multiplier
from alphaloom.methods.searches.common.search import PoolSearch
from alphaloom.methods.searches.common.space import SKETCH_CELLS
from alphaloom.types import Floats

_LOWEST, _HIGHEST = -1, 5
_REMEMBERED = 4096
_SAME_IDEA = 0.8


class NoveltyArchive:
    """Recent candidates. Without it, the policy settles on one near miss and is paid for it in endless spellings."""

    def __init__(self) -> None:
        self.sketches = np.zeros((_REMEMBERED, SKETCH_CELLS), np.float32)
        self.count = 0

    def join(self, sketch: Floats) -> int:
        """Add a candidate, and count those that had the same idea, this one included."""
        self.sketches[self.count % _REMEMBERED] = sketch
        self.count += 1
        return max(1, int(np.count_nonzero(np.abs(self.sketches[: self.count] @ sketch) > _SAME_IDEA)))


def earn(
    formulas: Sequence[Formula], search: PoolSearch, multiplier: Multiplier, archive: NoveltyArchive, shaping: str
) -> Floats:
    """Offer the formulas to the pool, and return their rewards under the current multiplier."""
    levels, gains = np.empty((2, len(formulas), len(multiplier.weights)))
    before = search.objectives()
    for episode, outcome in enumerate(search.offer(formulas)):
        after = search.objectives()
        levels[episode] = -1 if outcome.verdict == "unusable" else after
        rivals = 1
        if outcome.vector is not None and outcome.verdict != "duplicate" and shaping == "gain":
            rivals = archive.join(search.space.sketch(outcome.vector))
        gains[episode] = outcome.gain / np.sqrt(rivals), *(after - before)[1:]
        if outcome.verdict != "unusable":
            multiplier.recent.append(after)
        before = after
    if shaping == "none":
        return levels @ multiplier.weights  # Eq. 7
    return rescaled(gains @ multiplier.weights)


def rescaled(gains: Floats) -> Floats:
    """Gains shrink as the pool improves, so each rollout's are put on one scale. Their order is kept."""
    good = np.quantile(np.abs(gains[gains != 0]), 0.9) if gains.any() else 1.0
    return np.clip(gains / good, _LOWEST, _HIGHEST)
