import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from alphaloom.evaluation import daily_ic, daily_rank_ic
from alphaloom.evaluation.ic import summarise

nan = np.nan


def test_ic_is_each_days_correlation():
    signal, labels = np.random.default_rng(0).standard_t(3, (2, 6, 50)).astype(np.float32)
    np.testing.assert_allclose(daily_ic(signal, labels), pearsonr(signal, labels, axis=1)[0], atol=1e-6)
    expected = [spearmanr(x, y)[0] for x, y in zip(signal, labels, strict=True)]
    np.testing.assert_allclose(daily_rank_ic(signal, labels), expected, atol=1e-6)
    daily = daily_ic(signal, labels)
    assert summarise(1, ic=daily_ic(signal, labels))["icir"] == pytest.approx(daily.mean() / daily.std(ddof=1))


def test_a_missing_signal_counts_as_the_days_mean():
    labels = np.array([[1, 2, 3, 9, nan]])
    assert daily_ic(np.array([[1, 2, 3, nan, 50]]), labels)[0] == pytest.approx(
        pearsonr([1, 2, 3, 2], labels[0, :4])[0]
    )


def test_a_day_with_no_signal_counts_as_zero_and_one_with_no_labels_does_not_count():
    signal, labels = np.array([[nan, nan], [7, 7], [1, 2]]), np.array([[1, 2], [1, 2], [nan, nan]])
    np.testing.assert_array_equal(daily_ic(signal, labels), [0, 0, nan])


def test_a_signal_that_differs_only_by_rounding_has_no_rank_ic():
    close, labels = np.random.default_rng(0).lognormal(0, 1, (2, 5, 100)).astype(np.float32)
    assert (daily_rank_ic(close * 3 / close, labels) == 0).all()
