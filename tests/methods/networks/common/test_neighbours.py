import pytest
import torch

from alphaloom.methods.networks.common.neighbours import attention_over, nearest


@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_are_those_of_a_full_sort(seed):
    torch.manual_seed(seed)
    queries, points = torch.randn(600, 5), torch.randn(40, 5)
    rows, membership = nearest(queries, points, 4)
    assert torch.equal(rows, torch.cdist(queries.double(), points.double()).argsort(dim=1)[:, :4])
    assert (membership == 1).float().mean() > 0.95


def test_neither_of_two_that_tie_for_the_last_place_belongs():
    rows, membership = nearest(torch.zeros(1, 1), torch.tensor([[2.0], [1.0], [-2.0]]), 2)
    assert (rows[0, 0], membership.tolist()) == (1, [[1, 0]])


def test_attention_is_only_on_those_that_belong():
    attention = attention_over(torch.zeros(2, 3), torch.tensor([[1, 0.25, 0], [0, 0, 0]]))
    torch.testing.assert_close(attention, torch.tensor([[0.8, 0.2, 0], [0, 0, 0]]))
