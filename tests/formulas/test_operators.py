import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphaloom.formulas import OPERATORS, Call, Field, evaluate
from tests.builders import panel_of, values_of
from tests.formulas.twins import LEVEL, twin

nan = np.nan
every_operator = pytest.mark.parametrize("operator", OPERATORS.values(), ids=list(OPERATORS))


def apply(operator, operands, days):
    call = Call(operator, tuple(map(Field, "xyz"))[: operator.arity], days * operator.takes_days, LEVEL)
    return evaluate(call, panel_of(**dict(zip("xyz", operands, strict=True))))


def messy(seed, scale=1.0, offset=0.0, gaps=0.02, shape=(45, 3)):
    rng = np.random.default_rng(seed)
    values = offset + np.round(rng.standard_t(3, (3, *shape)), 1)  # rounding makes ties
    values[:, 20:30, 0] = values[:, 20:21, 0]
    values[rng.random(values.shape) < gaps] = nan
    return (values * scale).astype(np.float32)


def assert_matches_twin(operator, operands, days):
    expected = twin(operator.name, operands[: operator.arity], days)
    # Where terms cancel to nothing, float64 leaves a residue that is tiny beside the other values.
    floor = 1e-9 * np.abs(np.nan_to_num(expected)).max() + 1e-37
    np.testing.assert_allclose(apply(operator, operands, days), expected, rtol=2e-6, atol=floor)


@every_operator
@pytest.mark.parametrize("days", [4, 5, 20])
def test_matches_its_twin(operator, days):
    assert_matches_twin(operator, messy(0, shape=(70, 19)), days)  # one whole vector of stocks, and part of one


@every_operator
@given(
    seed=st.integers(0, 1000),
    days=st.integers(4, 12),
    scale=st.sampled_from([1e-12, 1e-4, 1, 1e9, 1e17]),
    offset=st.sampled_from([0, 1e3, 1e6]),
    gaps=st.sampled_from([0, 0.05, 0.5]),
)
def test_matches_its_twin_with_gaps_and_extreme_scales(operator, seed, days, scale, offset, gaps):
    assert_matches_twin(operator, messy(seed, scale, offset, gaps, (32, 2)), days)


@every_operator
def test_later_rows_never_change_earlier_values(operator):
    operands = messy(1, shape=(300, 5))
    whole = apply(operator, operands, 7)
    for stop in (3, 40, 257):
        np.testing.assert_array_equal(apply(operator, operands[:, :stop], 7), whole[:stop])


@every_operator
def test_the_lookback_is_all_that_a_value_needs(operator):  # F3
    operands = messy(2, offset=1e6, gaps=0, shape=(300, 5))
    needed = operator.lookback(9) + 1 if operator.takes_days else 1
    last = apply(operator, operands[:, -needed:], 9)[-1]
    np.testing.assert_allclose(last, apply(operator, operands, 9)[-1], rtol=2e-7)
    assert np.isfinite(last).all() or operator.name == "Pow"


@every_operator
@pytest.mark.parametrize("days", [1, 2, 100])
def test_any_window_gives_a_number_or_a_missing_value(operator, days):
    assert not np.isinf(apply(operator, messy(3), days)).any()


@pytest.mark.parametrize("name", ["Mean", "EMA", "Corr", "Kurt", "TsRank"])
@pytest.mark.parametrize("stocks", [1, 15, 16, 17, 32, 47])
def test_a_kernel_of_any_width_writes_only_its_own_cells(name, stocks):
    operator, operands = OPERATORS[name], messy(4, shape=(40, stocks))
    memory = np.full(36 * stocks + 64, 7, np.float32)
    out = memory[32:-32].reshape(36, stocks)
    operator.kernel(*operands[: operator.arity], 5, out)
    np.testing.assert_allclose(out, twin(name, operands[: operator.arity], 5)[4:], rtol=2e-6, atol=1e-8)
    assert (memory[:32] == 7).all() and (memory[-32:] == 7).all()


def test_correlation_is_missing_beside_a_constant_and_ignores_scale():  # F1
    x = np.array([1, 2, 4, 8.0])
    assert np.isnan(values_of("Corr($x,$y,4d)", x=x, y=[0.2] * 4)[-1])
    assert values_of("Corr($x,$y,4d)", x=1e-4 * x, y=1e8 * x)[-1] == 1
    assert values_of("Corr($x,$y,4d)", x=1e9 * x, y=1e10 * x)[-1] == 1


def test_a_spike_is_forgotten():  # F2
    assert values_of("Std($x,3d)", x=[1e9, 1, 2, 3])[-1] == 1
    assert (values_of("Std($x,3d)", x=[1e9, 0, 0, 0, 0, 0])[3:] == 0).all()


def test_values_return_once_the_window_is_clean():  # F4
    assert np.isfinite(values_of("EMA(Ref($close,1d),5d)", close=np.arange(1, 9))).tolist() == [False] * 5 + [True] * 3
    correlation = values_of("Corr($x,$y,3d)", x=[1, 2, nan, 4, 5, 7, 9], y=[1, 3, 2, 5, 4, 8, 6])
    assert np.isfinite(correlation).tolist() == [False] * 5 + [True] * 2


def test_wma_weighs_the_newest_most():  # F5
    assert values_of("WMA($x,4d)", x=[1, 2, 4, 8])[-1] == np.float32(4.9)
    assert values_of("WMA($x,4d)", x=[0.3] * 4)[-1] == np.float32(0.3)


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 3, 0, 2, 1]])
def test_rank_averages_ties_in_any_column_order(order):  # F6
    day, expected = np.array([5, 5, 5, nan, 7]), np.array([0.5, 0.5, 0.5, nan, 1])
    np.testing.assert_array_equal(values_of("Rank($x)", x=[day[order]]), expected[order])


def test_a_later_listing_leaves_earlier_ranks_alone():  # F6
    ranks = values_of("Rank($close)", close=[[1, 2, nan], [1, 2, 3]])
    np.testing.assert_allclose(ranks, [[0.5, 1, nan], [1 / 3, 2 / 3, 1]])


def test_an_infinite_result_costs_only_its_own_cell():  # F7
    np.testing.assert_allclose(values_of("Rank(Div(1,$x))", x=[[1, 1 / 2, 1 / 3, 0]]), [1 / 3, 2 / 3, 1, nan])
