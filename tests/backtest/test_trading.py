"""Fills, impact, worked orders and given weights. Day 0 has the first scores."""

import numpy as np
import pandas as pd
import pytest

from alphaloom.backtest import run_backtest
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.params import BacktestParams
from alphaloom.portfolio import Target
from tests.backtest.test_cases import MAIN, held, run
from tests.builders import bars_of, panel_from


def test_impact_grows_with_the_square_root_of_the_share_of_volume():
    closes = {"A": [10, 10.2, 10, 10.2, 10, 10.2, 10]}
    volatility = np.sqrt(np.mean(np.square([0.02, 10 / 10.2 - 1])))
    for capital in (1e3, 1e5):
        trade = run(closes, [{}] * 5 + [{"A": 1}], capital=capital, impact=0.5).trades.iloc[0]
        assert trade["cost"] / trade["amount"] == pytest.approx(0.5 * volatility * np.sqrt(trade["shares"] / 1e6), 1e-4)


@pytest.mark.parametrize(("fill", "price"), [("close", 11), ("open", 10.2), ("vwap", 10.6)])
def test_a_fill_is_at_the_next_days_price_and_under_its_own_limit(fill, price):
    bars = bars_of({MAIN: [10, 11]}, adj_factor=1.0).assign(open=[10, 10.2], low=[10, 10.2], vwap=[10, 10.6])
    signal = Signal(bars[["date", "symbol"]].astype({"symbol": "category"}).assign(score=1.0))
    params = BacktestParams(top_k=1, fill=fill, capital=1e4)
    assert run_backtest(signal, panel_from(bars), params, "none").trades["price"].tolist() == [price]
    assert len(run_backtest(signal, panel_from(bars), params).trades) == (fill != "close")


def test_a_vwap_fill_needs_a_vwap():
    with pytest.raises(InputError, match="no vwap"):
        run({"A": [10, 10]}, [{"A": 1}], fill="vwap")


@pytest.mark.parametrize("strategy", ["top_k", "weights"])
def test_a_capped_order_is_worked_over_later_days(strategy):
    result = run({"A": [10] * 6}, [{"A": 1}], columns={"volume": 4000}, rebalance=20, strategy=strategy)
    assert result.trades["shares"].tolist() == pytest.approx([400, 400, 200])


def test_orders_are_fixed_the_evening_before_and_follow_a_split():
    class HalfInA:
        def target(self, scores, view, positions, terms):
            return Target(np.array([0.5]))

    bars = bars_of({"A": [10, 8, 4, 4, 4]}, adj_factor=[1, 1, 2, 2, 2], volume=[1e6, 3000, 1e6, 1e6, 1e6])
    signal = Signal(bars[["date", "symbol"]].astype({"symbol": "category"}).assign(score=1.0))
    result = run_backtest(signal, panel_from(bars), BacktestParams(capital=1e4, rebalance=9), strategy=HalfInA())
    assert result.orders[["shares", "price"]].to_numpy().tolist() == [[500, 10]]
    assert result.trades["shares"].tolist() == pytest.approx([300, 400])


def test_top_k_gives_a_newcomer_only_its_share_and_tops_up_the_rest():
    closes = {"A": [10, 10, 70], "B": [10] * 3, "C": [10] * 3, "D": [10] * 3}
    scores = [{"A": 3, "B": 2, "C": 1}, {"A": 0, "B": 2, "C": 1, "D": 3}]
    assert held(run(closes, scores, top_k=3, capital=3e3)) == pytest.approx(dict.fromkeys("BCD", 300))


def test_given_weights_are_traded_and_held_until_the_next():
    closes = {"A": [10] * 9, "B": [20] * 9}
    targets = [{"A": 0.5, "B": 0.3}, {}, {"B": 1.0}, {}]
    result = run(closes, targets, strategy="weights", columns={"volume": {"A": [1e6] * 3 + [0] + [1e6] * 5}})
    assert held(result, 2) == pytest.approx({"A": 500, "B": 150})
    assert held(result, 3) == pytest.approx({"A": 500, "B": 250})  # A is suspended, so B waits for its cash
    assert held(result, 8) == pytest.approx({"B": 500})


def test_hedged_weights_are_judged_against_cash_and_borrowed_cash_is_refused():
    closes = {"A": [10, 10, 11], "B": [10] * 3}
    result = run(closes, [{"A": 0.5, "B": -0.5}], strategy="weights")
    assert (result.metrics["benchmark"]["kind"], result.metrics["total_return"]) == ("cash", pytest.approx(0.05))
    with pytest.raises(InputError, match="sum to 100"):
        run(closes, [{"A": 60, "B": 40}], strategy="weights")


def test_relative_figures_are_against_the_bars_whatever_the_index():
    rng = np.random.default_rng(0)
    closes = {symbol: list(10 * np.cumprod(rng.lognormal(0, 0.01, 30))) for symbol in "AB"}
    index = pd.DataFrame({"date": pd.bdate_range("2023-03-01", periods=30), "close": 0.99 ** np.arange(30)})
    result = run(closes, [{"A": 1}], benchmark=index)
    own, benchmark = result.daily["return"][1:], result.daily["benchmark_return"][1:]
    assert result.metrics["excess_return"] == pytest.approx((own - benchmark).mean() * 252)
    assert result.metrics["tracking_error"] == pytest.approx((own - benchmark).std() * np.sqrt(252))
    assert result.metrics["beta"] == pytest.approx(np.polyfit(benchmark, own, 1)[0])
    assert result.metrics["against_index"]["excess_return"] == pytest.approx((own.mean() + 0.01) * 252)
