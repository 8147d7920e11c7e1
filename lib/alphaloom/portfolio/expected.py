"""From scores to expected returns, by Grinold's rule: IC x volatility x z-score, for as long as the score lasts."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from alphaloom.evaluation.skill import Skill
from alphaloom.types import Floats


def expected_returns(scores: Floats, daily_volatility: Floats, skill: Skill) -> Floats:
    """All that each score is expected to earn above the mean, which a trade's cost is set against; 0 if it is NaN."""
    scored = ~np.isnan(scores)
    # The normal scores of the ranks, so that neither a signal's scale nor its outliers matter.
    z_scores = np.zeros(len(scores))
    z_scores[scored] = ndtri((pd.Series(scores[scored]).rank().to_numpy() - 0.5) / scored.sum())
    return skill.lifetime_return * daily_volatility * z_scores
