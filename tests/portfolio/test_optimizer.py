"""The optimiser against cvxpy, which is given each problem as it is stated, with a dense covariance."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from alphaloom.portfolio import FactorRisk
from alphaloom.portfolio.optimizer import TRACKING_TOLERANCE, Problem, optimize
from alphaloom.portfolio.styles import STYLES

SECTORS, STATISTICAL = 4, 2


def random_problem(seed):
    """Even seeds are long-only, and odd ones market-neutral. Some stocks are pinned, and some start out of bounds."""
    rng = np.random.default_rng(seed)
    count, long_only = int(rng.integers(30, 90)), seed % 2 == 0
    root = rng.normal(0, 0.015, (1 + SECTORS + len(STYLES) + STATISTICAL,) * 2)
    styles, loadings = rng.normal(size=(count, len(STYLES))), rng.normal(size=(count, STATISTICAL))
    specific = rng.uniform(0.15, 0.4, count) ** 2
    risk = FactorRisk(np.arange(count), np.arange(count) % SECTORS, styles, loadings, root @ root.T, specific)
    in_index = rng.random(count) < 0.8
    benchmark = in_index / in_index.sum() * long_only
    start = rng.dirichlet(np.ones(count) * 5) if long_only else rng.normal(0, 0.015, count)
    pinned = rng.random(count) < 0.05
    return Problem(
        risk=risk,
        expected=rng.normal(0, 0.02, count),
        start=start,
        benchmark=benchmark,
        lower=np.where(pinned, start, np.maximum(benchmark - 0.03, 0) if long_only else -0.03),
        upper=np.where(pinned, start, benchmark + 0.03),
        buy_cost=rng.uniform(0, 0.005, count),
        sell_cost=rng.uniform(0, 0.005, count),
        curvature=rng.uniform(0, 0.2, count),
        in_index=in_index,
        tracking_error=rng.uniform(0.025, 0.06),
        borrow_cost=0.002,
        net=float(long_only),
        max_gross=np.inf if long_only else 0.8,
        max_turnover=rng.choice([0.35, np.inf]),
        min_in_index=0.9 if long_only else -np.inf,
        sector_band=0.02,
        style_band=0.1,
    )


def by_cvxpy(problem, aversion=0.0, tracking_error=None):
    risk, weights = problem.risk, cp.Variable(len(problem.start))
    covariance = risk.exposures @ risk.covariance @ risk.exposures.T + np.diag(risk.specific)
    active, trades = weights - problem.benchmark, weights - problem.start
    volatility = cp.norm(np.linalg.cholesky(covariance).T @ active)
    costs = problem.buy_cost @ cp.pos(trades) + problem.sell_cost @ cp.neg(trades) + problem.curvature @ trades**2
    utility = problem.expected @ weights - costs - problem.borrow_cost * cp.sum(cp.neg(weights))
    limits = [
        weights >= problem.lower,
        weights <= problem.upper,
        cp.sum(weights) == problem.net,
        cp.norm1(weights) <= min(problem.max_gross, 99),
        cp.norm1(trades) / 2 <= min(problem.max_turnover, 99),
        problem.in_index @ weights >= max(problem.min_in_index, -99),
        cp.abs(np.eye(SECTORS)[risk.sector].T @ active) <= problem.sector_band,
        cp.abs(risk.styles.T @ active) <= problem.style_band,
        volatility <= (tracking_error or 99),
    ]
    cp.Problem(cp.Maximize(100 * (utility - aversion / 2 * cp.quad_form(active, covariance))), limits).solve(
        cp.CLARABEL
    )
    return weights.value


@pytest.mark.parametrize("seed", range(20))
def test_solutions_agree_with_cvxpy(seed):
    problem = random_problem(seed)
    solution = optimize(problem)
    assert solution.solved
    assert solution.tracking_error <= problem.tracking_error
    np.testing.assert_allclose(solution.weights, by_cvxpy(problem, solution.aversion), atol=2e-5)
    # It is also the best portfolio of its tracking error, found as a cone.
    np.testing.assert_allclose(solution.weights, by_cvxpy(problem, tracking_error=solution.tracking_error), atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_tracking_error_that_binds_is_used(seed):
    problem = random_problem(seed)
    limit = 0.8 * optimize(replace(problem, tracking_error=0.2)).tracking_error
    assert 1 - TRACKING_TOLERANCE <= optimize(replace(problem, tracking_error=limit)).tracking_error / limit <= 1


@pytest.mark.parametrize("seed", range(6))
def test_an_impossible_mandate_still_gives_a_full_portfolio(seed):
    problem = replace(random_problem(seed), tracking_error=0.001, sector_band=0, style_band=0, max_turnover=1e-4)
    solution = optimize(problem)
    assert solution.solved
    assert solution.weights.sum() == pytest.approx(problem.net, abs=1e-6)
    assert ((solution.weights >= problem.lower) & (solution.weights <= problem.upper)).all()
    within_bounds = problem.start.clip(problem.lower, problem.upper)
    least_trading = np.abs(within_bounds - problem.start).sum() + abs(within_bounds.sum() - problem.net)
    if seed % 2 == 0:
        assert np.abs(solution.weights - problem.start).sum() == pytest.approx(max(least_trading, 2e-4), abs=1e-5)
