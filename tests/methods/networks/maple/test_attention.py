import pytest
import torch

from alphaloom.compute.threads import limit_threads
from alphaloom.methods.networks.maple.attention import attend


def with_gradients(function, stocks, width, size, dtype):
    generator = torch.Generator().manual_seed(stocks)
    *parts, direction = (torch.randn(3, stocks, *end, generator=generator) for end in ([width], [width], [], []))
    query, key, value = (part.to(dtype).requires_grad_() for part in (size * parts[0], parts[1] + 1, parts[2]))
    out = function(query, key, value)
    return [part.float() for part in (out, *torch.autograd.grad(out, (query, key, value), direction.to(dtype)))]


def plain(query, key, value):
    return ((query @ key.mT / key.shape[-1] ** 0.5).softmax(dim=-1) @ value[..., None])[..., 0]


@pytest.mark.parametrize("stocks", [1, 2, 64, 320, 321, 700])
@pytest.mark.parametrize(("width", "size"), [(16, 1), (16, 100), (1, 100), (5, 1), (32, 1)])
def test_it_equals_a_float64_softmax_and_so_do_its_gradients(stocks, width, size):
    expected = with_gradients(plain, stocks, width, size, torch.float64)
    for ours, theirs in zip(with_gradients(attend, stocks, width, size, torch.float32), expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=5e-6 * size * max(1, theirs.abs().max().item()))


def test_threads_change_no_bit():
    alone = with_gradients(attend, 700, 16, 1, torch.float32)
    limit_threads(2)
    torch.testing.assert_close(with_gradients(attend, 700, 16, 1, torch.float32), alone, rtol=0, atol=0)


def test_an_input_that_is_not_a_number_gives_none():
    query = torch.full((1, 5, 16), torch.nan)
    assert attend(query, torch.ones(1, 5, 16), torch.ones(1, 5)).isnan().all()
