"""Days with more than `max_stocks`: samples in training, and summaries in attention."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from alphaloom.methods import as_method, fit_method, load_model
from alphaloom.methods.assessment import assess
from alphaloom.methods.networks import fingat
from alphaloom.methods.networks.common import model as network_model
from alphaloom.methods.networks.common import summaries
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.common.sampling import rankable_rows
from alphaloom.methods.networks.maple.attention import attend_to_summaries
from alphaloom.params import build_params
from tests.builders import quick_params, small_dataset

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format_1"
ATTENDING = [("maple", {"head": "maple"}), ("maple", {"head": "block"}), ("master", {})]


def fitted(method="maple", **settings):
    params = quick_params(**{f"maple__{key}": value for key, value in settings.items()})
    return fit_method(method, small_dataset(), params)


def network_of(method, max_stocks, settings):
    torch.manual_seed(0)
    sizes = {"width": 16, "window": 4, "max_stocks": max_stocks}
    return as_method(method, build_params({"maple": sizes | settings})).network().eval()


def market(stocks):
    """Windows that vary in three ways, as those of real stocks vary in few."""
    rng = np.random.default_rng(0)
    return (rng.standard_normal((stocks, 3)) @ rng.standard_normal((3, 32))).reshape(-1, 4, 8).astype(np.float32)


@pytest.mark.parametrize("method", ["maple", "ranklstm", "tips"])
def test_no_step_or_check_takes_more_than_max_stocks(method, monkeypatch):
    sizes = []
    forward = WindowNetwork.forward
    monkeypatch.setattr(WindowNetwork, "forward", lambda self, rows: sizes.append(len(rows)) or forward(self, rows))
    fitted(method, steps=2, max_stocks=12)
    assert set(sizes) == {12}


def test_samples_learn_the_planted_signal():
    assert assess(fitted(max_stocks=20).model, small_dataset(), ["test"])["test"]["ic"] > 0.08


def test_a_seed_repeats_its_samples_and_a_market_within_the_limit_is_taken_in_full():
    size = int(small_dataset().panel.universe.sum(axis=1).max())
    whole, within, sampled, again = (fitted(steps=3, max_stocks=limit).model.files() for limit in ("all", size, 12, 12))
    assert whole == within != sampled == again


def test_a_sample_can_be_ranked_even_if_few_stocks_have_labels():
    labels = np.full(500, np.nan, np.float32)
    labels[[7, 300]] = 0.1, -0.1
    for seed in range(20):
        rows = rankable_rows(labels, 10, np.random.default_rng(seed))
        assert {7, 300} <= set(rows)
        assert len(set(rows)) == len(rows) <= 10


def test_summaries_keep_the_markets_count_and_mean():
    states = torch.from_numpy(market(900)).transpose(0, 1) + 2
    means, log_counts = summaries.summarise(states)
    torch.testing.assert_close(log_counts.exp().sum(dim=1), torch.full((4,), 900.0))
    torch.testing.assert_close((log_counts.softmax(dim=1)[:, None] @ means)[:, 0], states.mean(dim=1))


@pytest.mark.parametrize("stocks", [1, 320, 700])
@pytest.mark.parametrize(("width", "size"), [(16, 1), (16, 100), (5, 1), (32, 1)])
def test_a_summary_counts_as_that_many_equal_stocks(stocks, width, size):
    torch.manual_seed(0)
    query, key, value = size * torch.randn(3, width, stocks), torch.randn(3, 9, width), torch.randn(3, 9)
    counts = torch.arange(1, 10)
    keys, values = (part.double().repeat_interleave(counts, dim=1) for part in (key, value))
    expected = (values[:, None] @ (keys @ query.double() / width**0.5).softmax(dim=1))[:, 0]
    ours = attend_to_summaries(query, key, value, counts.log())
    torch.testing.assert_close(ours, expected.float(), rtol=0, atol=1e-5 * size)


@pytest.mark.parametrize(("method", "settings"), ATTENDING)
def test_summaries_are_near_exact_attention_and_only_for_large_days(method, settings, monkeypatch):
    windows = market(400)
    exact, within, summarised = (network_of(method, limit, settings).alphas(windows) for limit in ("all", 400, 399))
    np.testing.assert_array_equal(within, exact)
    monkeypatch.setattr(summaries, "_BY_DISTANCE", 0.0)  # each summary is then the market's mean
    blind = network_of(method, 399, settings).alphas(windows)
    assert 0 < (summarised - exact).std(axis=1).mean() < (blind - exact).std(axis=1).mean() / 4


@pytest.mark.parametrize(("method", "settings"), ATTENDING)
def test_summaries_ignore_the_stocks_order_rounding_and_torchs_seed(method, settings):
    network = network_of(method, 100, settings)
    windows = market(400)
    order = np.random.default_rng(0).permutation(400)
    alphas = network.alphas(windows)
    torch.manual_seed(1)
    np.testing.assert_array_equal(network.alphas(windows), alphas)
    np.testing.assert_allclose(network.alphas(windows[order] * np.float32(1 + 2e-7)), alphas[:, order], atol=1e-5)
    assert np.isfinite(network.alphas(np.full_like(windows, np.nan))).all()


def test_fingats_running_sums_equal_its_matrix(monkeypatch):
    torch.manual_seed(0)
    layer = fingat.GraphAttention(8)
    nodes = 5 * torch.randn(200, 8, requires_grad=True)
    groups = torch.cat([torch.randint(4, (199,)), torch.tensor([9])])
    results = []
    for limit in (200, 0):
        monkeypatch.setattr(fingat, "_NODES_FOR_A_MATRIX", limit)
        out = layer(nodes, groups)
        results.append((out, *torch.autograd.grad(out.square().sum(), nodes)))
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


def test_a_days_scores_are_the_same_alone_in_any_block_and_once_saved(monkeypatch, tmp_path):
    model = fitted(steps=3, max_stocks=12).model
    panel = small_dataset().panel
    together = model.predict(panel, slice(300, 320))
    monkeypatch.setattr(network_model, "_BLOCK_CELLS", 7 * len(panel.symbols))
    np.testing.assert_allclose(model.predict(panel, slice(300, 320)), together, atol=1e-5)
    np.testing.assert_allclose(model.predict(panel, slice(311, 312))[0], together[11], atol=1e-5)

    model.save(tmp_path / "maple")
    assert json.loads((tmp_path / "maple/config.json").read_text())["settings"]["max_stocks"] == 12
    np.testing.assert_allclose(load_model(tmp_path / "maple").predict(panel, slice(300, 320)), together, atol=1e-5)


def test_a_day_with_no_members_has_no_scores():
    panel = small_dataset().panel
    member = panel.member.copy()
    member[301] = False
    scores = fitted(steps=1).model.predict(replace(panel, member=member), slice(300, 303))
    assert np.isfinite(scores).any(axis=1).tolist() == [True, False, True]


@pytest.mark.parametrize("name", ["maple", "master", "loom"])
def test_a_model_of_format_1_keeps_exact_attention(name):
    assert load_model(FORMAT_1 / "models" / name).fitted_by.max_stocks == "all"


@pytest.mark.parametrize("method", ["maple", "master", "loom", "mlp"])
def test_the_paper_preset_takes_every_stock(method):
    assert as_method(method, build_params({})).max_stocks == 800
    assert as_method(method, build_params({"preset": "paper"})).max_stocks == "all"
