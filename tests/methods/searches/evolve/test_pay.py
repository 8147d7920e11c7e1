"""What a candidate is paid for."""

from functools import cache

import numpy as np
import pytest

from alphaloom.formulas import parse
from alphaloom.methods.searches.evolve.pay import Folds
from alphaloom.methods.searches.evolve.ridge import Ridge
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.methods.searches.evolve.selection import final
from alphaloom.params.evolve import EvolutionParams
from tests.methods.searches.evolve.markets import market, noise, ranks

SLOW = parse("Mean($high / Greater($open,$close) - 1,60)")
FAST = parse("Less($open,$close) / $low * $open / $close")
UNRELATED = parse("Corr($open / Ref($close,1),$volume,20)")


@cache
def sample_of_noise():
    return Sample(market(), noise(market()), stocks=2000, max_lookback=240, seed=0)


def pay(values, residuals):
    sample = sample_of_noise()
    folds = Folds(sample, (residuals * sample.among).astype(np.float32), slice(None))
    return folds.pays(folds.covariances((values * sample.among).astype(np.float32)[None]), np.ones(1))[0]


def signal():
    return np.random.default_rng(1).standard_normal(sample_of_noise().among.shape)


def ridge_on(targets, founders=(), **settings):
    sample = Sample(market(), targets, stocks=2000, max_lookback=240, seed=0)
    return Ridge(sample, founders, 5, EvolutionParams(**settings))


def applicants(ridge, formulas):
    values = np.empty((len(formulas), *ridge.sample.among.shape), np.float32)
    ridge.sample.evaluate(formulas, values)
    return ridge.applicants(formulas, values)


def selected(ridge, formulas, places=5):
    return final(ridge, applicants(ridge, formulas), ridge.residuals(), places)


@pytest.mark.parametrize("slope", [0.3, -0.3])
def test_an_effect_that_holds_everywhere_earns_the_variance_that_it_explains(slope):
    assert pay(signal(), slope * signal()) == pytest.approx(0.09, rel=0.05)


@pytest.mark.parametrize("axis", [0, 1], ids=["one year", "one set of stocks"])
def test_the_same_covariance_earns_less_than_nothing_from(axis):
    values = signal()
    is_inside = np.indices(values.shape)[axis] < values.shape[axis] // 4
    assert pay(values, np.where(is_inside, 1.2 * values, 0)) < 0


def test_the_pay_is_that_of_a_weight_fitted_on_other_years_and_stocks():
    sample = sample_of_noise()
    values = signal() * sample.among
    residuals = (0.1 * values + np.random.default_rng(2).standard_normal(values.shape)) * sample.among
    year, part = (np.searchsorted(np.arange(1, 4) * size // 4, np.arange(size), "right") for size in values.shape)
    gained = 0
    for held_year, held_part in np.ndindex(4, 4):
        fitted = np.outer(year != held_year, part != held_part) & sample.among
        held = np.outer(year == held_year, part == held_part) & sample.among
        weight = np.mean(values[fitted] * residuals[fitted])
        gained += np.sum(residuals[held] ** 2 - (residuals[held] - weight * values[held]) ** 2)
    assert pay(values, residuals) == pytest.approx(gained / sample.among.sum(), rel=0.02)


def test_turnover_costs_a_fast_formula_most_of_its_pay_and_a_slow_one_little():
    targets = 0.3 * (ranks(SLOW, market()) + ranks(FAST, market())) + noise(market())
    free, charged = (selected(ridge_on(targets, turnover=turnover), [SLOW, FAST])[1] for turnover in (0, 2))
    slow, fast = charged / free
    assert slow > 0.7
    assert fast < 0.4


def test_what_the_model_already_has_earns_nothing():
    targets = 0.3 * ranks(SLOW, market()) + noise(market())
    twin = parse("Mean($high / Greater($open,$close) - 1,58)")
    [alone], [beside] = (selected(ridge_on(targets, founders), [twin])[1] for founders in ([], [SLOW]))
    assert alone > 0.01
    assert beside < 0.1 * alone
    assert len(selected(ridge_on(targets), [SLOW, twin])[0]) == 1


def test_a_bet_on_a_style_or_a_sector_earns_nothing():
    style = parse("Std($close / Ref($close,1),50)")
    sector = parse("GroupMean($close / Ref($close,1),sector)")
    targets = 0.3 * (ranks(style, market()) + ranks(sector, market()) + ranks(SLOW, market())) + noise(market())
    *bets, honest = selected(ridge_on(targets), [style, sector, SLOW])[1]
    assert max(bets) < 0.15 * honest


def test_admitting_and_pruning_leave_the_ridge_that_a_fresh_fit_gives():
    targets = 0.3 * (ranks(SLOW, market()) + ranks(FAST, market())) + noise(market())
    ridge = ridge_on(targets)
    ridge.admit(applicants(ridge, [UNRELATED, SLOW, FAST]), [0, 1, 2])
    ridge.prune(2)
    assert set(ridge.kept) == {SLOW, FAST}
    fresh = ridge_on(targets, ridge.kept)
    np.testing.assert_allclose(ridge.weights(), fresh.weights(), atol=1e-5)
    np.testing.assert_allclose(ridge.residuals(), fresh.residuals(), atol=1e-4)
