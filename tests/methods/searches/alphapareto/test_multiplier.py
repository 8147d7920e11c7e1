from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphaloom.methods.searches.alphapareto.multiplier import MAX_MULTIPLIER, Multiplier, reward_weights, solve_dual
from alphaloom.params import DiscoverParams

PALETTE = np.array([0.09, 0.95, 0.93, 0.80])


def test_the_dual_by_hand():
    # With rewards 0 and 1 equally often, the tilted mean e^l / (1 + e^l) meets 0.75 at l = log 3.
    rewards = np.array([[0.0, 1.0], [1.0, 1.0]])
    np.testing.assert_allclose(solve_dual(rewards, np.array([0.75, 0.5])), [log(3), 0], atol=1e-6)


def test_it_stays_bounded_when_the_palette_cannot_be_met():
    assert solve_dual(np.array([[0.03, 0.9, 0.9, 0.5]]), PALETTE).tolist() == [MAX_MULTIPLIER] * 4


def test_a_met_palette_still_rewards_ic():
    assert reward_weights(solve_dual(np.array([[0.12, 0.98, 0.96, 0.85]]), PALETTE)).tolist() == [1, 0, 0, 0]


@given(st.integers(0, 10_000))
def test_a_pool_that_is_better_on_all_four_earns_more(seed):
    rng = np.random.default_rng(seed)
    weights = reward_weights(solve_dual(PALETTE + rng.normal(0, 0.05, (20, 4)), PALETTE))
    pool = rng.random(4)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert weights @ (pool + rng.uniform(1e-6, 0.1, 4)) > weights @ pool


@pytest.mark.parametrize(
    ("reward", "weights"), [("ic", [1, 0, 0, 0]), ("equal", [0.25] * 4), ("pareto", [1 / 6, 0, 0, 5 / 6])]
)
def test_each_reward_setting(reward, weights):
    multiplier = Multiplier(DiscoverParams(reward=reward))
    multiplier.recent.append(np.array([0.1, 0.99, 0.99, 0.5]))
    multiplier.solve()
    np.testing.assert_allclose(multiplier.weights, weights)
