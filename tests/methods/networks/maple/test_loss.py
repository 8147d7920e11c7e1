from math import exp, sqrt

import pytest
import torch

from alphaloom.methods import as_method
from alphaloom.methods.networks.maple.loss import MapleLoss, soft_ranks
from alphaloom.params import MapleParams, build_params

# Three evenly spaced values become -h, 0, h whatever the squashing, so each rho is a simple fraction.
LABELS, HALF = torch.tensor([-0.1, 0.0, 0.1]), sqrt(0.5)
SAME, SWAPPED, REVERSED = [1.0, 2, 3], [2.0, 1, 3], [3.0, 2, 1]


def losses(*alphas, tails="top", **settings):
    loss = MapleLoss(MapleParams(alphas=len(alphas), **settings), tails)
    return {name: value.item() for name, value in loss(torch.tensor(alphas).T, LABELS).items()}


def test_soft_ranks_by_hand():
    assert soft_ranks(torch.tensor([SAME]).T).flatten().tolist() == pytest.approx([-HALF, 0, HALF], abs=1e-6)
    squashed = torch.tensor([1 / (1 + exp(-1.83 * x / (2 * sqrt(10 / 3)))) - 0.5 for x in (-2, -1, 1, 2)])
    torch.testing.assert_close(soft_ranks(torch.tensor([[-2.0], [-1], [1], [2]]))[:, 0], squashed / squashed.norm())


def test_spearman_by_hand():
    assert losses(SAME, SWAPPED, REVERSED)["spearman"] == pytest.approx(-(1 + 0.5 - 1) / 3, abs=1e-6)


def test_extreme_by_hand():
    # c = 1 and delta = 0.8, so the best stock has z = sigmoid(2) and the others sigmoid(-8).
    coverage, rest = 1 + 2 * 0.8 / 3, (1 + exp(-2)) / (1 + exp(8))
    assert losses(SAME)["extreme"] == pytest.approx(-coverage * (0.5 + 0.5 * rest), abs=1e-6)
    assert losses(SWAPPED)["extreme"] == pytest.approx(-coverage * 0.5, abs=1e-6)


def test_both_tails_share_the_extreme_weight():
    # SWAPPED has the winner right, and gives the loser a middling score, which earns nothing.
    assert losses(SAME, tails="both")["extreme"] == pytest.approx(losses(SAME)["extreme"], abs=1e-6)
    assert losses(SWAPPED, tails="both")["extreme"] == pytest.approx(losses(SWAPPED)["extreme"] / 2, abs=1e-3)


@pytest.mark.parametrize(("preset", "pays"), [("default", False), ("paper", True)])
def test_only_the_papers_loss_pays_for_volatility(preset, pays):
    torch.manual_seed(0)
    volatility = torch.linspace(0.2, 2, 300)
    labels = volatility * torch.randn(300)
    network = as_method("maple", build_params({"preset": preset, "maple.alphas": 1})).network()
    # A day and its mirror image, so that volatility says nothing of the mean return.
    loss = sum(network.losses(volatility[:, None], sign * labels)["loss"].item() for sign in (1, -1)) / 2
    assert loss < -0.1 if pays else loss == pytest.approx(0, abs=1e-5)


def test_diversity_by_hand_counts_an_opposite_as_a_copy():
    assert losses(SAME, SWAPPED, REVERSED)["diversity"] == pytest.approx((0.5 + 1 + 0.5) / 3, abs=1e-6)
    assert losses(SAME)["diversity"] == 0


def test_the_loss_is_the_weighted_sum():
    terms = losses(SAME, SWAPPED, extreme_weight=2, diversity_weight=0.3)
    assert terms["loss"] == pytest.approx(terms["spearman"] + 2 * terms["extreme"] + 0.3 * terms["diversity"])


def test_sharpness_and_margin_are_learnt_and_constant_predictions_are_safe():
    loss, predictions = MapleLoss(MapleParams(alphas=2)), torch.tensor([SAME, [1.0] * 3]).T.requires_grad_()
    loss(predictions, LABELS)["loss"].backward()
    assert loss.margin.grad[0] != 0
    assert loss.sharpness.grad[0] != 0
    assert predictions.grad.isfinite().all()
