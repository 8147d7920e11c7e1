import numpy as np
import pytest
from scipy.signal import lfilter

from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.evaluation.quantiles import Quantiles
from alphaloom.market.cross_section import rank


@pytest.mark.parametrize("days", [230, 1000])
def test_slow_noise_is_significant_about_one_time_in_twenty(days):
    rng, trials, ours, plain = np.random.default_rng(0), 400, 0, 0
    for _ in range(trials):
        signal = lfilter([1], [1, -0.99], rng.standard_normal((days + 200, 20)), axis=0)[200:]
        prices = rng.standard_normal((days + 20, 20)).cumsum(axis=0)
        daily = daily_ic(signal, prices[20:] - prices[:-20])
        ours += abs(daily.mean()) > margin_of_mean(daily, 20)
        plain += abs(daily.mean()) > 1.96 * daily.std() / np.sqrt(days)
    assert 0.025 < ours / trials < 0.085
    assert plain / trials > 0.5


def test_too_few_days_give_no_interval():
    assert np.isnan(margin_of_mean(np.arange(30.0), 20))


def test_quantile_returns_by_hand_and_with_ties():
    labels = np.array([[0.0, 0.1, 0.2, 0.5]])
    halves = Quantiles(rank(np.array([[1, 2, 3, 4.0]]), labels >= 0), labels, 2)
    np.testing.assert_allclose(halves.excess_returns, [[-0.15, 0.15]], atol=1e-7)
    assert Quantiles(rank(np.array([[1, 1, 1, 4.0]]), labels >= 0), labels, 4).sizes.tolist() == [[0, 3, 0, 1]]
