from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphaloom.errors import InputError
from alphaloom.formulas import Grammar, from_tokens, parse, to_tokens
from alphaloom.formulas.lists import read_formulas


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("Corr($close, Log($volume), 20d)", "Corr($close,Log($volume),20d)"),
        ("mean($Close,20)", "Mean($close,20d)"),
        ("Add($close,1e-05)", "Add($close,1e-05)"),
        ("Mul(Constant(0.5),$open)", "Mul(0.5,$open)"),
        ("Div(Constant(-2),$low)", "Div(-2.0,$low)"),
        ("($high - $low) / $close * 2", "Mul(Div(Sub($high,$low),$close),2.0)"),
        ("1 - 2 - $low * -3 ** 2", "Sub(Sub(1.0,2.0),Mul($low,Mul(Pow(3.0,2.0),-1.0)))"),
        (
            "If($low < 1 & $high >= 2 | $open == 0, 1, -1)",
            "If(Or(And(Lt($low,1.0),Ge($high,2.0)),Eq($open,0.0)),1.0,-1.0)",
        ),
        ("Quantile($close, 20, .8)", "Quantile($close,20d,0.8)"),
        ("-$close + 1", "Add(Mul($close,-1.0),1.0)"),
    ],
)
def test_spellings(text, printed):
    assert str(parse(text)) == printed


def test_text_and_tokens_round_trip():
    for formula in islice(Grammar("paper", ["close", "volume"]).random_formulas(np.random.default_rng(0)), 200):
        assert parse(str(formula)) == formula == from_tokens(to_tokens(formula))


@pytest.mark.parametrize(
    ("text", "column", "problem"),
    [
        ("Ref($close,-5d)", 12, "look ahead"),
        ("Maen($close,5d)", 1, "did you mean Mean"),
        ("Mean($close)", 12, r"as in Mean\(x,d\)"),
        ("Mean($close,2.5)", 13, "whole number of days"),
        ("Mean($close,0d)", 13, "at least 1 day"),
        ("Add($close,5d)", 12, "is a window"),
        ("Abs(close)", 5, "starts with \\$"),
        ("Abs($close))", 12, "expected the end"),
        ("__import__('os')", 1, "unknown operator"),
        ("1 < $low < 2", 10, "can't be chained"),
        ("Quantile($low,5,80)", 17, "from 0 to 1"),
        ("Rank($close,20)", 12, "TsRank"),
        ("", 1, "found the end"),
        ("Mean(Mean($close,1000d),1000d)", 1, "limit is 1,260"),
    ],
)
def test_errors_point_at_the_column(text, column, problem):
    with pytest.raises(InputError, match=f"column {column}: .*{problem}") as error:
        parse(text)
    assert str(error.value).splitlines()[-1].index("^") == column + 1


@pytest.mark.parametrize(
    "text", ["Abs(" * 500 + "$close" + ")" * 500, "(" * 3000, "-" * 3000, "1+" * 1500 + "1", "1" * 10**6]
)
def test_formulas_past_a_limit_are_refused(text):
    with pytest.raises(InputError, match="deep|limit"):
        parse(text)


@given(st.lists(st.sampled_from(["Mean", "Add", "(", ")", ",", "$close", "5d", "1e3", "-", "*", " ", "é", "."])))
def test_any_text_parses_or_is_refused(words):
    try:
        formula = parse("".join(words))
    except InputError as error:
        assert "column" in str(error)
    else:
        assert parse(str(formula)) == formula


def test_a_file_may_have_comments_and_names_its_bad_line(tmp_path):
    path = tmp_path / "formulas.txt"
    path.write_text('\ufeff# mine\r\n\r\n$close  # plain\r\n"Mean($close,5d)"\r\n')
    assert [text for text, _ in read_formulas(path)] == ["$close", "Mean($close,5d)"]
    path.write_text("$close\nMean(")
    with pytest.raises(InputError, match="line 2"):
        read_formulas(path)
