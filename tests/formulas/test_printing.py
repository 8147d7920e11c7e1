import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alphaloom.formulas import OPERATORS, Call, Constant, Field, parse
from alphaloom.formulas.lists import LIBRARIES
from alphaloom.formulas.printing import infix

SIGNED = ["Add", "Sub", "Mul", "Mul", "Div", "Pow", "Gt", "Le", "Eq", "And", "Or", "Greater"]
leaves = st.sampled_from([Field("close"), *map(Constant, [-1.0, -1.0, -2.5, 0.0, 3.0, 1e-12, 1e20])])


def calls(operands):
    signed = st.builds(Call, st.sampled_from([OPERATORS[name] for name in SIGNED]), st.tuples(operands, operands))
    return signed | st.builds(Call, st.just(OPERATORS["Quantile"]), st.tuples(operands), st.just(5), st.just(0.2))


@pytest.mark.parametrize(
    "text",
    [
        "$close / Mean($close, 20) - 1",
        "($high - $low) / ($open * 2)",
        "$high - ($low - $open)",
        "-Corr($close, Log($volume), 20)",
        "-($close + 1) * -$open ^ 2",
        "(-2) ^ -$low",
        "If($low < 1 & ($high >= 2 | $open == 0), 1, -1)",
        "($low < 1) == ($high > 1e-12)",
        "Quantile($close, 20, 0.8)",
    ],
)
def test_only_the_brackets_that_are_needed_are_printed(text):
    assert infix(parse(text)) == text


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.recursive(leaves, calls, max_leaves=12))
def test_infix_parses_back_to_the_same_tree(formula):
    assert parse(infix(formula)) == formula


@pytest.mark.parametrize("wrapper", ["Mul({},-1)", "Sub(1,{})", "Pow({},2)", "Pow(2,{})", "Lt({},1)"])
def test_the_deepest_formulas_parse_back(wrapper):
    text = "$close"
    for _ in range(64):
        text = wrapper.format(text)
    assert parse(infix(parse(text))) == parse(text)


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_libraries_parse_back(library):
    for formula in LIBRARIES[library]().values():
        assert parse(infix(formula)) == formula
