"""What `preset: paper` restores in AlphaPareto's policy and reward."""

from itertools import islice

import numpy as np
import pytest
import torch

from alphaloom.evaluation.objectives import code_spread
from alphaloom.methods import Run, as_method
from alphaloom.methods.assessment import score_figures
from alphaloom.methods.searches.common.search import OBJECTIVES, PoolSearch
from tests.builders import panel_of, quick_params, small_dataset


def agent_of(method, preset):
    method = as_method(method, quick_params(preset=preset, discover__encoder="noise"))
    with PoolSearch(small_dataset(), method, "raw", 0) as search:
        return method.proposer(search, Run())


@pytest.mark.parametrize("method", ["alphapareto", "alphagen"])
def test_it_restores_gaes_lambda(method):
    assert [agent_of(method, preset).ppo.rollout_buffer.gae_lambda for preset in ("default", "paper")] == [1, 0.95]


def test_a_written_lambda_beats_it():
    assert quick_params(preset="paper", discover__ppo__gae_lambda=1).discover.ppo.gae_lambda == 1


@pytest.mark.parametrize(("preset", "offset"), [("default", 1), ("paper", 0)])
def test_it_restores_the_plain_product_of_draft_and_pool(preset, offset):
    agent = agent_of("alphapareto", preset)
    view, seen = agent.view.eval(), {}
    view.draft_network.register_forward_hook(lambda _, __, output: seen.update(draft=output))
    view.fusion_network.register_forward_pre_hook(lambda _, inputs: seen.update(fused=inputs[0]))
    view(torch.tensor(agent.environments.reset()))
    torch.testing.assert_close(seen["fused"], seen["draft"] * (offset + view.pool_network(view.pool)))


@pytest.mark.parametrize("encoder", ["none", "noise"])
def test_fusion_is_read_only_with_an_encoder(encoder):
    method = as_method("alphapareto", quick_params(discover__encoder=encoder))
    assert method.reads("discover.fusion") == (encoder != "none")


@pytest.mark.parametrize(("preset", "binds"), [("default", False), ("paper", True)])
def test_its_noise_makes_the_target_for_pfs_bind(preset, binds):
    agent = agent_of("alphapareto", preset)
    agent.search.offer_all(islice(agent.search.grammar.random_formulas(np.random.default_rng(0)), 10))
    assert (agent.search.objectives()[OBJECTIVES.index("pfs")] < agent.settings.palette.pfs) == binds


def test_the_codes_noise_is_as_large_as_zero_filled_zscores():
    labels = np.array([[0.1, -0.1, np.nan, np.nan], [np.nan, 0.3, 0.1, np.nan]])
    assert code_spread(labels) == pytest.approx(np.std([[1, -1, 0], [0, 1, -1]]))


def test_pfs_is_reported_under_both_noises():
    scores, returns = np.random.default_rng(0).standard_normal((2, 100, 300), np.float32)
    panel = panel_of(close=np.ones((100, 300)), volume=np.ones((100, 300)))
    figures = score_figures(scores, 0.1 * returns, panel, slice(0, 100), 20)
    assert figures["pfs"] == pytest.approx(0.998, abs=0.002)
    assert figures["pfs_code"] == pytest.approx(0.775, abs=0.02)
