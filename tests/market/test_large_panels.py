"""What a very large panel does differently. Here the bounds are made small, and no value may change."""

import numpy as np
import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import evaluate, parse
from alphaloom.formulas.engine import slab_days
from alphaloom.market import forward_returns
from alphaloom.market.cross_section import rank
from alphaloom.market.delisting import delisted
from alphaloom.market.periods import periods
from tests.builders import dataset_from, small_bars, small_dataset


def test_periods_cover_the_days_once():
    assert periods(slice(3, 10), stocks=1_200_000) == [slice(3, 6), slice(6, 9), slice(9, 10)]
    assert periods(slice(4, 4), stocks=10) == [slice(4, 4)]


def test_labels_are_the_same_a_period_at_a_time(monkeypatch):
    dataset = small_dataset()
    whole = forward_returns(dataset.panel, dataset.label, slice(7, 300))
    monkeypatch.setattr("alphaloom.market.periods._CELLS", 500)
    np.testing.assert_array_equal(forward_returns(dataset.panel, dataset.label, slice(7, 300)), whole)


def test_ranks_are_the_same_a_period_at_a_time(monkeypatch):
    panel = small_dataset().panel
    whole = rank(panel.fields["volume"], panel.universe)
    monkeypatch.setattr("alphaloom.market.periods._CELLS", 500)
    np.testing.assert_array_equal(rank(panel.fields["volume"], panel.universe), whole)


@pytest.mark.parametrize("wait", [1, 3, 10])
def test_a_few_days_have_the_delistings_that_the_whole_history_gives_them(wait):
    bars = small_bars()
    panel = dataset_from(bars[np.random.default_rng(0).random(len(bars)) > 0.7 * (bars["symbol"].cat.codes % 2)]).panel
    whole = delisted(panel, slice(0, len(panel.dates)), wait)
    assert 0 < whole.mean() < 1
    for start in range(0, len(panel.dates) - 5, 3):
        np.testing.assert_array_equal(delisted(panel, slice(start, start + 5), wait), whole[start : start + 5])


def test_a_cut_that_shares_its_rows_has_the_same_members_and_labels(monkeypatch):
    dataset = small_dataset()
    copied = dataset.without_test()
    monkeypatch.setattr("alphaloom.market.panel._MOST_CELLS_COPIED", 100)
    shared = dataset.without_test()
    assert np.shares_memory(shared.panel.fields["close"], dataset.panel.fields["close"])
    members = shared.panel.universe.any(axis=0)
    assert tuple(np.array(shared.panel.symbols)[members]) == copied.panel.symbols
    np.testing.assert_array_equal(shared.labels[:, members], copied.labels)
    np.testing.assert_array_equal(shared.panel.last_traded[:, members], copied.panel.last_traded)


def test_a_wide_panel_has_more_slabs_and_the_same_values(monkeypatch):
    panel, formula = small_dataset().panel, parse("Mean(Rank($close / Ref($close,5d)),10d)")
    days = slice(0, len(panel.dates))
    assert len(slab_days(panel, days)) <= 3
    values = evaluate(formula, panel)
    monkeypatch.setattr("alphaloom.formulas.engine._LEAST_CELLS", 100)
    assert len(slab_days(panel, days)) == 16
    assert slab_days(panel, days, lookback=250)[0] == slice(days.start, days.start + 125)
    np.testing.assert_allclose(evaluate(formula, panel), values, rtol=1e-6)


def test_a_panel_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("alphaloom.sources.pivot.MAX_CELLS", 1000)
    with pytest.raises(InputError, match="the limit is 1,000 cells"):
        dataset_from(small_bars())


def test_a_panel_that_the_machine_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr("os.sysconf", lambda name: 100)
    with pytest.raises(InputError, match="this machine has .*: give fewer stocks, years or fields"):
        dataset_from(small_bars())
