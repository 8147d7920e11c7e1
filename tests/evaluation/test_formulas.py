import pytest

from alphaloom import api
from tests.builders import small_bars


@pytest.mark.parametrize(
    "text",
    [
        "$close * 3 / $close",
        "$close * 3 / $close - 3",
        "Rank(Log($volume / 7 * 7 / $volume))",
        "($close + $open) - $open - $close",
        "Mean($close * 3 / $close - 3,5)",
    ],
)
def test_rounding_noise_has_no_ic(text):
    figures = api.evaluate(text, small_bars()).iloc[0]
    assert figures["ic"] == figures["rank_ic"] == 0


def test_no_real_formula_is_taken_for_noise():
    texts = ["alpha158", "classics", "$close > 10", "Sign($close - $open) * $close * 3 / $close", "$close - $volume"]
    assert (api.evaluate(texts, small_bars())["rank_ic"] != 0).all()
