"""What is particular to each of AlphaPareto's rival searches."""

from copy import deepcopy
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import torch

from alphaloom.errors import InputError
from alphaloom.formulas import Grammar, parse
from alphaloom.methods import Run, fit_method
from alphaloom.methods.searches.alphaforge.combiner import DynamicModel
from alphaloom.methods.searches.alphaforge.method import review
from alphaloom.methods.searches.alphaforge.networks import Generator, Predictor
from alphaloom.methods.searches.alphaqcm.method import QLearner
from alphaloom.methods.searches.alphaqcm.networks import ActionValues, spread_of
from alphaloom.methods.searches.common.search import PoolSearch
from alphaloom.methods.searches.gp import CHANCES, Breeder
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import panel_from, quick_params, small_bars, small_dataset

GRAMMAR = Grammar("scale_free", ["open", "close", "volume"])


def at_random(rng):
    return lambda written, masks: np.where(masks, rng.random(masks.shape), -1).argmax(axis=1)


@pytest.mark.parametrize("method", ["random", "gp", "alphaqcm", "alphaforge"])
def test_a_budget_of_formulas_is_met_exactly(method):
    assert (
        fit_method(method, small_dataset(), quick_params(discover__formulas=150)).figures["search"]["formulas"] == 150
    )


def test_alphagen_is_paid_the_pools_ic_and_needs_no_encoder():
    curve = fit_method("alphagen", small_dataset(), quick_params(discover__encoder="no/such-model")).curve
    assert (curve["lambda_ic"] == 1).all()
    last = curve.iloc[-1]
    assert last["reward"] == pytest.approx((1 - last["unusable"]) * last["train_ic"] - last["unusable"], abs=0.02)


@pytest.mark.parametrize("kind", CHANCES)
def test_gp_breeds_only_what_the_grammar_allows(kind):
    rng = np.random.default_rng(0)
    parents = list(islice(GRAMMAR.random_formulas(rng), 60))
    children = [Breeder(GRAMMAR, rng).child(kind, *pair) for pair in zip(parents, reversed(parents), strict=True)]
    assert all(child.power == 0 and child.lookback <= 100 for child in children)
    changed = np.mean([child != parent for child, parent in zip(children, parents, strict=True)])
    assert changed == 0 if kind == "copy" else changed > 0.4


def test_gp_improves_on_its_founders():
    curve = fit_method("gp", small_dataset(), quick_params(discover__steps=5000, gp__population=60)).curve
    assert curve["mean_fitness"].iloc[-1] > 2 * curve["mean_fitness"][0]


def test_qcm_reads_the_standard_deviation_from_skewed_quantiles():
    z = torch.special.ndtri((torch.arange(32) + 0.5) / 32)
    torch.testing.assert_close(spread_of(torch.stack([3 + 2 * z, 0.5 * z + 0.1 * (z**2 - 1)])), torch.tensor([2, 0.5]))


@pytest.mark.parametrize("outputs", [1, 8])
def test_qcm_carries_the_final_reward_back_to_the_first_token(outputs):
    torch.manual_seed(0)
    grammar = Grammar("scale_free", ["open", "close", "volume"], max_tokens=6)
    episodes = grammar.write(64, at_random(np.random.default_rng(0)))
    actions, masks = torch.from_numpy(episodes.actions), torch.from_numpy(episodes.masks)
    network = ActionValues(grammar.stop + 1, 6, outputs)
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(120):
        optimizer.zero_grad()
        network.losses(deepcopy(network), actions, masks, (actions[:, 0] == 2).float()).mean().backward()
        optimizer.step()
    first = network(actions[:1, :0])[0, 0].mean(dim=-1)
    assert first[2] > 0.7 > 0.4 > first[:2].max()


def test_qcms_bonus_steers_it_to_the_uncertain_action():
    params = quick_params(alphaqcm__bonus=100)
    with PoolSearch(small_dataset().without_test(), params.discover, "raw", 0) as search:
        learner = QLearner(search, params.alphaqcm, Run())
    learner.networks[1].head[-1].bias.data.view(-1, 32)[3] += torch.linspace(-1, 1, 32)
    masks = np.ones((2, search.grammar.stop + 1), bool)
    masks[1, 3] = False
    chosen = learner.choose(0, np.random.default_rng(0), np.empty((2, 0), int), masks)
    assert chosen[0] == 3 != chosen[1]


def test_forges_generator_learns_to_write_what_the_predictor_likes():
    torch.manual_seed(0)
    generator, predictor, liked = Generator(GRAMMAR), Predictor(GRAMMAR), 2  # $volume
    before = torch.from_numpy(generator.draw(400)[0].actions)
    predictor.learn(before, (before == liked).sum(dim=1).float(), 100)
    generator.learn(predictor, 15)
    after = generator.draw(400)[0]
    assert (after.actions == liked).mean() > 1.5 * (before == liked).float().mean()
    assert all(formula.power == 0 for formula in after.formulas)


def test_forges_zoo_takes_the_strong_and_unlike():
    one, other, third = np.random.default_rng(0).normal(0, 0.1, (3, 2000))
    zoo, scores = review(np.array([one + 0.05, -one - 0.08, other + 0.04, third + 0.01]), 10)
    assert zoo == [1, 2]
    np.testing.assert_allclose(scores, [0, 0.08, 0.04, 0.01], atol=0.005)


def test_forges_weights_go_on_after_the_fit_as_if_it_had_run_longer():
    dataset, zoo = small_dataset(), [parse(text) for text in (*PLANTED_ALPHAS, "$high / $low")]
    short, long = (DynamicModel.fitted(zoo, -np.ones(4), data, 10, "raw") for data in (dataset.without_test(), dataset))
    pd.testing.assert_frame_equal(
        *(model.score(dataset.panel, slice(None)).frame for model in (short, long)), atol=1e-6
    )
    assert (long.weights[-1, :3] < 0).all()
    assert (long.weights[-1] != short.weights[-1]).any()
    with pytest.raises(InputError, match="keeps learning, so it needs bars from 70 trading days before 2020-04-10"):
        short.score(panel_from(small_bars().query("date > '2020-04-01'")), slice(-1, None))
