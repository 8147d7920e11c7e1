from dataclasses import replace

import numpy as np
import pytest

from alphaloom.backtest.figures import deflated_sharpe
from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.styles import STYLES, without_styles
from alphaloom.formulas import evaluate, parse
from alphaloom.market.cross_section import squash
from tests.builders import small_dataset

DAYS = slice(400, 450)


@pytest.mark.parametrize("style", STYLES)
def test_a_style_is_taken_out_of_a_signal_and_the_rest_is_left(style):
    panel = small_dataset().panel
    exposure = squash(evaluate(parse(STYLES[style]), panel, DAYS), panel.universe[DAYS])
    own = np.where(panel.universe[DAYS], np.random.default_rng(0).normal(size=exposure.shape), np.nan)
    neutral = without_styles(3 * exposure + own, panel, DAYS)
    assert np.abs(daily_ic(neutral, np.where(panel.universe[DAYS], exposure, np.nan))).max() < 1e-3
    assert daily_ic(neutral, own).mean() > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_squashing_keeps_the_order_ignores_the_scale_and_tames_outliers(seed):
    values = np.random.default_rng(seed).standard_cauchy((4, 200)).astype(np.float32)
    among = np.ones(values.shape, bool)
    squashed = squash(values, among)
    assert (np.diff(np.take_along_axis(squashed, values.argsort(axis=1), axis=1)) > -1e-6).all()
    np.testing.assert_allclose(squash(1e6 * values + 3e6, among), squashed, atol=1e-4)
    assert np.abs(squashed).max() < 3


def test_squashing_gives_0_for_missing_and_constant_values():
    values = np.array([[1, np.nan, 3, 9], [2, 2, 2.0000002, 2], [np.nan] * 4], np.float32)
    squashed = squash(values, np.array([[True, True, True, False]] * 3))
    np.testing.assert_allclose(squashed, [[-1, 0, 1, 0], [0] * 4, [0] * 4], atol=1e-6)


def test_the_luckiest_of_many_worthless_strategies_is_deflated_to_a_coin_toss():
    returns = np.random.default_rng(0).normal(0, 0.01, (200, 50, 250))
    best = [trials[(trials.mean(axis=1) / trials.std(axis=1)).argmax()] for trials in returns]
    assert np.mean([deflated_sharpe(one, 1) for one in best]) > 0.97
    assert np.mean([deflated_sharpe(one, 50) for one in best]) == pytest.approx(0.5, abs=0.05)
    assert np.isnan(deflated_sharpe(np.zeros(100), 5))


@pytest.mark.parametrize("seed", range(3))
def test_the_residuals_are_those_of_least_squares_on_styles_and_that_days_sectors(seed):
    rng = np.random.default_rng(seed)
    panel = small_dataset().panel
    sectors = rng.integers(-1, 4, panel.member.shape, np.int32)
    panel = replace(panel, groups={"sector": sectors}, group_names={"sector": tuple("abcd")})
    universe = panel.universe[DAYS]
    scores = np.where(rng.random(universe.shape) < 0.7, rng.normal(size=universe.shape) + sectors[DAYS], np.nan)
    styles = [squash(evaluate(parse(text), panel, DAYS), universe) for text in STYLES.values()]
    columns = np.stack([*styles, *(sectors[DAYS] == code for code in range(-1, 4))], axis=-1).astype(float)
    for day, residuals in enumerate(without_styles(scores, panel, DAYS)):
        scored = universe[day] & ~np.isnan(scores[day])
        x, y = columns[day, scored], scores[day, scored] / scores[day, scored].std()
        np.testing.assert_allclose(residuals[scored], y - x @ np.linalg.lstsq(x, y)[0], atol=1e-4)
        assert np.isnan(residuals[~scored]).all()


def test_a_pure_bet_on_sectors_leaves_nothing():
    panel = small_dataset().panel
    sectors = np.random.default_rng(0).integers(0, 4, panel.member.shape, np.int32)
    panel = replace(panel, groups={"sector": sectors}, group_names={"sector": tuple("abcd")})
    assert not np.nan_to_num(without_styles(np.sqrt(sectors[DAYS]), panel, DAYS)).any()
