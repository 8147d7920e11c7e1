"""What is particular to each of MAPLE's rivals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from alphaloom.methods import as_method, fit_method, load_model
from alphaloom.methods.networks import fingat, stockmixer, tips
from alphaloom.methods.networks.common.losses import pairwise_hinge
from alphaloom.params import build_params
from tests.builders import dataset_from, quick_params, small_bars


def small(method, **settings):
    return as_method(method, build_params({"maple": {"width": 16, "window": 11, "alphas": 3}})).with_settings(settings)


@pytest.fixture
def windows():
    torch.manual_seed(0)
    return torch.randn(30, 11, 8)


@pytest.mark.parametrize(
    "method", ["ranklstm", "master", "stockmixer", "fingat", "alphamix", "tips", "ci_sthpan", "dhmoe", "seed_ensemble"]
)
def test_the_order_and_number_of_stocks_are_free(method, windows):
    network, order = small(method).network().eval(), torch.randperm(30)
    torch.testing.assert_close(network(windows[order]), network(windows)[order], atol=1e-5, rtol=0)
    assert network(windows[:1]).isfinite().tolist() == [[True] * network.outputs]


def test_ranklstms_hinge_charges_only_pairs_in_the_wrong_order():
    labels = torch.tensor([1.0, 2.0, 4.0])
    assert pairwise_hinge(10 * labels, labels) == 0
    assert pairwise_hinge(torch.tensor([0.0, 3.0, 1.0]), labels) == pytest.approx(2 * (2 * 2) / 9)


def test_masters_gates_follow_the_market(windows):
    network = small("master").network()
    calm, rising = network.gates(windows), network.gates(windows + 2)
    torch.testing.assert_close(calm.mean(), torch.tensor(1.0))
    assert (calm - rising).abs().max() > 0.05


def test_stockmixer_mixes_no_later_day_into_an_earlier_one(windows):
    mixer = stockmixer.Mixer(11, 16)
    mixer(windows).square().sum().backward()
    assert mixer.days.grad.triu(1).count_nonzero() == 0 < mixer.days.grad.tril().count_nonzero()


def test_fingat_attends_within_a_sector_only():
    attention, nodes, groups = fingat.GraphAttention(16), torch.randn(6, 16), torch.tensor([0, 0, 0, 1, 1, 1])
    changed = (attention(nodes + 3 * torch.eye(6)[0, :, None], groups) != attention(nodes, groups)).any(dim=1)
    assert changed.tolist() == [True] * 3 + [False] * 3


def test_fingat_keeps_the_users_sectors_for_scoring(tmp_path):
    symbols = small_bars()["symbol"].unique()[:60].astype(str)
    pd.DataFrame({"Symbol": symbols, "Sector": ["Banks", "banks", "Energy"] * 20}).to_csv(
        tmp_path / "s.csv", index=False
    )
    dataset = dataset_from(small_bars(), data__sectors=tmp_path / "s.csv")
    model = fit_method("fingat", dataset, quick_params(maple__steps=5)).model
    model.save(tmp_path / "fingat")
    loaded, bare, today = load_model(tmp_path), replace(dataset.panel, groups={}), slice(-1, None)
    assert set(loaded.sectors.values()) == {"banks", "energy"}
    scores = loaded.score(bare, today).frame["score"]
    np.testing.assert_array_equal(scores, model.score(dataset.panel, today).frame["score"])
    assert (scores != replace(loaded, sectors={}).score(bare, today).frame["score"]).any()


@pytest.mark.parametrize(("doubts", "called"), [((-9, 9, 9), 1), ((9, -9, 9), 2), ((9, 9, 9), 4)])
def test_alphamix_calls_experts_until_a_router_is_sure(windows, doubts, called):
    network = small("alphamix", dropout=0).network()
    for router, doubt in zip(network.routers, doubts, strict=True):
        router.bias.data.fill_(doubt)
    returns = network(windows)[:, :called]
    torch.testing.assert_close(network.eval()(windows)[:, 0], returns.mean(dim=1))


def test_tips_teachers_see_time_differently():
    bias = {prior: tips.Teacher(small("tips"), prior).bias()[0] for prior in tips.PRIORS}
    assert bias["past"][3].isfinite().tolist() == [True] * 4 + [False] * 7
    assert (bias["alibi"][-1].diff() > 0).all()
    assert (bias["periodic"][-1] > 0.99).nonzero().flatten().tolist() == [0, 5, 10]
    assert bias["learnt"].requires_grad
    assert not bias["plain"].any()


@pytest.mark.parametrize("prior", ["past", "future", "alibi", "learnt"])
def test_a_tips_teacher_equals_two_plain_layers_under_its_bias(prior, windows):
    teacher = tips.Teacher(small("tips", dropout=0), prior)
    for parameter in teacher.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    backbone, bias, positions, read = teacher.backbone, teacher.bias(), teacher.backbone.positions, -1
    if prior == "future":
        bias, positions, read = bias.mT, positions.flip(0), 0
    states = backbone.embedding(windows) + positions
    for layer in (backbone.first, backbone.last):
        states = layer(states, bias.repeat(len(windows), 1, 1))
    torch.testing.assert_close(teacher(windows), teacher.out(states[:, read]), atol=1e-5, rtol=0)


def test_the_tips_student_sees_no_true_label():
    dataset = dataset_from(small_bars())
    teacher = fit_method("one_alpha", dataset, quick_params(maple__steps=1)).model
    batches = tips.TeacherBatches(dataset, as_method("tips", quick_params()), [teacher.network])
    expected = teacher.score(dataset.panel, slice(100, 101)).frame["score"]
    np.testing.assert_allclose(batches.labels(100), expected, atol=1e-5)


def test_the_members_of_a_seed_ensemble_share_no_weights(windows):
    network = small("seed_ensemble").network()
    network(windows)[:, 0].square().sum().backward()
    assert [bool(member.head.weight.grad.any()) for member in network.members] == [True, False, False]


@pytest.mark.parametrize("method", ["ci_sthpan", "mera", "dhmoe"])
def test_an_extra_field_reaches_the_scores_of_a_saved_model(method, tmp_path):
    bars = small_bars()
    dataset = dataset_from(bars.assign(mood=np.random.default_rng(0).random(len(bars))), data__fields=["mood"])
    model = fit_method(method, dataset, quick_params(**{f"{method}__steps": 3})).model
    model.save(tmp_path / "model")
    saved, panel, days = load_model(tmp_path / "model"), dataset.panel, slice(-2, None)
    scores = saved.score(panel, days).frame["score"]
    np.testing.assert_array_equal(scores, model.score(panel, days).frame["score"])
    opposite = replace(panel, fields={**panel.fields, "mood": 1 - panel.fields["mood"]})
    assert not np.allclose(saved.score(opposite, days).frame["score"], scores)
