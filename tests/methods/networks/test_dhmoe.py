"""What is particular to our reading of DHMoE."""

import pytest
import torch

from alphaloom.methods import fit_method
from alphaloom.methods.networks.dhmoe import Dhmoe
from alphaloom.params import Params
from tests.builders import small_dataset


def network_of(diffusion_steps=3):
    torch.manual_seed(0)
    return Dhmoe(width=16, window=8, diffusion_steps=diffusion_steps).network()


def test_each_leaf_reads_one_modality_over_its_own_days():
    network, windows = network_of(diffusion_steps=0), torch.randn(4, 8, 8, requires_grad=True)
    spans = [(days, features) for features in (slice(0, 4), slice(4, 5), slice(5, 8)) for days in (2, 4, 8)]
    for leaf, (days, features) in zip(network.predict(windows)[0, 2:], spans, strict=True):
        expected = torch.zeros(4, 8, 8, dtype=torch.bool)
        expected[0, -days:, features] = True
        assert torch.equal(torch.autograd.grad(leaf, windows, retain_graph=True)[0] != 0, expected)


@pytest.mark.parametrize("diffusion_steps", [0, 3])
def test_the_other_stocks_reach_a_score_only_through_the_root(diffusion_steps):
    network, windows = network_of(diffusion_steps).eval(), torch.randn(6, 8, 8)
    rally = torch.cat([windows[:1], windows[1:] + 2])
    assert torch.equal(network(windows)[0], network(rally)[0]) == (diffusion_steps == 0)


def test_scores_start_from_the_stored_noise_and_training_from_fresh_noise():
    network, windows = network_of().eval(), torch.randn(6, 8, 8)
    scores = network(windows)
    assert torch.equal(network(windows), scores)
    network.state_dict()["noise"].normal_()
    assert not torch.equal(network(windows), scores)
    network.train().branches.eval()  # no dropout
    assert not torch.equal(network(windows)[:, 0], network(windows)[:, 0])


def test_the_score_trains_every_step_of_the_diffusion():
    network = network_of()
    network(torch.randn(6, 8, 8))[:, 0].sum().backward()
    assert network.root.step_tokens.grad.flatten(1).any(dim=1).all()


def test_a_fit_says_that_it_is_our_reading(caplog):
    fit_method(Dhmoe(width=8, window=4, steps=1, diffusion_steps=0), small_dataset(), Params())
    assert "our reading of DHMoE" in caplog.text
