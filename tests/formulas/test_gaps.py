from functools import cache

import numpy as np
import pytest

from alphaloom import api
from alphaloom.formulas import Engine, evaluate, parse
from alphaloom.formulas.gaps import MAX_SKIPPED, has_history
from tests.builders import panel_of, values_of
from tests.formulas.twins import plainly

nan = np.nan
TEXTS = [
    "$close",
    "2",
    "$close / Ref($close,1)",
    "Delta(Sum($volume,30),40)",
    "Rank($close / Ref($close,20))",
    "Mean(Rank($close / Ref($close,1)),25)",
    "Ref(Rank(Delta(Rank(Ref($close,15)),10)),20) + Mean(Rank(1),3)",
    "Max(Rank(Sum(Rank(Ref(Rank(Delta($volume,9)),12)),7)),3)",
]


@cache
def halted_market(seed):
    """Missing rows, halts on both sides of the limit, listings, delistings, and changes of membership."""
    rng = np.random.default_rng(seed)
    shape = (900, 9)
    traded = rng.random(shape) > rng.choice([0, 0.01, 0.4], shape[1])
    member = np.ones(shape, bool)
    for stock in range(1, shape[1]):
        for length in rng.choice([0, 5, 70, MAX_SKIPPED, MAX_SKIPPED + 1, 400], 2):
            start = rng.integers(-50, shape[0])
            traded[max(0, start) : max(0, start + length), stock] = False
        if stock % 2:
            member[:, stock] = (np.arange(shape[0]) < rng.integers(shape[0])) == (stock % 4 == 1)
    close, volume = np.where(traded, rng.lognormal(0, 0.3, (2, *shape)), nan)
    return panel_of(member, close=close, volume=volume)


def rows_of(panel, rows):
    return panel_of(panel.member[rows], **{name: values[rows] for name, values in panel.fields.items()})


def test_windows_and_lags_count_a_stocks_own_bars():
    close = [1, 2, nan, 4, nan, nan, 8, 16]
    np.testing.assert_array_equal(values_of("$close / Ref($close,1)", close=close), [nan, 2, nan, 2, nan, nan, 2, 2])
    np.testing.assert_array_equal(values_of("Sum($close,3)", close=close), [nan, nan, nan, 7, nan, nan, 14, 28])
    np.testing.assert_array_equal(values_of("Delta($close,2)", close=close), [nan, nan, nan, 3, nan, nan, 6, 12])


def test_a_new_listing_waits_for_a_full_window():
    values = values_of("Mean($close,240)", close=[nan] * 300 + [1] * 250)
    assert np.isnan(values[:539]).all() and (values[539:] == 1).all()


@pytest.mark.parametrize(("halt", "expected"), [(MAX_SKIPPED, [2, 3, 4]), (MAX_SKIPPED + 1, [nan, nan, 4])])
@pytest.mark.parametrize("before", [5, 200, 256])
def test_a_value_skips_a_bounded_number_of_days(halt, expected, before):
    close = [1] * before + [nan] * halt + [4] * 3
    np.testing.assert_array_equal(values_of("Mean($close,3)", close=close)[-3:], expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("text", TEXTS)
def test_formulas_match_their_twins_through_gaps(text, seed):
    formula, panel = parse(text), halted_market(seed)
    np.testing.assert_allclose(evaluate(formula, panel), plainly(formula, panel), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_a_value_depends_on_no_later_day_and_on_no_choice_of_days(seed):
    panel, formulas = halted_market(seed), [parse(text) for text in TEXTS]
    whole = Engine(panel, 70).values(formulas)
    start, stop = np.sort(np.random.default_rng(seed).choice(900, 2, replace=False))
    np.testing.assert_array_equal(Engine(rows_of(panel, slice(stop)), 70).values(formulas), whole[:, :stop])
    for formula, values in zip(formulas, whole, strict=True):
        np.testing.assert_allclose(evaluate(formula, panel, slice(start, stop)), values[start:stop], rtol=2e-7)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("text", "allowances"), [(TEXTS[2], 1), (TEXTS[3], 1), (TEXTS[4], 1), (TEXTS[5], 2)])
def test_a_value_does_not_depend_on_where_the_file_starts(text, allowances, seed):
    formula, panel = parse(text), halted_market(seed)
    reach = formula.lookback + allowances * MAX_SKIPPED
    shorter = evaluate(formula, rows_of(panel, slice(300, None)))
    np.testing.assert_allclose(shorter[reach:], evaluate(formula, panel)[300 + reach :], rtol=2e-7)


@pytest.mark.parametrize("seed", range(4))
def test_has_history_says_where_a_window_has_a_value(seed):
    panel, days = halted_market(seed), slice(100 * seed, 800)
    values = evaluate(parse("Mean($close,61)"), panel, days, all_stocks=True)
    np.testing.assert_array_equal(has_history(panel.traded, days, 60), ~np.isnan(values))


def test_another_markets_holidays_change_no_value():
    rng = np.random.default_rng(0)
    close, volume = rng.lognormal(0, 0.3, (2, 600, 6))
    home_open, abroad_open = rng.random((2, 600)) > 0.07
    close[~home_open, :3] = close[~abroad_open, 3:] = nan
    formula = parse("Corr($close / Ref($close,1),$volume,60) + Ref($close,240)")
    together = evaluate(formula, panel_of(close=close, volume=volume))
    alone = evaluate(formula, panel_of(close=close[home_open, :3], volume=volume[home_open, :3]))
    np.testing.assert_allclose(together[home_open, :3], alone, rtol=2e-7)
    assert np.isfinite(alone[240:]).all() and np.isnan(together[~home_open, :3]).all()


def test_real_halts_leave_long_windows_covered(real_data):
    panel = api.load_bars(real_data / "cn/bars.parquet", real_data / "cn/csi300_members.csv")
    listed = panel.universe & (np.arange(len(panel.dates))[:, None] >= panel.traded.argmax(axis=0) + 240)
    assert np.isfinite(evaluate(parse("Std($close / Ref($close,1),240)"), panel)[listed]).mean() > 0.95
