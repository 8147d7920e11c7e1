import numpy as np
import pytest

from alphaloom.methods import fit_method
from alphaloom.methods.combiners.common.sampling import in_turns, with_fewer_members
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import quick_params, small_dataset


@pytest.mark.parametrize("seed", range(3))
def test_a_day_keeps_as_many_of_its_own_stocks_as_it_may(seed):
    rng = np.random.default_rng(seed)
    universe = rng.random((40, 30)) < rng.random((40, 1))
    universe[5] = False
    kept = in_turns(universe, 7)
    assert not (kept & ~universe).any()
    np.testing.assert_array_equal(kept.sum(axis=1), universe.sum(axis=1).clip(max=7))


def test_no_stock_has_a_second_turn_before_all_have_had_one():
    assert (in_turns(np.ones((4, 28), bool), 7).sum(axis=0) == 1).all()


def test_fewer_members_keep_their_labels():
    dataset = small_dataset()
    assert with_fewer_members(dataset, len(dataset.panel.symbols)) is dataset
    fewer = with_fewer_members(dataset, 12)
    universe = fewer.panel.universe
    assert 12 <= universe.sum(axis=1).mean() < 13
    assert len(fewer.panel.symbols) < 24
    stocks = [dataset.panel.symbols.index(symbol) for symbol in fewer.panel.symbols]
    np.testing.assert_array_equal(fewer.labels, np.where(universe, dataset.labels[:, stocks], np.nan))


def test_loom_finds_the_planted_formulas_from_samples_and_scores_every_stock(monkeypatch):
    monkeypatch.setattr("alphaloom.methods.combiners.loom.method.STOCKS_TO_SEARCH", 20)
    monkeypatch.setattr("alphaloom.methods.combiners.common.matrix._MOST_ROWS", 6000)
    start = ["$open / $close", "$high / $low", *PLANTED_ALPHAS]
    dataset = small_dataset()
    model = fit_method("loom", dataset, quick_params(discover__start=start, loom__libraries=[], loom__zoo=0)).model
    assert {str(model.formulas[driver]) for driver in model.drivers(3)} == set(PLANTED_ALPHAS)
    assert len(model.score(dataset.panel, slice(400, 401)).frame) > 0.9 * dataset.panel.universe[400].sum()
