import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from alphaloom.evaluation.significance import estimate, holm


def test_equal_methods_differ_about_one_time_in_twenty_however_many_seeds():
    rng, trials, ours, over_seeds = np.random.default_rng(0), 400, 0, 0
    for _ in range(trials):
        # Each seed shares one run of luck with the others, and adds some of its own.
        noise = pd.DataFrame(rng.standard_normal((520, 9))).rolling(20).mean().dropna().to_numpy()
        gaps = pd.DataFrame(noise[:, :1] + 0.5 * noise[:, 1:])
        ours += estimate(gaps, 20).p_value < 0.05
        over_seeds += ttest_1samp(gaps.mean(), 0).pvalue < 0.05
    assert 0.02 < ours / trials < 0.08
    assert over_seeds / trials > 0.5


def test_a_lucky_seed_widens_the_interval():
    days = np.random.default_rng(0).normal(0, 0.01, (400, 1))
    steady, lucky = (estimate(pd.DataFrame(days + offsets), 1) for offsets in ([0.01, 0.01, 0.01], [0, 0, 0.03]))
    assert steady.mean == pytest.approx(lucky.mean)
    assert steady.p_value < 0.001 < 0.2 < lucky.p_value


def test_holm_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, np.nan, 0.03])), [0.06, 0.03, np.nan, 0.06])
