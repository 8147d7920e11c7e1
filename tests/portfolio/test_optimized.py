"""The default strategy, in whole backtests."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alphaloom.backtest.analysis import SOURCES
from alphaloom.backtest.simulation import strategy_of
from alphaloom.market.scrambling import scrambled_from
from alphaloom.params import BacktestParams
from alphaloom.portfolio import Target
from tests.portfolio.markets import HISTORY, SECTORS, Planted, planted

WIDE = {"max_active_weight": 0.1, "sector_band": None, "style_band": None}


class Watched:
    """The optimiser, with a record of what it saw and said."""

    def __init__(self, **settings):
        self.strategy, self.seen = strategy_of(BacktestParams(**settings), {}), []

    def target(self, scores, view, positions, terms):
        target = self.strategy.target(scores, view, positions, terms)
        self.seen.append((view, positions, terms, target))
        return target


def test_it_is_the_default_unless_top_k_is_given():
    assert BacktestParams().strategy_name == "optimized"
    assert BacktestParams(top_k=20).strategy_name == BacktestParams(drop=1).strategy_name == "top_k"
    with pytest.raises(ValueError, match="tracking_error has no effect on the strategy top_k"):
        BacktestParams(top_k=20, tracking_error=0.02)


@pytest.mark.parametrize("tracking_error", [0.02, 0.04, 0.06])
def test_the_realised_tracking_error_is_near_the_mandates(tracking_error):
    result = planted(days=620).backtest(tracking_error=tracking_error, ic=0.1, **WIDE)
    assert result.metrics["tracking_error"] == pytest.approx(tracking_error, rel=0.25)
    assert 0.8 < result.all_metrics["risk_bias"] < 1.2
    assert result.metrics["information_ratio"] > 1


def test_the_run_says_when_the_bands_keep_the_tracking_error_lower():
    result = planted().backtest(tracking_error=0.1, max_active_weight=0.005)
    assert any("the bands and costs kept it lower" in note for note in result.notes)


@pytest.mark.parametrize("seed", range(8))
def test_hard_limits_always_hold_and_any_other_holds_or_is_reported(seed):
    rng = np.random.default_rng(seed)
    settings = {
        "tracking_error": rng.choice([0.005, 0.04]),
        "sector_band": rng.choice([0, 0.03]),
        "style_band": rng.choice([0.01, 0.3]),
        "max_active_weight": rng.choice([0.001, 0.03]),
        "max_turnover": rng.choice([0.01, 0.2]),
        "market_neutral": seed % 4 == 3,
        "capital": rng.choice([1e6, 1e9]),
    }
    watched = Watched(**settings)
    result = planted(int(rng.choice([30, 60])), 180, seed, rough=True).backtest(watched, **settings)
    for view, positions, terms, target in watched.seen:
        value = positions.value(terms.price)
        start = positions.amounts(terms.price) / value
        weights = np.where(np.isnan(target.weights), start, target.weights)
        trades, active = weights - start, weights - view.benchmark * (not settings["market_neutral"])
        assert (trades[~terms.traded] == 0).all()
        assert (trades[terms.limit_up] <= 0).all()
        assert (trades[terms.limit_down] >= 0).all()
        assert (np.abs(trades) * value <= 5 * terms.share_cap * terms.price + 1e-6 * value).all()
        assert (np.abs(weights) <= np.abs(start))[~view.member].all()
        assert settings["market_neutral"] or weights.min() >= 0

        covered = active[target.risk.stocks]
        reached = {
            "tracking_error": target.risk.volatility(covered),
            "sector_band": np.abs(np.bincount(view.sector, active, SECTORS)).max(),
            "style_band": np.abs(covered @ target.risk.styles).max(),
            "max_active_weight": np.abs(active).max(),
            "max_turnover": np.abs(trades).sum() / 2 * start.any(),
        }
        reported = {breach.limit: breach.planned for breach in target.breaches}
        assert "solver" not in reported
        assert weights.sum() == pytest.approx(reported.get("net_weight", 1 - settings["market_neutral"]), abs=3e-4)
        for limit, planned in reached.items():
            assert planned <= reported.get(limit, settings[limit]) + 2e-4
    assert not result.trades.duplicated(["date", "symbol"]).any()
    if not settings["market_neutral"]:
        assert result.daily["cash"].min() > -1e-6
        assert result.holdings["shares"].min() > 0
        assert result.metrics["mean_cash"] < 0.05


@pytest.mark.parametrize(
    "settings", [{}, {"market_neutral": True}, {"fill": "open"}, {"top_k": 10, "rebalance": "weekly"}]
)
@pytest.mark.parametrize("seed", range(2))
def test_scrambling_the_future_changes_no_earlier_order(settings, seed):
    market, rng, first = planted(40, 180, seed, rough=True), np.random.default_rng(seed), HISTORY + 30
    scores = np.vstack([market.scores[:first], rng.permutation(market.scores[first:], axis=1)])
    scrambled = Planted(scrambled_from(market.panel, first, rng), scores)
    results, date = [each.backtest(**settings) for each in (market, scrambled)], market.panel.dates[first]
    assert results[0].orders["date"].eq(market.panel.dates[first - 1]).any()  # planned on the last evening
    assert not results[0].orders.equals(results[1].orders)
    for name in ("orders", "trades", "daily", "attribution", "exposures", "risk"):
        real, other = (table[table["date"] < date] for table in (getattr(result, name) for result in results))
        pd.testing.assert_frame_equal(real, other, check_exact=name in ("orders", "trades", "daily"))


@pytest.mark.parametrize("settings", [{}, {"fill": "vwap"}, {"market_neutral": True}, {"strategy": "sleeves"}])
def test_the_attribution_sums_to_the_excess_return(settings):
    result = planted(40, 180, rough=True).backtest(**settings)
    excess = (result.daily["return"] - result.daily["benchmark_return"])[1:]
    np.testing.assert_allclose(result.attribution[list(SOURCES)].sum(axis=1), excess, atol=1e-14)
    assert sum(result.all_metrics["attribution"].values()) == pytest.approx(result.metrics["excess_return"])
    assert (result.attribution["timing"].abs().max() > 1e-5) == ("fill" in settings)


def test_a_bet_on_a_sector_is_put_down_to_sectors():
    class OneSector:
        def target(self, scores, view, positions, terms):
            return Target((view.sector == 0) / np.sum(view.sector == 0))

    result = planted().backtest(OneSector())
    parts = result.attribution[1:]
    assert parts["sectors"].corr(parts["excess_return"]) > 0.95
    assert result.exposures["sector_a"][1:].mean() == pytest.approx(0.8, abs=0.01)
    assert result.metrics["strategy"] == "OneSector"


def test_a_market_neutral_account_is_judged_against_cash():
    result = planted().backtest(market_neutral=True)
    assert result.metrics["benchmark"]["kind"] == "cash"
    assert result.daily["benchmark_return"].eq(0).all()
    assert result.exposures["market"].abs().max() < 0.02
    assert result.holdings["weight"].min() < -0.01


def test_the_share_in_the_index_is_kept():
    market = planted()
    in_index = np.broadcast_to(np.arange(100) < 40, market.scores.shape).astype(np.float32)
    market = replace(market, panel=replace(market.panel, quotes={**market.panel.quotes, "index_weight": in_index / 40}))
    for least, expected in ((0.9, pytest.approx(0.9, abs=0.01)), (0, pytest.approx(0.6, abs=0.2))):
        holdings = market.backtest(min_in_index=least).holdings
        assert holdings[holdings["symbol"].astype(str) < "S0040"].groupby("date")["weight"].sum().mean() == expected


def test_costs_grow_with_capital_and_a_small_account_is_still_invested():
    table = planted(rough=True).backtest(capacity=[3e5, 1e8, 1e10]).capacity
    assert table["capital"].tolist() == [3e5, 1e8, 1e10]
    assert table["mean_cash"].max() < 0.05
    cost_of_a_trade = table["annual_cost"] / table["annual_turnover"]
    assert cost_of_a_trade[2] > 1.5 * cost_of_a_trade[1]


@pytest.mark.parametrize(("stocks", "days"), [(1, 130), (2, 123), (3, 140)])
def test_a_tiny_market_is_traded(stocks, days):
    result = planted(stocks, days).backtest()
    assert result.daily["cash"].iloc[-1] < 0.05 * result.daily["value"].iloc[-1]
    assert np.isfinite(result.attribution[list(SOURCES)]).all().all()
