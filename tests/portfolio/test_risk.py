from dataclasses import replace

import numpy as np
import pytest

from alphaloom.evaluation.skill import measure_skill
from alphaloom.market.scrambling import scrambled_from
from alphaloom.portfolio import History, Skill, estimate_risk
from alphaloom.portfolio.expected import expected_returns
from tests.builders import panel_of
from tests.portfolio.markets import planted


def risk_on(panel, day):
    history = History(panel, slice(day, day + 1), panel.member[day : day + 1], 252)
    return estimate_risk(history.view(0), np.arange(len(panel.symbols)))


@pytest.mark.parametrize("with_sectors", [True, False])
@pytest.mark.parametrize("stocks", [30, 300])
def test_random_portfolios_have_the_risk_that_is_forecast(stocks, with_sectors):
    panel = planted(stocks, 1500).panel
    risk = risk_on(panel if with_sectors else replace(panel, groups={}), 250)
    weights = np.random.default_rng(0).normal(size=(50, stocks))
    realised = (panel.returns(slice(251, None)) @ weights.T).std(axis=0) * np.sqrt(252)
    assert np.mean(realised / risk.volatility(weights)) == pytest.approx(1, abs=0.1)


def test_statistical_factors_stand_in_for_sectors_that_are_not_given():
    panel = planted(300, 1500).panel
    in_sector = panel.groups["sector"][0] == 0
    bet = in_sector / in_sector.sum() - 1 / 300
    realised = (panel.returns(slice(251, None)) @ bet).std() * np.sqrt(252)
    assert risk_on(replace(panel, groups={}), 250).volatility(bet) == pytest.approx(realised, rel=0.25)


def test_the_model_does_not_depend_on_where_the_file_starts():
    panel = planted(30, 1500).panel
    fields = {name: values[300:] for name, values in panel.fields.items()}
    groups = {"sector": panel.groups["sector"][300:]}
    later = replace(panel, dates=panel.dates[300:], member=panel.member[300:], fields=fields, groups=groups)
    np.testing.assert_array_equal(risk_on(panel, 600).specific, risk_on(later, 300).specific)


def test_with_no_history_every_stock_has_the_usual_risk():
    np.testing.assert_allclose(risk_on(planted(30, 1500).panel, 0).specific, 0.02**2 * 252)


def test_a_market_value_field_gives_the_size():
    panel = planted(30, 1500).panel
    market_value = np.tile(np.arange(1, 31, dtype=np.float32), (1500, 1))
    size = risk_on(replace(panel, fields={**panel.fields, "market_value": market_value}), 100).styles[:, 0]
    assert (np.diff(size) > 0).all()


def test_skill_is_recovered_from_long_validation_and_shrunk_on_short():
    horizons = np.array([1, 2, 5, 10, 20, 40])
    ics = dict(zip(horizons, Skill(0.1, 5).ics(horizons), strict=True))
    skill = Skill.from_validation(ics, days=10**6)
    assert (skill.ic, skill.half_life) == pytest.approx((0.1, 5), rel=0.07)
    assert Skill().ic < Skill.from_validation(ics, days=250).ic < 0.09
    assert Skill.from_validation({20: -0.5}, days=250).ic > 0


def test_a_score_that_lasts_a_day_earns_ic_times_volatility():
    skill = Skill(ic=0.1 / np.sqrt(20), half_life=0.01)
    scores = np.append(np.random.default_rng(0).normal(size=2000), np.nan)
    expected = expected_returns(scores, np.full(2001, 0.02), skill)
    assert skill.ics(np.array([1])) == pytest.approx(0.1)
    assert (expected[:-1].std(), expected[-1]) == pytest.approx((0.1 * 0.02, 0), rel=0.01)


def test_skill_is_measured_on_validation_alone():
    market, days = planted(300, 1500), slice(0, 1000)
    skill = measure_skill(market.scores[days], market.panel, days)
    assert (skill.ic, skill.half_life) == pytest.approx((0.08, 18), rel=0.3)  # as planted
    assert (
        measure_skill(market.scores[days], scrambled_from(market.panel, 1000, np.random.default_rng(0)), days) == skill
    )


def test_a_member_counts_only_once_it_has_traded_as_one():
    """Until then, whether a panel has the stock at all depends on later bars."""
    panel = panel_of(close=[[1, 1], [1, np.nan], [1, 1]], member=[[True, False], [True, True], [True, True]])
    history = History(panel, slice(0, 3), np.ones((3, 2), bool), 252)
    assert history.benchmark.tolist() == [[1, 0], [1, 0], [0.5, 0.5]]
