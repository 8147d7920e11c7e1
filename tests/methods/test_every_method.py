"""What must hold for every method."""

import pytest

from alphaloom.methods import METHODS, as_method, fit_method
from alphaloom.methods.assessment import assess
from alphaloom.testing import check_method
from tests.builders import dataset_from, quick_params, small_bars
from tests.methods.scripted_server import researcher

pytestmark = pytest.mark.parametrize("method", METHODS)

CHECKS = {
    "learns",
    "ignores_the_future",
    "scores_today_as_it_will_later",
    "scores_a_rolling_file",
    "waits_for_history",
    "survives_a_missing_row",
    "saves",
    "resumes",
    "refits",
}
NOT_FOR = {
    "alpha158": {"resumes"},  # these three are too quick to keep checkpoints
    "libraries": {"resumes"},
    "lightgbm": {"resumes"},
    "alphaforge": {"scores_a_rolling_file"},  # it keeps learning, so it needs every bar since its fit
}


def params():
    return quick_params(agent__url=researcher().url, agent__model="scripted")


def test_it_passes_the_checks_that_users_are_given(method):
    assert set(check_method(as_method(method, params()))) == CHECKS - NOT_FOR.get(method, set())


def test_it_finds_nothing_in_noise(method):
    noise = dataset_from(small_bars(edge=0), label__horizon=1, split__test=["2019-07-01", "2020-12-31"])
    figures = assess(fit_method(method, noise, params()).model, noise, ["test"])
    assert abs(figures["test"]["ic"]) < 0.02  # 3 standard errors
