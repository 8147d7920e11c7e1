import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphaloom.compute.compiled import inlined, kernel
from alphaloom.formulas import OPERATORS
from alphaloom.formulas.kernels.window_sums import _slide
from alphaloom.testing import check_operator
from alphaloom.testing.operators import check_twin, messy_operands
from tests.builders import values_of
from tests.formulas.twins import TWINS, twin

nan = np.nan
BUILT_IN = [operator for operator in OPERATORS.values() if not operator.module]
every_operator = pytest.mark.parametrize("operator", BUILT_IN, ids=lambda operator: operator.name)


@every_operator
def test_passes_the_checks_that_users_operators_get(operator):
    check_operator(operator, TWINS[operator.name])


@every_operator
@given(
    seed=st.integers(0, 1000),
    days=st.integers(1, 12),
    scale=st.sampled_from([1e-12, 1e-4, 1, 1e9, 1e17]),
    offset=st.sampled_from([0, 1e3, 1e6]),
    missing=st.sampled_from([0, 0.05, 0.5]),
)
def test_matches_its_twin_with_missing_values_and_extreme_scales(operator, seed, days, scale, offset, missing):
    check_twin(operator, TWINS[operator.name], messy_operands(seed, scale, offset, missing, (32, 2)), days)


@pytest.mark.parametrize("name", [operator.name for operator in BUILT_IN if operator.takes_days])
def test_a_long_window_starts_when_it_is_full(name):
    operands = messy_operands(3, missing=0, shape=(130, 2))
    if name == "TradeWhen":
        operands[2] = -1  # it never exits
    expected = twin(name, operands[: OPERATORS[name].arity], 100)
    assert np.isnan(expected[:99]).all() and np.isfinite(expected[100:]).all()
    check_twin(OPERATORS[name], TWINS[name], operands, 100)


@pytest.mark.parametrize("name", ["Mean", "EMA", "Corr", "Kurt", "TsRank"])
@pytest.mark.parametrize("stocks", [1, 15, 16, 17, 32, 47])
def test_a_kernel_of_any_width_writes_only_its_own_cells(name, stocks):
    operands = messy_operands(4, shape=(40, stocks))[: OPERATORS[name].arity]
    memory = np.full(36 * stocks + 64, 7, np.float32)
    out = memory[32:-32].reshape(36, stocks)
    OPERATORS[name].compute(operands, out, 5)
    np.testing.assert_allclose(out, twin(name, operands, 5)[4:], rtol=2e-6, atol=1e-8)
    assert (memory[:32] == 7).all() and (memory[-32:] == 7).all()


@every_operator
@pytest.mark.parametrize("shape", [(9, 4), (30, 3)])
def test_operands_of_the_wrong_shape_never_reach_a_kernel(operator, shape):
    days = 5 if operator.takes_days else 0
    out = np.empty((30 - operator.lookback(days), 4), np.float32)
    with pytest.raises(ValueError, match="needs operands"):
        operator.compute([np.ones(shape, np.float32)] * operator.arity, out, days, among=np.ones(out.shape, bool))


@inlined
def _eight_terms(day, option):
    return day.x, day.x * 2, day.x * 3, day.x * 4, day.x * 5, day.x * 6, day.x * 7, day.x * 8


@inlined
def _first_and_last(sums, today, d, option):
    return sums[0] + sums[7]


@kernel
def _nine_times_the_sum(x, d, out):
    _slide(_eight_terms, _first_and_last, x, x, d, 0, out)


def test_a_window_kernel_may_keep_any_number_of_sums():
    out = np.empty((5000, 16), np.float32)
    _nine_times_the_sum(np.ones((9999, 16), np.float32), 5000, out)  # large enough that an overrun would crash
    assert (out == 45_000).all()


def test_correlation_is_missing_beside_a_constant_and_ignores_scale():
    x = np.array([1, 2, 4, 8.0])
    assert np.isnan(values_of("Corr($x,$y,4d)", x=x, y=[0.2] * 4)[-1])
    assert values_of("Corr($x,$y,4d)", x=1e-4 * x, y=1e8 * x)[-1] == 1
    assert values_of("Corr($x,$y,4d)", x=1e9 * x, y=1e10 * x)[-1] == 1


def test_a_spike_is_forgotten():
    assert values_of("Std($x,3d)", x=[1e9, 1, 2, 3])[-1] == 1
    assert (values_of("Std($x,3d)", x=[1e9, 0, 0, 0, 0, 0])[3:] == 0).all()


def test_values_return_once_the_window_is_clean():
    assert np.isfinite(values_of("EMA(Ref($close,1d),5d)", close=np.arange(1, 9))).tolist() == [False] * 5 + [True] * 3
    correlation = values_of("Corr($x,$y,3d)", x=[1, 2, nan, 4, 5, 7, 9], y=[1, 3, 2, 5, 4, 8, 6])
    assert np.isfinite(correlation).tolist() == [False] * 5 + [True] * 2


def test_wma_weighs_the_newest_most():
    assert values_of("WMA($x,4d)", x=[1, 2, 4, 8])[-1] == np.float32(4.9)
    assert values_of("WMA($x,4d)", x=[0.3] * 4)[-1] == np.float32(0.3)


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 3, 0, 2, 1]])
def test_rank_averages_ties_in_any_column_order(order):
    day, expected = np.array([5, 5, 5, nan, 7]), np.array([0.5, 0.5, 0.5, nan, 1])
    np.testing.assert_array_equal(values_of("Rank($x)", x=[day[order]]), expected[order])


def test_a_later_listing_leaves_earlier_ranks_alone():
    ranks = values_of("Rank($close)", close=[[1, 2, nan], [1, 2, 3]])
    np.testing.assert_allclose(ranks, [[0.5, 1, nan], [1 / 3, 2 / 3, 1]])


def test_an_infinite_result_costs_only_its_own_cell():
    np.testing.assert_allclose(values_of("Rank(Div(1,$x))", x=[[1, 1 / 2, 1 / 3, 0]]), [1 / 3, 2 / 3, 1, nan])


def test_rounding_errors_get_no_rank():
    close = np.random.default_rng(0).lognormal(0, 1, (5, 200))
    assert len(np.unique(values_of("$close * 3 / $close", close=close))) > 1
    assert (values_of("Rank($close * 3 / $close)", close=close) == np.float32(201 / 400)).all()
