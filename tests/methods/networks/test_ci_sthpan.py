"""What is particular to CI-STHPAN."""

import torch
from torch.nn import functional

from alphaloom.methods import Run
from alphaloom.methods.networks.ci_sthpan import CiSthpan, HypergraphAttention, hyperedges
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.pretraining import MaskedAutoencoder
from tests.builders import small_dataset

SMALL = CiSthpan(width=16, window=11, layers=1, neighbours=3, dropout=0, steps=4)


def test_every_day_of_every_channel_reaches_the_score_through_the_encoder():
    torch.manual_seed(0)
    network, windows = SMALL.network(), torch.randn(12, 11, 8, requires_grad=True)
    network.head.weight.data.normal_()
    network.predict(windows)[0].backward()
    assert windows.grad[0].all()


def test_a_channel_hears_only_the_stocks_that_moved_like_it_in_that_channel():
    torch.manual_seed(0)
    encoder, windows = SMALL.encoder(), torch.randn(12, 11, 8)
    windows[6:, :, 0] += 50  # two groups, far apart in the first channel
    windows.requires_grad_()
    encoder(windows)[0, 0, :, 0].sum().backward()
    heard = windows.grad.any(dim=1)
    assert heard[1:6, 0].any()
    assert not heard[6:].any()
    assert not heard[:, 1:].any()


def test_hypergraph_attention_equals_a_loop_over_edges():
    torch.manual_seed(0)
    layer, nodes = HypergraphAttention(8, heads=2), torch.randn(6, 8)
    members, _ = hyperedges(nodes[..., None], 3)
    received, degrees = torch.zeros(6, 8), torch.zeros(6, 1)
    for edge in members:
        degrees[edge] += 1
        for head, projected in enumerate(layer.project(nodes[edge]).chunk(2, dim=1)):
            logits = projected @ layer.of_member[head] + projected.sum(dim=0) @ layer.of_edge[head]
            attention = functional.leaky_relu(logits, 0.2).softmax(dim=0)
            received[edge] += torch.outer(attention, attention @ projected / 3) / 2
    torch.testing.assert_close(layer(nodes, members, torch.ones(6, 3)), layer.norm(nodes + received / degrees))


def test_a_hidden_patch_is_hidden_from_the_encoder():
    torch.manual_seed(0)
    encoder, windows = SMALL.encoder(), torch.randn(1, 11, 8)
    reordered = torch.cat([windows[:, :-4], windows[:, -4:].flip(1)], dim=1)
    hidden = torch.tensor([[False], [False], [True]])
    torch.testing.assert_close(encoder(windows, hidden), encoder(reordered, hidden))
    assert not torch.allclose(encoder(windows), encoder(reordered), atol=0.01)
    assert MaskedAutoencoder(encoder)(torch.randn(5, 11, 8)).shape == (5, 1)


def test_the_head_learns_alone_on_the_pretrained_encoder_and_then_all_is_free():
    train = WindowBatches(small_dataset(), "train", SMALL)
    network = SMALL.starting_point(train, Run())()
    torch.testing.assert_close(network.encoder.state_dict(), SMALL.pretrained(train, Run()).encoder.state_dict())
    assert all(parameter.requires_grad for parameter in network.parameters())
