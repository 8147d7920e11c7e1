from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from alphaloom.formulas import Call, Grammar, evaluate, parse, to_tokens
from alphaloom.formulas.grammar import Draft
from alphaloom.formulas.tokens import Days
from alphaloom.market.panel import FIELD_POWERS
from tests.builders import small_dataset

FIELDS = list(FIELD_POWERS)


def sample(grammar, count):
    return list(islice(grammar.random_formulas(np.random.default_rng(0)), count))


def allows(grammar, text):
    draft = Draft()
    for token in to_tokens(parse(text)):
        if token not in grammar.tokens or not grammar.mask(draft)[grammar.tokens.index(token)]:
            return False
        draft = grammar.extend(draft, grammar.tokens.index(token))
    return bool(grammar.mask(draft)[grammar.stop])


@pytest.mark.parametrize("name", ["scale_free", "paper"])
@pytest.mark.parametrize(("max_tokens", "max_lookback"), [(3, 100), (6, 10), (15, 100), (25, 60)])
def test_every_episode_ends_in_a_valid_formula(name, max_tokens, max_lookback):
    for formula in sample(Grammar(name, FIELDS, max_tokens, max_lookback), 300):
        assert len(to_tokens(formula)) <= max_tokens
        assert formula.lookback <= max_lookback
        assert formula.fields
        assert name == "paper" or formula.power == 0


def test_scale_free_formulas_ignore_each_stocks_price_level():
    panel = small_dataset().panel
    scale = np.float32(2) ** np.random.default_rng(0).integers(-2, 3, len(panel.symbols))  # exact in floats
    fields = {name: (values * scale ** FIELD_POWERS[name]).astype(np.float32) for name, values in panel.fields.items()}
    for formula in sample(Grammar("scale_free", FIELDS), 60):
        np.testing.assert_allclose(
            evaluate(formula, replace(panel, fields=fields)), evaluate(formula, panel), atol=1e-30
        )


@pytest.mark.parametrize(
    ("text", "scale_free", "paper"),
    [
        ("Div($close,Mean($close,40d))", True, True),
        ("Rank(Mul($close,$volume))", True, True),
        ("Corr($close,$volume,20d)", True, True),
        ("Div(1,$close)", False, True),
        ("Corr($close,Log($volume),20d)", False, True),
        ("TsRank(Add($close,$volume),10d)", False, True),
        ("Div(Mad($close,10d),$close)", True, False),
        ("Add(1,2)", False, False),
    ],
)
def test_what_each_grammar_allows(text, scale_free, paper):
    assert allows(Grammar("scale_free", FIELDS), text) == scale_free
    assert allows(Grammar("paper", FIELDS), text) == paper


def test_the_search_reaches_every_operator_of_its_grammar():
    grammar = Grammar("scale_free", FIELDS)
    used = {token for formula in sample(grammar, 1500) if isinstance(formula, Call) for token in to_tokens(formula)}
    assert used == set(grammar.tokens)


def rich(max_tokens=15, max_lookback=100):
    return Grammar.for_panel("rich", small_dataset().panel, max_tokens, max_lookback)


@pytest.mark.parametrize(("max_tokens", "max_lookback"), [(3, 100), (6, 10), (15, 100), (25, 240)])
def test_every_rich_episode_ends_in_a_scale_free_formula_within_its_limits(max_tokens, max_lookback):
    grammar = rich(max_tokens, max_lookback)
    for formula in sample(grammar, 200):
        assert len(to_tokens(formula, grammar.measures)) <= max_tokens
        assert formula.lookback <= max_lookback
        assert formula.power == 0


def test_the_rich_grammar_takes_a_measure_as_one_token_and_has_short_and_long_windows():
    gap_with_volume = parse("Corr($open / Ref($close,1) - 1,$volume / Mean($volume,20),5)")
    assert rich(max_tokens=4).allows(gap_with_volume)
    assert not Grammar("scale_free", FIELDS, max_tokens=40).allows(gap_with_volume)
    assert rich(max_lookback=240).allows(parse("Std($high / $low - 1,200)"))
    assert not rich().allows(parse("Std($high / $low - 1,200)"))


def test_the_papers_grammar_has_no_measures():
    grammar = Grammar.for_panel("paper", small_dataset().panel)
    assert not [token for token in grammar.tokens if isinstance(token, Call)]
    assert [token.count for token in grammar.tokens if isinstance(token, Days)] == [10, 20, 30, 40, 50]
