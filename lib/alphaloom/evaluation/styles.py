"""How much of a signal is more than a bet on size, volatility, momentum or reversal."""

import numpy as np

from alphaloom.formulas import Engine, parse
from alphaloom.market import Panel
from alphaloom.market.cross_section import squash, zscore
from alphaloom.types import Floats

STYLES = {
    "size": "Log(Mean($close * $volume,20d))",  # bars have no market value, so traded value stands in
    "volatility": "Std($close / Ref($close,1d),60d)",
    "momentum": "Ref($close,20d) / Ref($close,240d)",
    "reversal": "$close / Ref($close,20d)",
}
_FORMULAS = [parse(text) for text in STYLES.values()]


def without_styles(scores: Floats, panel: Panel, days: slice) -> Floats:
    """The residuals of each day's regression of the scores on the styles. A missing style counts as the mean."""
    scored = panel.universe[days] & ~np.isnan(scores)
    styles = Engine(panel, max(formula.lookback for formula in _FORMULAS), days).values(_FORMULAS)
    exposures = np.stack([squash(style, scored) for style in styles], axis=1)
    scores = zscore(scores, scored)[..., None]
    slopes = np.linalg.pinv(exposures @ exposures.mT, 1e-5, hermitian=True) @ (exposures @ scores)
    return np.where(scored, (scores - exposures.mT @ slopes)[..., 0], np.float32(np.nan))
