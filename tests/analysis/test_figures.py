"""Figures that were worked out by hand, or by plain pandas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.styles import without_styles
from alphaloom.formulas import evaluate, parse
from alphaloom.market import forward_returns
from alphaloom.params import LabelParams
from tests.analysis.markets import random_market, wide
from tests.builders import panel_of

FREE = {"cost_bps": 0, "borrow_bps": 0}


@pytest.fixture
def by_hand():
    """Four stocks over four days. Each day's returns are 4%, 2%, 0 and -2%, and the scores change twice."""
    close = np.cumprod([[1, 1, 1, 1], *[[1.04, 1.02, 1.0, 0.98]] * 3], axis=0)
    panel = panel_of(close=close, volume=np.ones(close.shape))
    scores = wide([[4, 3, 2, 1], [4, 2, 3, 1], [1, 2, 3, 4], [1, 2, 3, 4]], panel)
    return api.analyze(scores, panel, against=[], horizon=1, lag=0, quantiles=2, cost_bps=10, borrow_bps=365.25)


def test_ics_by_hand(by_hand):
    np.testing.assert_allclose(by_hand.daily["rank_ic"], [1, 0.8, -1], atol=1e-6)
    np.testing.assert_allclose(by_hand.daily["ic"], [1, 0.8, -1], atol=1e-5)
    assert by_hand.summary.loc["signal", "rank_ic"] == pytest.approx(0.8 / 3, abs=1e-6)


def test_quantile_returns_by_hand(by_hand):
    # The top half earns 3%, 2% and -1%, and the whole market 1%.
    np.testing.assert_allclose(by_hand.by_quantile["excess_return"], [-0.01 / 3, 0.01 / 3], atol=1e-6)
    np.testing.assert_allclose(by_hand.daily["spread"], [0.04, 0.02, -0.04], atol=1e-6)


def test_turnover_and_costs_by_hand(by_hand):
    np.testing.assert_allclose(by_hand.daily["turnover"], [np.nan, 0.5, 0.5])
    np.testing.assert_allclose(by_hand.daily["autocorrelation"], [np.nan, 0.8, -0.8], atol=1e-6)
    # Half of each side is sold and bought: 2 x 10 bp. Three trading days span five, so a day's borrowing is 5/3 bp.
    cost = 0.002 + 0.0001 * 5 / 3
    np.testing.assert_allclose(by_hand.daily["net_spread"], np.array([0.04, 0.02, -0.04]) - cost, atol=1e-6)
    figures, per_year = by_hand.summary.iloc[0], 365.25 * 3 / 5
    assert figures["net_return"] == pytest.approx((0.02 / 3 - cost) * per_year, rel=1e-4)
    assert figures["reversed_net_return"] == pytest.approx((-0.02 / 3 - cost) * per_year, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_daily_figures_match_pandas_across_slabs(seed):
    panel = random_market(seed)
    rng = np.random.default_rng(seed)
    scores = wide(rng.normal(size=panel.member.shape).cumsum(axis=0), panel)
    analysis = api.analyze(scores, panel, against=[], horizon=5)
    close = wide(panel.fields["close"], panel)
    returns = (close.shift(-6) / close.shift(-1) - 1).dropna()
    scores = scores.loc[returns.index]
    top = scores.rank(axis=1) > 48
    bottom = scores.rank(axis=1) <= 12
    expected = {
        "ic": scores.corrwith(returns, axis=1),
        "rank_ic": scores.rank(axis=1).corrwith(returns.rank(axis=1), axis=1),
        "spread": returns[top].mean(axis=1) - returns[bottom].mean(axis=1),
        "top_turnover": (1 - (top & top.shift(5, fill_value=False)).sum(axis=1) / 12).iloc[5:],
        "autocorrelation": scores.rank(axis=1).corrwith(scores.shift(5).rank(axis=1), axis=1),
    }
    for name, series in expected.items():
        np.testing.assert_allclose(analysis.daily[name], series.reindex(returns.index), atol=2e-4, err_msg=name)

    long = pd.DataFrame({"score": scores.stack(), "label": returns.stack()})
    long["sector"] = panel.groups["sector"][: len(returns)].ravel()
    cells = [long.index.get_level_values(0), "sector"]
    ranks = long.groupby(cells).rank().assign(sector=long["sector"])
    ranks[["score", "label"]] -= ranks.groupby(cells).transform("mean")
    sums = ranks.assign(xy=ranks["score"] * ranks["label"], xx=ranks["score"] ** 2).groupby(cells).sum()
    within = (sums["xy"] / sums["xx"]).groupby("sector").mean()
    np.testing.assert_allclose(analysis.by_sector["rank_ic"], within, atol=1e-4)


def test_figures_are_those_of_eval_and_the_pipeline():
    panel, text = random_market(), "Corr($close,$volume,10d) / ($close > Ref($close,3d))"
    analysis = api.analyze(text, panel, against=[])
    figures, evaluated = analysis.summary.iloc[0], api.evaluate(text, panel).iloc[0]
    assert 0.3 < figures["coverage"] < 0.7
    for name, value in evaluated.items():
        assert figures[name] == pytest.approx(value, abs=1e-6)
    neutral = without_styles(evaluate(parse(text), panel), panel, slice(None))
    expected = daily_ic(neutral, forward_returns(panel, LabelParams()))[9:-21]
    np.testing.assert_allclose(analysis.daily["neutral_ic"], expected, atol=1e-5)
    at_five = analysis.by_horizon.set_index("horizon").loc[5]
    for name in ("ic", "rank_ic", "rank_ic_margin"):
        assert at_five[name] == pytest.approx(api.evaluate(text, panel, horizon=5).iloc[0][name], abs=1e-6)


def test_a_style_shows_as_an_exposure_and_leaves_nothing():
    figures = api.analyze("-$close / Ref($close,20d)", random_market(), against=[]).summary.iloc[0]
    assert figures["reversal_exposure"] < -0.95
    assert abs(figures["size_exposure"]) < 0.5


def test_ties_trade_the_outer_quantiles_that_have_stocks():
    panel = random_market()
    flag = np.broadcast_to(np.arange(60) % 2, panel.member.shape)
    analysis = api.analyze(wide(flag, panel), panel, against=[], **FREE)
    returns = forward_returns(panel, LabelParams())[:-21]
    np.testing.assert_allclose(analysis.daily["spread"], (returns[:, 1::2] - returns[:, ::2]).mean(axis=1), atol=1e-6)
    assert analysis.by_quantile["excess_return"].notna().tolist() == [False, True, False, True, False]
    assert analysis.summary.iloc[0]["turnover"] == 0


@pytest.mark.parametrize("text", ["1", "$close*3/$close - 3"])
def test_a_constant_has_no_skill_and_no_cost(text):
    analysis = api.analyze(text, random_market(), against="$volume")
    assert not analysis.summary.iloc[0][["ic", "rank_ic", "neutral_ic", "cost", "net_return"]].any()
    assert "ranks nothing" in analysis.conclusion[0]


def test_a_weekly_table_is_judged_on_its_own_days():
    panel = random_market()
    scores = wide(np.random.default_rng(0).normal(size=panel.member.shape), panel)
    every_day, weekly = (api.analyze(table, panel, against=[]) for table in (scores, scores[::5]))
    shared = ["rank_ic", "spread", "turnover"]
    pd.testing.assert_frame_equal(weekly.daily[shared], every_day.daily[shared][::5])
    assert weekly.summary.iloc[0]["coverage"] == 1
    assert weekly.summary.iloc[0]["cost"] == pytest.approx(every_day.summary.iloc[0]["cost"], rel=0.03)


def test_scores_that_are_held_for_a_day_a_month_earn_twelve_days_a_year():
    panel = random_market()
    scores = wide(np.broadcast_to(np.arange(60), panel.member.shape), panel)[::20]
    analysis = api.analyze(scores, panel, against=[], horizon=1, cost_bps=10, borrow_bps=0)
    assert analysis.summary.iloc[0]["cost"] == pytest.approx(4 * 0.001 * 261 / 20, rel=0.01)
    assert "every 20 trading days" in analysis.notes[0]


def test_chinese_stocks_pay_stamp_duty():
    panel = random_market()
    chinese = replace(panel, symbols=tuple(f"SH{600000 + number}" for number in range(60)))
    rates = [
        api.analyze("$volume", bars, against=[], stamp_duty=duty).basis.trading_cost_bps
        for bars, duty in ((panel, True), (chinese, True), (chinese, False))
    ]
    assert rates == pytest.approx([15, 20, 15])


def test_luck_is_rarely_taken_for_skill_though_labels_overlap():
    panel, rng = random_market(), np.random.default_rng(0)
    slow = {f"noise{n}": wide(np.broadcast_to(rng.normal(size=60), panel.member.shape), panel) for n in range(60)}
    summary = api.analyze(signal=slow, bars=panel, against=[]).summary
    assert (summary["p_value"] < 0.05).sum() <= 8
    assert (summary["rank_icir"].abs() * np.sqrt(summary["days"]) > 1.96).sum() > 24  # the plain test
    assert summary["corrected_p_value"].min() == pytest.approx(min(1, 60 * summary["p_value"].min()))
    assert summary["corrected_p_value"].min() > 0.05
    assert summary["rank_ic"].abs().is_monotonic_decreasing


def test_dropped_ideas_count_as_tried():
    figures = api.analyze("$edge", random_market(), against=[], tried=50).summary.iloc[0]
    assert figures["corrected_p_value"] == pytest.approx(50 * figures["p_value"])
