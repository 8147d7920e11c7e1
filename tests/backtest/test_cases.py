"""Day 0 has the first scores, and day 1 the first trades."""

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.backtest.figures import performance, returns_of
from alphaloom.errors import InputError
from alphaloom.market.a_shares import limit_ticks
from tests.builders import bars_of

MAIN, CHINEXT, STAR, BEIJING = "SH600000", "SZ300001", "SH688001", "BJ920001"
FUND = "510300.SH"
FREE = {"cost_bps": 0, "min_fee": 0, "stamp_duty": False, "borrow_bps": 0, "impact": 0}


def run(closes, scores, start="2023-03-01", members=None, columns=None, data=None, **settings):
    """`scores` has a dict for each day; the last one is repeated."""
    days = max(map(len, closes.values()))
    bars = bars_of(closes | {"SH601999": [1] * days}, start, **{"adj_factor": 1.0} | (columns or {}))
    scores = [*scores, *[scores[-1]] * (days - len(scores))]
    rows = [
        (date, *item)
        for date, day in zip(pd.bdate_range(start, periods=days), scores, strict=True)
        for item in day.items()
    ]
    value = "weight" if settings.get("strategy") == "weights" else "score"
    signal = pd.DataFrame(rows, columns=["date", "symbol", value])
    if settings.get("strategy", "top_k") == "top_k":
        settings = {"top_k": 1} | settings
    settings = {"market": "none", "rebalance": 1, "capital": 1e4} | FREE | settings
    return api.backtest(signal, api.load_bars(bars, members, **data or {}), **settings)


def held(result, day=-1):
    holdings = result.holdings[result.holdings["date"] == result.daily["date"].iloc[day]]
    return dict(zip(holdings["symbol"], holdings["shares"], strict=True))


@pytest.mark.parametrize(
    ("symbol", "start", "closes", "columns", "fills"),
    [
        (MAIN, "2023-03-01", [10, 11], {}, False),
        (MAIN, "2023-03-01", [10, 10.99], {}, True),
        (CHINEXT, "2020-08-20", [10, 11], {}, False),
        (CHINEXT, "2020-08-21", [10, 11], {}, True),
        (CHINEXT, "2020-08-21", [10, 12], {}, False),
        (STAR, "2023-03-01", [10, 12], {}, False),
        (BEIJING, "2023-03-01", [10, 12], {}, True),
        (BEIJING, "2025-10-14", [17.09, 22.21], {}, False),
        (BEIJING, "2025-10-14", [17.09, 22.20], {}, True),
        (FUND, "2023-03-01", [1.234, 1.357], {}, False),
        (FUND, "2023-03-01", [1.234, 1.356], {}, True),
        ("SZ159915", "2023-03-01", [1, 1.15], {}, True),  # a fund with ChiNext's limit
        (MAIN, "2023-03-01", [10, 10.5], {"is_st": 1}, False),
        (MAIN, "2026-07-06", [10, 10.5], {"is_st": 1}, True),
        (MAIN, "2023-03-01", [5.35, 5.88], {}, True),
        (MAIN, "2023-03-01", [5.35, 5.89], {}, False),
        (MAIN, "2023-03-01", [10, 9], {}, True),
        (MAIN, "2023-03-01", [10, 5.5], {"adj_factor": {MAIN: [1, 2]}}, False),  # the ex-rights price is 5
        (MAIN, "2023-03-01", [10, 10.3], {"limit_up": 10.3}, False),
        (MAIN, "2023-03-01", [10, 11], {"limit_up": 99999.99, "limit_down": 0}, True),
    ],
)
def test_price_limits_on_a_purchase(symbol, start, closes, columns, fills):
    result = run({symbol: closes}, [{symbol: 1}], start, columns=columns, data={"stocks_only": False}, market="cn")
    assert bool(held(result)) == fills
    assert result.metrics["blocked"]["limit_up"] == (not fills)


def test_limit_flags_block_too():
    result = run({"A": [900, 900, 750], "B": [10] * 3}, [{"A": 1}, {"B": 1}], columns={"UnderLimit": {"A": [0, 0, 1]}})
    assert result.metrics["blocked"]["limit_down"] == 1


def test_limits_are_rounded_half_up_in_cents():
    assert limit_ticks(535, np.array([10, -10])).tolist() == [589, 482]
    assert limit_ticks(1709, np.array([30, -30]), inward=True).tolist() == [2221, 1197]


def test_a_new_listing_has_no_limit_for_five_days():
    assert held(run({STAR: [None, 10, 13]}, [{}, {STAR: 1}], market="cn"))
    assert not held(run({STAR: [None, *[10] * 5, 13]}, [{}] * 5 + [{STAR: 1}], market="cn"))


def test_without_raw_prices_limits_come_from_returns_and_it_says_so():
    signal = pd.DataFrame({"date": ["2020-01-01"], "symbol": [MAIN], "score": [1]})
    result = api.backtest(signal, bars_of({MAIN: [3.3333, 3.6661]}))
    assert result.metrics["blocked"]["limit_up"] == 1
    assert any("adjusted returns" in note for note in result.notes)


@pytest.mark.parametrize(("close", "sells"), [(11, True), (9, False)])
def test_a_sale_is_blocked_only_at_the_lower_limit(close, sells):
    result = run({MAIN: [10, 10, close], STAR: [10] * 3}, [{MAIN: 2, STAR: 1}, {MAIN: 1, STAR: 2}], market="cn")
    assert list(held(result)) == [STAR if sells else MAIN]


@pytest.mark.parametrize(("volume", "drop", "expected"), [(1e6, 1, "ABD"), (0, 1, "ABC"), (1e6, 0, "ABC")])
def test_top_k_swaps_within_its_limits(volume, drop, expected):
    scores = [{"A": 3, "B": 2, "C": 1}, {"D": 6, "A": 5, "B": 4, "E": 3, "C": 1}]
    columns = {"volume": {"C": [1e6, 1e6, volume]}}
    result = run({symbol: [10] * 3 for symbol in "ABCDE"}, scores, columns=columns, top_k=3, drop=drop)
    assert "".join(held(result)) == expected
    assert len(result.trades) == (5 if "D" in expected else 3)


def test_a_stock_that_cannot_be_bought_gives_its_place_to_the_next():
    assert list(held(run({MAIN: [10, 11], STAR: [10, 10]}, [{MAIN: 2, STAR: 1}], market="cn"))) == [STAR]


def test_a_delisted_holding_is_settled_and_frees_its_slot():
    result = run({"A": [10, 10, 8], "B": [10] * 8}, [{"A": 2, "B": 1}], delist_after=3)
    settlement = result.trades[result.trades["reason"] == "delisted"].iloc[0]
    assert (settlement["date"], settlement["price"]) == (result.daily["date"][5], 8)
    assert (held(result, 4), held(result, 5)) == ({"A": 1000}, {"B": 800})


def test_a_suspension_is_carried_however_long_it_lasts():
    closes, volume = [10] * 7 + [5], {"A": [1e6] * 2 + [0] * 5 + [1e6]}
    scores = [{"A": 2, "B": 1}, {"A": 1, "B": 2}]
    for days in (7, 8):
        result = run(
            {"A": closes[:days], "B": [10] * days},
            scores,
            columns={"volume": {"A": volume["A"][:days]}},
            delist_after=2,
        )
        assert result.daily["value"].tolist() == ([1e4] * 7 + [5e3])[:days]
        assert held(result, 6) == {"A": 1000}


@pytest.mark.parametrize(
    ("symbol", "cash_for", "bought"), [(MAIN, 257, 200), (MAIN, 150, 100), (STAR, 257, 257), (STAR, 150, 0)]
)
def test_lots(symbol, cash_for, bought):
    assert held(run({symbol: [10, 10]}, [{symbol: 1}], market="cn", capital=10 * cash_for)).get(symbol, 0) == bought


def test_an_odd_remainder_sells_whole():
    closes, columns = {MAIN: [13, 13, 10, 10], STAR: [10] * 4}, {"adj_factor": {MAIN: [1, 1, 1.3, 1.3]}}
    result = run(closes, [{MAIN: 1}, {MAIN: 1}, {STAR: 1}], columns=columns, market="cn", capital=1300)
    assert result.trades[["side", "shares"]].to_numpy().tolist()[:2] == [["buy", 100], ["sell", 130]]


def test_returns_compound_and_the_start_is_a_peak():
    assert performance(np.array([0.5, -0.5]), np.zeros(2), 252)["total_return"] == pytest.approx(-0.25)
    assert performance(np.array([-0.1, 0.01, 0.01]), np.zeros(3), 252)["max_drawdown"] == pytest.approx(-0.1)
    assert returns_of(np.array([100, -20, -40.0])).tolist() == [-1, 0]


def test_the_unscored_are_never_bought_and_a_leaver_is_sold():
    members = pd.DataFrame({"symbol": ["A", "B", "C"], "start": "2023-01-01", "end": ["2023-03-03", None, None]})
    result = run(
        {symbol: [10] * 6 for symbol in "ABC"}, [{"A": 9, "B": 1, "C": np.nan}], members=members, top_k=3, drop=0
    )
    assert [list(held(result, day)) for day in (1, 3, 4)] == [["A", "B"], ["A", "B"], ["B"]]


@pytest.mark.parametrize(("close", "factor"), [(5, 2), (9.5, 10 / 9.5)])
def test_splits_and_dividends_leave_the_value_unbroken(close, factor):
    result = run({"A": [10, 10, close]}, [{"A": 1}], columns={"adj_factor": {"A": [1, 1, factor]}})
    assert held(result)["A"] == pytest.approx(1000 * factor)
    np.testing.assert_allclose(result.daily["value"], 1e4, rtol=1e-6)


@pytest.mark.parametrize(("start", "duty"), [("2023-08-23", 0.001), ("2023-08-24", 0.0005)])
def test_costs_by_hand(start, duty):
    costs = {"cost_bps": 3, "min_fee": None, "stamp_duty": True, "slippage_bps": 10}
    result = run({MAIN: [10, 10, 10], STAR: [1e4] * 3}, [{MAIN: 1}, {STAR: 1}], start, market="cn", **costs)
    np.testing.assert_allclose(result.trades["cost"], [5 + 9, 5 + 9 + 9000 * duty])  # 900 shares
    assert result.metrics["gross"]["total_return"] == pytest.approx(0, abs=1e-12)
    assert result.metrics["total_return"] == pytest.approx(-result.trades["cost"].sum() / 1e4)


def test_an_order_is_capped_by_the_days_volume():
    result = run({"A": [10, 10]}, [{"A": 1}], columns={"volume": 500})
    assert held(result) == {"A": 50}
    assert result.metrics["blocked"]["volume_cap"] == 1


def test_a_score_earns_nothing_before_the_next_close():
    assert run({"A": [10, 20, 30]}, [{"A": 1}]).daily["value"].tolist() == [1e4, 1e4, 1.5e4]


def test_long_short_pays_to_borrow():
    closes = {"A": [10, 10, 11], "B": [10, 10, 10], "C": [10, 10, 9]}
    result = run(closes, [{"A": 3, "B": 2, "C": 1}], strategy="long_short", quantiles=3, rebalance=5, borrow_bps=252)
    assert held(result) == {"A": 1000, "C": -1000}
    assert result.daily["value"].iloc[-1] == pytest.approx(1e4 + 2000 - 1)


def test_long_short_with_fewer_distinct_scores_than_quantiles():
    result = run({symbol: [10, 10] for symbol in "ABCDE"}, [dict.fromkeys("ABCD", 0) | {"E": 1}], strategy="long_short")
    assert held(result) == dict.fromkeys("ABCD", -250) | {"E": 1000}


@pytest.mark.parametrize(("weighting", "weights"), [("equal", [0.25, 0.5, 0.25]), ("softmax", [0.375, 0.25, 0.375])])
def test_each_alpha_holds_its_own_sleeve_and_phases_start_in_turn(weighting, weights):
    bars = bars_of({symbol: [10] * 4 for symbol in "ABC"})
    alpha = np.repeat([np.log(3), 0, -9], 4)
    signal = bars[["date", "symbol"]].assign(score=0, alpha_1=alpha, alpha_2=alpha[::-1])
    result = api.backtest(
        signal, bars, strategy="sleeves", top_k=2, rebalance=2, weighting=weighting, capital=1e4, **FREE
    )
    np.testing.assert_allclose(result.daily["cash"], [1e4, 5e3, 0, 0], atol=1e-6)
    np.testing.assert_allclose(result.holdings["weight"][-3:], weights)


@pytest.mark.parametrize(
    ("rebalance", "days"),
    [("monthly", ["03-02", "04-03"]), ("weekly", ["03-02", "03-06", "03-13"]), (10, ["03-02", "03-16"])],
)
def test_rebalance_days(rebalance, days):
    symbols = [f"S{day}" for day in range(25)]
    result = run({symbol: [10] * 25 for symbol in symbols}, [{symbol: 1} for symbol in symbols], rebalance=rebalance)
    assert result.trades["date"].dt.strftime("%m-%d").unique().tolist()[: len(days)] == days


def test_an_irregular_signal_is_traded_and_its_lost_rows_are_counted():
    rows = [
        ("2020-01-04", "A", 1),
        ("2020-01-04", "X", 2),
        ("2020-01-09", "B", 1),
        ("2020-01-09", "A", None),
        ("2031-01-01", "A", 1),
    ]
    bars = bars_of({"A": [10] * 12, "B": [10] * 12})
    result = api.backtest(
        pd.DataFrame(rows, columns=["date", "symbol", "score"]), bars, top_k=1, rebalance=1, capital=1e4
    )
    assert result.trades["date"].dt.strftime("%a %d").tolist() == ["Mon 06", "Fri 10", "Fri 10"]
    lost = {"unknown_symbol": 1, "date_outside_the_bars": 1, "no_score": 1, "outside_universe": 0}
    assert result.metrics["lost_signal_rows"] == lost


def test_the_benchmark_is_the_equal_weighted_universe_and_an_index_must_cover_the_days():
    closes = {"A": [10, 10, 13], "B": [10, 10, 10]}
    assert run(closes, [{"A": 1}]).daily["benchmark_return"].tolist() == pytest.approx([0, 0, 0.1])
    index = pd.DataFrame({"date": pd.bdate_range("2023-03-01", periods=3), "close": [100, 101, 101]})
    assert run(closes, [{"A": 1}], benchmark=index).daily["index_return"].tolist() == pytest.approx([0, 0.01, 0])
    with pytest.raises(InputError, match="benchmark has no close for 2023-03-01"):
        run(closes, [{"A": 1}], benchmark=index[1:])


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([("2020-01-01", "X", 1)], "none of the signal's symbols"),
        ([("2019-01-01", "A", 1)], "no score with a later day"),
        ([("2020-01-01", "A", 1), ("2020-01-01", "a", 2)], "two different scores for A on 2020-01-01"),
    ],
)
def test_a_useless_signal_is_refused(rows, problem):
    with pytest.raises(InputError, match=problem):
        api.backtest(pd.DataFrame(rows, columns=["date", "symbol", "score"]), bars_of({"A": [10] * 3}))


@pytest.mark.parametrize(("top_k", "noted"), [(2, False), (3, True)])
def test_a_portfolio_as_large_as_the_universe_is_pointed_out(top_k, noted):
    result = run({"A": [10, 11, 12], "B": [10, 9, 8]}, [{"A": 2, "B": 1}], top_k=top_k)
    assert any("pick nothing" in note for note in result.notes) == noted
