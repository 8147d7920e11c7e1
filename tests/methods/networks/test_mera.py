"""What is particular to MERA."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from alphaloom.methods import fit_method
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import day_number
from alphaloom.methods.networks.mera import Mera
from alphaloom.params import Params
from tests.builders import small_dataset

SMALL = Mera(width=16, window=6, steps=4, bank=500)


@pytest.fixture(scope="module")
def model():
    return fit_method(SMALL, small_dataset(), Params()).model


@pytest.fixture(scope="module")
def train():
    return WindowBatches(small_dataset(), "train", SMALL, dated=True)


def test_the_bank_holds_training_windows_dated_by_the_close_that_settles_their_label(model, train):
    bank, dates = model.network.bank, day_number(small_dataset().panel.dates)
    assert len(bank.keys) == 500
    assert set(bank.deciles.tolist()) == set(range(10))
    assert bank.resolved[0] == dates[train.days[0] + 1 + 5]
    assert bank.resolved[-1] <= dates[small_dataset().days("train").stop - 1]
    # The keys come from the encoder that the queries do, which training has left alone.
    windows = torch.from_numpy(train.inputs(train.days[0]))
    queries = model.network.key_encoder(model.network.scaler(windows[..., :8]))[:, -1]
    assert torch.cdist(bank.keys[:50], queries).amin(dim=1).max() < 0.01


@pytest.mark.parametrize("training", [False, True])
def test_only_labels_that_have_resolved_change_a_score(model, train, training):
    day = train.days[200]

    def scores(changed):
        network = deepcopy(model.network).train(training)
        network.bank.deciles[changed] = 9 - network.bank.deciles[changed]
        torch.manual_seed(0)
        return network(torch.from_numpy(train.inputs(day)))[:, 0]

    resolved = model.network.bank.resolved <= float(day_number(small_dataset().panel.dates)[day])
    assert 0 < resolved.sum() < len(resolved)
    assert torch.equal(scores(~resolved), scores(slice(0)))
    assert (scores(resolved) != scores(slice(0))).all()


def test_a_day_before_any_label_has_resolved_is_scored(model, train):
    assert np.isfinite(model.network.alphas(train.inputs(train.days[0]))).all()


def test_a_stock_is_scored_on_its_own(model, train):
    windows = train.inputs(train.days[-1])
    np.testing.assert_allclose(model.network.alphas(windows[:3]), model.network.alphas(windows)[:, :3], atol=1e-5)


def test_a_prediction_trains_the_gate_and_just_one_expert(model, train):
    network = deepcopy(model.network).train()
    network(torch.from_numpy(train.inputs(train.days[-1])))[0, 0].backward()
    gradients = [expert.weight_ih_l0.grad for expert in network.experts]
    assert sum(gradient is not None and bool(gradient.any()) for gradient in gradients) == 1
    assert network.gate.weight.grad.any()
