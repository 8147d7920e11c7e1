"""Levels as they were quoted on each day, wherever the file starts."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import Grammar, evaluate, lacking, parse
from alphaloom.formulas.levels import Levels
from alphaloom.formulas.lists import LIBRARIES
from alphaloom.formulas.program import Program
from tests.builders import panel_from
from tests.formulas.splitting import as_grid, splitting_bars, values_on


@cache
def market():
    bars = splitting_bars(0)
    return bars, panel_from(bars.copy())


def adjusted_only():
    bars = splitting_bars(0)
    prices = {name: bars[name] * bars["adj_factor"] for name in ("open", "high", "low", "close")}
    return bars.assign(**prices, volume=bars["volume"] / bars["adj_factor"]).drop(columns="adj_factor")


def test_levels_are_the_quoted_ones_exactly():
    bars, panel = market()
    for name in ("open", "high", "low", "close", "volume"):
        np.testing.assert_array_equal(values_on(f"${name}", panel), as_grid(bars, name).astype(np.float32))
    np.testing.assert_allclose(values_on("Rank($open)", panel), as_grid(bars, "open").rank(axis=1, pct=True), 1e-6)
    np.testing.assert_array_equal(values_on("$close > 20", panel) == 1, as_grid(bars, "close") > 20)
    np.testing.assert_allclose(values_on("Log($volume + 1)", panel), np.log1p(as_grid(bars, "volume")), 1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "Mean($close,10)",
        "Delta($close,3) + 1",
        "Std($volume,5)",
        "Var($close,5) - $close",
        "Mean(Log($close),5)",
        "Sum(Log($close),4) / 2 - Log($volume) * 3",
        "Delta(Log($close),1)",
        "Log($close) - Max(Log($high),5)",
        "Corr($close,Log($volume),8)",
        "Mean(Delta($close,1) ** 2,6) ** 0.5",
        "Rank(Max($high,5) * $close)",
        "Beta($close,$volume,6)",
        "If($close > Ref($close,1),Mean($close,3),Std($volume,3))",
    ],
)
def test_a_value_is_what_the_history_adjusted_to_that_day_gives(text):
    bars, panel = market()
    values = values_on(text, panel)
    factor = as_grid(bars, "adj_factor")
    after_splits = np.flatnonzero((factor / factor.shift(2) > 1.2).any(axis=1))[-6:]
    for day in after_splits:
        to_that_day = (panel.quotes["close"] / panel.fields["close"])[day]
        fields = {name: grid * to_that_day ** (-1 if name == "volume" else 1) for name, grid in panel.fields.items()}
        as_seen = type(panel)(panel.dates, panel.symbols, fields, panel.member)
        expected = evaluate(parse(text), as_seen)[day]
        assert np.isfinite(expected).sum() > 5
        np.testing.assert_allclose(values.iloc[day], expected, rtol=2e-3, atol=1e-5)


def test_returns_amount_and_the_market_are_fields():
    bars, panel = market()
    close = as_grid(bars, "close") * as_grid(bars, "adj_factor")
    np.testing.assert_allclose(values_on("$returns", panel), close / close.ffill().shift() - 1, atol=1e-6)
    np.testing.assert_allclose(values_on("$amount", panel), as_grid(bars, "close") * as_grid(bars, "volume"), 1e-6)
    index = (1 + (close / close.shift() - 1).mean(axis=1).fillna(0)).cumprod()
    on_bars = close.mul(0).add(index, axis=0)
    np.testing.assert_allclose(values_on("$market_returns", panel), on_bars / on_bars.ffill().shift() - 1, atol=1e-6)
    intraday = (as_grid(bars, "close") / as_grid(bars, "open") - 1).mean(axis=1)
    np.testing.assert_allclose(values_on("$market_intraday", panel), close.mul(0).add(intraday, axis=0), atol=1e-6)


def test_a_column_of_the_users_takes_a_derived_fields_place():
    panel = panel_from(splitting_bars(0).assign(returns=7.0), fields=["returns"])
    assert np.nanmin(values_on("$returns", panel)) == 7


@pytest.mark.parametrize("text", ["Rank($close)", "$close > 5", "Log($volume)", "Delta($close,5)"])
def test_adjusted_levels_are_refused_by_name(text):
    panel = panel_from(adjusted_only())
    with pytest.raises(InputError, match="needs raw prices") as error:
        evaluate(parse(text), panel)
    assert str(parse(text)) in str(error.value)


def test_what_ignores_levels_runs_on_adjusted_prices():
    panel = panel_from(adjusted_only())
    formulas = [*LIBRARIES["alpha158"]().values(), *LIBRARIES["classics"]().values()]
    assert {lacking(formula, panel) for formula in formulas} == {"", "$vwap"}
    for text in ("Corr($close,Log($volume + 1),20)", "Std(Log($close),9)", "($high * $low) ** 0.5 / $close"):
        np.testing.assert_allclose(values_on(text, panel), values_on(text, market()[1]), atol=2e-5)


def test_rebased_levels_are_the_return_since_the_first_bar():
    close = as_grid(adjusted_only(), "close")
    panel = panel_from(adjusted_only(), levels="rebased")
    np.testing.assert_allclose(values_on("$close", panel), close / close.bfill().iloc[0], 1e-6)


def test_a_scale_free_formula_is_left_as_it_is():
    panel = market()[1]
    draws = Grammar.for_panel("scale_free", panel).random_formulas(np.random.default_rng(0))
    formulas = [next(draws) for _ in range(300)]
    assert list(map(Levels({}).quoted, formulas)) == formulas
    program = Program(formulas)
    assert program.restated_for(panel) is program


def test_a_search_uses_units():
    units = {"eps": "price", "shares": "shares", "debt": "money"}
    grammar = Grammar("scale_free", ["close", "volume", *units], units=units)
    for text in ("$eps / $close", "Rank($volume / $shares)", "$debt / ($close * $shares)", "Sign($eps)"):
        assert grammar.allows(parse(text)) and grammar.power(parse(text)) == 0
    for text in ("Rank($eps)", "$shares", "$eps / $volume"):
        assert not grammar.allows(parse(text))


@pytest.mark.parametrize("seed", range(3))
def test_no_formula_of_the_papers_grammar_depends_on_where_the_file_starts(seed):
    bars = splitting_bars(seed)
    whole = panel_from(bars.copy())
    late = panel_from(bars[bars["date"] >= pd.Timestamp(whole.dates[70])].reset_index(drop=True))
    draws = Grammar.for_panel("paper", whole, 9, 30).random_formulas(np.random.default_rng(seed))
    agree = []
    for _ in range(60):
        formula = next(draws)
        expected, values = evaluate(formula, whole)[-40:], evaluate(formula, late)[-40:]
        size = np.nanmax(np.abs(expected), initial=0)
        agree.append(np.isclose(values, expected, rtol=1e-3, atol=1e-4 * size, equal_nan=True).mean())
    # Rounding still decides between equal prices in a window, and where terms cancel.
    assert np.median(agree) == 1 and np.mean(agree) > 0.98
