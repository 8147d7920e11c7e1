from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize

from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.objectives import alpha_covariance
from alphaloom.formulas import Grammar, evaluate, parse
from alphaloom.methods.searches.common.lasso import lasso_loss, solve_lasso
from alphaloom.methods.searches.common.pool import Pool
from alphaloom.methods.searches.common.space import AlphaSpace
from alphaloom.methods.searches.common.tidying import tidy
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import small_dataset

GOOD = PLANTED_ALPHAS[0]


@pytest.fixture(scope="module")
def space():
    return AlphaSpace(small_dataset(), "train", 100)


def verdicts(pool, *texts):
    return [outcome.verdict for outcome in pool.offer([parse(text) for text in texts])]


def random_formulas(count):
    return list(
        islice(
            Grammar("scale_free", small_dataset().panel.fields).random_formulas(np.random.default_rng(0)),
            count,
        )
    )


def test_the_lasso_finds_the_minimum():
    rng = np.random.default_rng(0)
    gram, target = np.corrcoef(rng.normal(size=(6, 12))), rng.normal(0, 0.02, 6)
    weights = solve_lasso(gram, target, 0.02, np.zeros(6))
    rival = minimize(lambda w: lasso_loss(gram, target, 0.02, w), np.zeros(6), method="Powell", tol=1e-12)
    assert lasso_loss(gram, target, 0.02, weights) <= rival.fun + 1e-12
    assert (weights == 0).any()


@pytest.mark.parametrize("copy", [GOOD, f"Mul({GOOD},2)", f"Mul({GOOD},-1)", f"Greater({GOOD},{GOOD})"])
def test_duplicates_are_not_admitted(space, copy):
    assert verdicts(Pool(space, 5, 0.005), GOOD, copy) == ["admitted", "duplicate"]


@pytest.mark.parametrize(
    "text",
    [
        "Div($close,$close)",
        "Div(Mul($close,5),Mul(5,$close))",
        "Sub(Div(Mul($close,30),30),$close)",  # rounding noise
        "Log(Sub(Rank($volume),0.7))",  # sparse
        "Mean(" * 9 + "$close" + ",30d)" * 9,
    ],
)
def test_constant_sparse_and_overlong_alphas_are_not_admitted(space, text):
    pool = Pool(space, 5, 0.0)
    assert verdicts(pool, text) == ["unusable"]
    assert not pool.formulas


def test_a_full_pool_only_improves_and_is_always_the_exact_fit(space):
    pool, losses = Pool(space, 4, 0.005), [0.0]
    for _ in pool.offer(random_formulas(150)):
        assert len(pool.formulas) <= 4
        refitted = solve_lasso(pool.gram, pool.target, 0.005, np.zeros(len(pool.formulas)))
        np.testing.assert_allclose(pool.weights, refitted, atol=1e-7)
        losses.append(lasso_loss(pool.gram, pool.target, 0.005, pool.weights))
    assert (np.diff(losses) <= 0).all()
    assert pool.changes > 5
    days = space.engine.days
    alphas = [evaluate(formula, small_dataset().panel, days) for formula in pool.formulas]
    np.testing.assert_allclose(pool.gram, alpha_covariance(alphas, space.universe), atol=1e-4)
    np.testing.assert_allclose(pool.target, [daily_ic(alpha, space.labels).mean() for alpha in alphas], atol=0.01)


def test_offering_in_batches_is_the_same_as_one_by_one(space):
    together, singly = Pool(space, 4, 0.005), Pool(space, 4, 0.005)
    outcomes = list(together.offer(random_formulas(80)))
    for formula, outcome in zip(random_formulas(80), outcomes, strict=True):
        (alone,) = singly.offer([formula])
        assert (alone.verdict, alone.gain) == (outcome.verdict, pytest.approx(outcome.gain, abs=1e-5))
    assert together.formulas == singly.formulas


def test_a_new_idea_gains_more_than_a_variation(space):
    pool = Pool(space, 5, 0.005)
    verdicts(pool, GOOD)
    variation, idea = pool.offer([parse("Div($close,Mean($close,30d))"), parse(PLANTED_ALPHAS[2])])
    assert idea.gain > 5 * variation.gain


def test_tidying_removes_steps_that_change_nothing(space):
    assert str(tidy(parse(f"Add(Less(Mul({GOOD},2),30),-5)"), space.vector)) == GOOD
    assert str(tidy(parse("Div(Div(-2,Div(Mean($close,40d),$volume)),Div($volume,$close))"), space.vector)) == GOOD
