import tracemalloc
from itertools import islice

import numpy as np
import pytest

from alphaloom.compute.threads import limit_threads
from alphaloom.errors import InputError
from alphaloom.evaluation import daily_rank_ic
from alphaloom.formulas import Engine, Grammar, evaluate, parse
from tests.builders import panel_of
from tests.formulas.twins import plainly


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    close, volume = rng.lognormal(0, 0.3, (2, 300, 4))
    close[100:103, 1] = volume[100:103, 1] = np.nan
    member = np.ones(close.shape, bool)
    member[:262, 2] = member[150:, 3] = False
    return panel_of(member, close=close, volume=volume)


def test_whole_formulas_match_their_twins_across_slabs(panel):
    grammar = Grammar("paper", panel.fields, max_tokens=7)
    formulas = list(islice(grammar.random_formulas(np.random.default_rng(1)), 15))
    assert any(str(formula).count("Rank") > str(formula).count("TsRank") for formula in formulas)
    for formula in formulas:
        expected = plainly(formula, panel)
        np.testing.assert_allclose(evaluate(formula, panel), expected, rtol=1e-4, atol=1e-6, err_msg=str(formula))


def test_ranks_under_a_window_count_stocks_that_have_since_left(panel):
    member = np.ones(panel.member.shape, bool)
    member[250:, 3] = False  # it leaves just before the second slab
    panel, formula = panel_of(member, **panel.fields), parse("Mean(Rank($close),20d)")
    np.testing.assert_allclose(evaluate(formula, panel), plainly(formula, panel), rtol=1e-6)


def test_a_newcomers_windows_use_its_bars_from_before_it_joined(panel):
    values = evaluate(parse("Mean($close,20d)"), panel)
    assert np.isnan(values[261, 2])
    assert values[262, 2] == pytest.approx(panel.fields["close"][243:263, 2].mean())


def test_threads_change_nothing(panel):
    formula = parse("Corr(Rank($close),Med($volume,10d),20d)")
    alone = evaluate(formula, panel)
    limit_threads(3)
    np.testing.assert_array_equal(evaluate(formula, panel), alone)


def test_a_missing_field_is_named(panel):
    with pytest.raises(InputError, match=r"needs \$vwap"):
        evaluate(parse("Div($vwap,$close)"), panel)


def test_memory_does_not_grow_with_the_window():
    close, volume = np.random.default_rng(0).lognormal(0, 0.3, (2, 1500, 1000))
    panel = panel_of(close=close, volume=volume)
    formula = parse("Corr($close,$volume,40d)")
    daily_rank_ic(evaluate(formula, panel, slice(0, 50)), panel.fields["close"][:50])  # compiles
    tracemalloc.start()
    daily_rank_ic(evaluate(formula, panel), panel.fields["close"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * panel.fields["close"].nbytes


@pytest.mark.parametrize("all_stocks", [False, True])
def test_formulas_that_share_steps_have_the_values_that_they_have_alone(panel, all_stocks):
    grammar = Grammar("paper", panel.fields, max_tokens=7)
    formulas = list(islice(grammar.random_formulas(np.random.default_rng(2)), 150))
    formulas += [
        *formulas[:3],
        *formulas[4].operands,
        *map(parse, ["2", "Mean(2,5)", "Abs(-2)", "If(1,2,$close)", "$close"]),
    ]
    together = Engine(panel, 100, all_stocks=all_stocks).values(formulas)
    for formula, values in zip(formulas, together, strict=True):
        np.testing.assert_array_equal(values, evaluate(formula, panel, all_stocks=all_stocks), err_msg=str(formula))
