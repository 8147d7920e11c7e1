from math import log

import numpy as np
import pytest

from alphaloom.evaluation.objectives import (
    alpha_covariance,
    diversity_entropy,
    perturbation_noise,
    signal_objectives,
)


def objectives(signal, noise=0.0):
    signal = np.array(signal, np.float32)
    return signal_objectives(signal, ~np.isnan(signal), np.broadcast_to(np.float32(noise), signal.shape))


def test_rre_by_hand():
    assert objectives([[1, 2, 3], [4, 5, 6]])["rre"] == pytest.approx(1)
    divergence = 3 / 6 * log(3 / 1) + 1 / 6 * log(1 / 3)  # ranks 3,2,1 after 1,2,3
    assert objectives([[1, 2, 3], [3, 2, 1]])["rre"] == pytest.approx((1 + 1 / (1 + divergence)) / 2)


def test_pfs_by_hand():
    assert objectives([[1, 2, 3, 4]])["pfs"] == pytest.approx(1)
    # The noise swaps one neighbouring pair of four: 1 - 6 * 2 / (4 * 15).
    assert objectives([[1, 2, 3, 4]], [1.5, 0, 0, 0])["pfs"] == pytest.approx(0.8)


def test_pfs_noise_has_the_variance_of_returns():
    labels = np.random.default_rng(0).normal(0, 0.1, (400, 500)).astype(np.float32)
    assert perturbation_noise(labels, np.random.default_rng(1)).std() == pytest.approx(0.1, rel=0.05)


def test_dh_by_hand():
    assert diversity_entropy(np.eye(1)) == 0
    assert diversity_entropy(np.eye(3)) == pytest.approx(1)
    assert diversity_entropy(np.ones((3, 3))) == pytest.approx(0, abs=1e-9)
    assert diversity_entropy(np.array([[1, 0.5], [0.5, 1]])) == pytest.approx(
        -(0.75 * log(0.75) + 0.25 * log(0.25)) / log(2)
    )


def test_alpha_covariance_is_the_mean_daily_correlation():
    rising, mixed = np.array([[1, 2, 3], [1, 2, 3.0]]), np.array([[1, 2, 3], [1, 3, 2.0]])
    np.testing.assert_allclose(
        alpha_covariance([rising, mixed], np.ones((2, 3), bool)), [[1, 0.75], [0.75, 1]], rtol=1e-6
    )
