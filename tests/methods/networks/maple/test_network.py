import pytest
import torch

from alphaloom.methods.networks.common import backbones
from alphaloom.methods.networks.common.layers import Dropout
from alphaloom.methods.networks.maple.method import MapleNetwork
from alphaloom.params import MapleParams
from benchmarks.plain_maple import PlainMaple

HEADS = ["maple", "attention", "mlp", "block", "linear"]
VARIANTS = [{"backbone": name} for name in backbones.BACKBONES] + [
    {"head": name, "capacity_scaling": False} for name in HEADS
]


def build(stocks=30, **settings):
    torch.manual_seed(0)
    return (
        MapleNetwork(MapleParams(dropout=0, **settings)),
        torch.randn(stocks, 20, 8),
        torch.randn(stocks).round(decimals=1),
    )


def test_outputs_and_gradients_equal_those_of_the_plain_network():
    ours, windows, labels = build()
    for parameter in ours.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)  # biases start at 0, which would hide a slip
    plain = PlainMaple(ours)
    torch.testing.assert_close(ours(windows), plain(windows), atol=1e-5, rtol=0)
    for network in (ours, plain):
        network.losses(network(windows), labels)["loss"].backward()
    for mine, theirs in zip(ours.parameters(), plain.parts.parameters(), strict=True):
        torch.testing.assert_close(mine.grad, theirs.grad, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_reordering_stocks_reorders_outputs_and_leaves_the_loss(settings):
    network, windows, labels = build(**settings)
    order = torch.randperm(len(labels))
    plain, reordered = network(windows), network(windows[order])
    torch.testing.assert_close(reordered, plain[order], atol=1e-5, rtol=0)
    torch.testing.assert_close(
        network.losses(reordered, labels[order]), network.losses(plain, labels), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("backbone", backbones.BACKBONES)
def test_a_backbone_sees_its_whole_window(backbone):
    network, windows, _ = build(backbone=backbone)
    network(windows.requires_grad_())[:, 0].square().sum().backward()
    assert (windows.grad.abs().sum(dim=(0, 2)) > 0).all()


def test_mamba_equals_its_library():
    network, windows, _ = build(backbone="mamba")
    ours = network.backbone
    torch.testing.assert_close(ours(windows), ours.blocks(ours.embedding(windows))[:, -1], atol=1e-5, rtol=0)


def test_capacity_grows_with_the_alphas():
    head = build()[0].head
    assert (head.intra[0].out_features, head.inter.query.out_features, head.inter.value.out_features) == (192, 384, 24)


def test_a_large_universe_in_parts_gives_the_same_gradient(monkeypatch):
    gradients = []
    for at_once in (1024, 16):
        monkeypatch.setattr(backbones, "_STOCKS_AT_ONCE", at_once)
        network, windows, labels = build()
        network.losses(network(windows), labels)["loss"].backward()
        gradients.append(network.backbone.embedding.weight.grad)
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(1001, 200))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.004)
    assert dropped.mean() == pytest.approx(1, abs=0.004)
