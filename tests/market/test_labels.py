import numpy as np
import pytest

from alphaloom.market import forward_returns
from alphaloom.params import LabelParams
from tests.builders import panel_of, small_dataset

nan = np.nan


def labels(close, member=None, **label):
    return forward_returns(panel_of(member, close=close), LabelParams(**label))[:, 0]


def test_the_label_starts_at_the_next_close():
    np.testing.assert_allclose(labels([1, 2, 3, 6, 12], horizon=2), [2, 3, nan, nan, nan])


def test_lag_zero_gives_the_papers_label():
    np.testing.assert_allclose(labels([1, 2, 3, 6, 12], horizon=2, lag=0), [2, 2, 3, nan, nan])


def test_a_delisted_stock_exits_at_its_last_close():
    np.testing.assert_allclose(labels([4, 4, 1, nan, nan, nan], horizon=3), [-0.75, 0, nan, nan, nan, nan])


def test_a_label_whose_entry_day_cannot_be_traded_is_missing():
    np.testing.assert_allclose(labels([1, nan, 2, 4, 8], horizon=1), [nan, nan, 1, nan, nan])


def test_a_leavers_label_uses_its_later_bars():
    member = [[True], [False], [False], [False]]
    np.testing.assert_allclose(labels([1, 2, 3, 4], member, horizon=1), [0.5, nan, nan, nan])


@pytest.mark.parametrize("window", ["train", "valid", "test"])
def test_no_label_reaches_past_its_window(window):
    dataset = small_dataset()
    known = ~np.isnan(dataset.labels[dataset.days(window)]).all(axis=1)
    assert known[:-21].all()
    assert not known[-21:].any()
