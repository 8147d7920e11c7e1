"""The formulas that evolution writes, and their values."""

from random import Random

import numpy as np
import pytest

from alphaloom.formulas import parse, register_operator
from alphaloom.formulas.measures import MEASURES, measures_of
from alphaloom.formulas.tokens import to_tokens
from alphaloom.formulas.tree import Call, Constant, subformulas
from alphaloom.methods import fit_method
from alphaloom.methods.searches.evolve.evaluator import Evaluator
from alphaloom.methods.searches.evolve.language import MAX_TOKENS, Language, factors, product
from alphaloom.methods.searches.evolve.sample import Sample
from tests.builders import panel_from, quick_params, small_bars
from tests.methods.searches.evolve.markets import market, noise


def family(measures, max_lookback, count):
    """Strangers, and then some generations of their children."""
    rng = Random(0)
    language = Language(measures, max_lookback, rng)
    formulas = [language.draw() for _ in range(count // 4)]
    while len(formulas) < count:
        formulas.append(language.child(rng.choice(formulas), rng.choice(formulas)))
    return formulas


@pytest.mark.parametrize("max_lookback", [10, 60, 240])
def test_every_formula_is_short_scale_free_and_within_the_lookback(max_lookback):
    measures = measures_of(panel_from(small_bars()), max_lookback // 2)
    for formula in family(measures, max_lookback, 600):
        tokens = to_tokens(formula, measures)
        assert sum(token in measures or hasattr(token, "arity") for token in tokens) <= MAX_TOKENS
        assert formula.power == 0
        assert formula.lookback <= max_lookback
        assert parse(str(formula)) == formula  # or a resumed search would differ
        assert not isinstance(formula, Constant)


def test_it_draws_on_every_measure_that_the_data_can_serve():
    measures = measures_of(market().panel, 120)
    assert set(measures) == {*map(parse, MEASURES.values()), parse("$eps / $close")}
    used = {node for formula in family(measures, 240, 600) for node in subformulas(formula)}
    assert used >= set(measures)


def test_data_without_vwap_or_sectors_loses_just_those_measures():
    measures = measures_of(panel_from(small_bars().drop(columns="amount")), 120)
    assert measures == [parse(text) for name, text in MEASURES.items() if "vwap" not in name and "sector" not in name]


def test_no_measure_holds_a_rank():
    """Rounding breaks ties among ratios of prices, so a rolling file would give other scores."""
    calls = [node for text in MEASURES.values() for node in subformulas(parse(text)) if isinstance(node, Call)]
    assert not [call for call in calls if "Rank" in call.operator.name]


def test_only_a_product_has_factors():
    one, other = parse("Mean($close / $open,5)"), parse("Std($high / $low,20)")
    assert product(one, other) == product(other, one)
    assert set(factors(product(one, other))) == {one, other}
    assert not factors(parse(f"(Abs({one}) - 0.5) * (Rank({other}) - 0.5)"))
    assert not factors(one)


def test_the_evaluator_agrees_with_the_engine_on_our_operators_and_the_users():
    register_operator("Spread", lambda windows: np.ptp(windows, axis=1), over="window", unit="kept")
    sample = Sample(market(), noise(market()), stocks=2000, max_lookback=120, seed=0)
    evaluator = Evaluator(sample)
    assert len(evaluator.groups) == 2
    statistics = list(filter(sample.is_steady, family(evaluator.measures, 120, 160)))
    formulas = list(dict.fromkeys([*statistics, *map(product, statistics[:10], statistics[10:20])]))
    assert len(formulas) > 140
    assert any("Spread(" in str(formula) for formula in formulas)
    quick, exact = np.empty((2, len(formulas), *sample.among.shape), np.float32)
    evaluator.on_all(formulas, {}, quick)
    sample.evaluate(formulas, exact)
    for formula, one, other in zip(formulas, quick, exact, strict=True):
        assert np.mean((one - other) ** 2) < 1e-3 * np.mean(other**2), formula


@pytest.mark.parametrize(
    "method",
    [
        "alphapareto",
        "random",
        "gp",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("alphaqcm", "alphaforge")),
    ],
)
def test_the_other_searches_can_write_measures_as_single_tokens(method):
    params = quick_params(discover__grammar="rich", discover__max_tokens=4, discover__steps=1000, discover__l1=0)
    formulas = fit_method(method, market(), params).model.formulas
    assert max(len(to_tokens(formula)) for formula in formulas) > 4
    assert all(formula.power == 0 for formula in formulas if "eps" not in formula.fields)
