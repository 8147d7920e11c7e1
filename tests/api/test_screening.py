import pytest

from alphaloom import api
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import panel_from, scrambled_after, small_bars

NOISE = "$close * 3 / $close - 3"


@pytest.fixture(scope="module")
def bars():
    return panel_from(small_bars())


def test_the_best_come_first_under_their_own_names_and_noise_is_left_out(bars):
    texts = ["$open / $close", NOISE, PLANTED_ALPHAS[0], PLANTED_ALPHAS[0]]
    best = api.screen(texts, bars)
    assert list(best.index) == [PLANTED_ALPHAS[0], "$open / $close"]
    assert abs(best["ic"].iloc[0]) > 0.03
    assert len(api.screen("alpha158", bars, 7)) == 7


def test_no_bar_after_the_training_days_counts(bars):
    split = api.splits(bars)
    changed = scrambled_after(small_bars(), str(split["train"][1]))
    one, other = (api.screen("classics", each, 5, split=split) for each in (bars, changed))
    assert other["ic"].to_dict() == pytest.approx(one["ic"].to_dict(), abs=1e-5)


@pytest.mark.parametrize(
    ("formulas", "settings", "cause"),
    [
        ([], {}, "at least one formula"),
        ("$close / $open", {"keep": 0}, "keep"),
        ("$close / $open", {"keep": 1.5}, "keep"),
        ("$close / $open", {"seed": -1}, "seed"),
        ("$close / $open", {"horizn": 5}, "horizn"),
        ("$nothing", {}, "nothing"),
    ],
)
def test_bad_arguments_are_named(bars, formulas, settings, cause):
    with pytest.raises(api.InputError, match=cause):
        api.screen(formulas, bars, **settings)
