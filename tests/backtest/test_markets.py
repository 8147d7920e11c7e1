"""Whose rules apply, when a stock is gone, and what an index covers."""

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.market import forward_returns
from alphaloom.market.limits import DOWN, UP, at_limit
from alphaloom.params import LabelParams
from tests.backtest.test_cases import FUND, MAIN, held, run
from tests.builders import bars_of

TAXED = {"stamp_duty": True, "market": "auto"}


@pytest.fixture
def delistings(tmp_path):
    def write(*rows):
        (tmp_path / "delistings.csv").write_text("\n".join(["symbol,date,return", *rows]))
        return {"delistings": tmp_path / "delistings.csv"}

    return write


def test_bare_codes_get_no_chinese_rules_until_the_market_is_set():
    closes = {"001690": [10, 11], "001691": [10, 10]}
    result = run(closes, [{"1690": 1}], **TAXED)
    assert held(result) == {"001690": pytest.approx(1e4 / 11)}
    assert any("data.market: cn" in note for note in result.notes)
    assert not held(run(closes, [{"1690": 1}], data={"market": "cn"}, **TAXED))


@pytest.mark.parametrize(("symbol", "duty"), [(MAIN, 10), (FUND, 0), ("0700.HK", 0)])
def test_only_chinese_stocks_pay_stamp_duty(symbol, duty):
    closes = {symbol: [10] * 3, "SZ000002": [10] * 3}
    result = run(closes, [{symbol: 1}, {"SZ000002": 1}], data={"stocks_only": False}, **TAXED)
    assert result.metrics["total_cost"] == pytest.approx(duty)


@pytest.mark.parametrize("scale", [1, 0.8, 0.9, 3])
def test_limit_prices_are_read_on_their_own_basis(scale):
    raw = np.array([10, 10, 10.5, 10.4, 9.88])
    previous = np.append(10, raw[:-1])
    limits = {"limit_up": (previous * 1.05 + 1e-9).round(2), "limit_down": (previous * 0.95 + 1e-9).round(2)}
    panel = api.load_bars(bars_of({MAIN: list(raw * scale)}, **limits))
    assert np.flatnonzero(at_limit(panel, slice(0, 5), UP)).tolist() == [2]
    assert np.flatnonzero(at_limit(panel, slice(0, 5), DOWN)).tolist() == [4]


def test_a_flag_locks_a_stock_only_if_it_closed_at_the_limit_that_it_touched():
    bars = bars_of({"13010": [1000, 1100, 1400]}, UpperLimit=[0, 1, 1]).assign(high=[1000, 1300, 1400])
    assert at_limit(api.load_bars(bars), slice(0, 3), UP)[:, 0].tolist() == [False, False, True]


@pytest.mark.parametrize(("market", "lag", "labelled"), [("auto", 1, False), ("none", 1, True), ("auto", 0, True)])
def test_a_stock_that_cannot_be_bought_has_no_label(market, lag, labelled):
    panel = api.load_bars(bars_of({MAIN: [10, 11, 11.5, 11.6]}, adj_factor=1.0), market=market)
    labels = forward_returns(panel, LabelParams(horizon=1, lag=lag))[:, 0]
    assert np.isfinite(labels[1 - lag]) == labelled
    assert np.isfinite(labels[2 - lag])


def test_a_stock_with_no_rows_is_settled_whatever_comes_later():
    closes = {"A": [10, 10, 9, None, None, None, None, 10], "B": [10] * 8}
    result = run(closes, [{"A": 1}], rebalance=20, delist_after=3)
    assert result.daily["value"].tolist() == [1e4, 1e4] + [9e3] * 6
    assert result.daily["benchmark_return"].iloc[3:].eq(0).all()


@pytest.mark.parametrize(("date", "day"), [("2023-03-03", 2), ("2023-03-04", 3), ("2023-03-09", 6)])
@pytest.mark.parametrize(("given", "loss"), [("-0.3", -0.3), ("-1", -1), ("", 0)])
def test_a_delisting_return_reaches_the_account_the_benchmark_and_the_labels(delistings, date, day, given, loss):
    closes, data = {"A": [10] * 3, "B": [10] * 8}, delistings(f"a,{date},{given}", "UNKNOWN,2023-03-06,-1")
    result = run(closes, [{"A": 1}], data=data, delist_after=2)
    expected = np.where(np.arange(8) == day, loss, 0)
    np.testing.assert_allclose(result.daily["return"], expected, atol=1e-7)
    np.testing.assert_allclose(result.daily["benchmark_return"], expected / 3, atol=1e-7)
    assert not held(result)
    panel = api.load_bars(bars_of(closes, "2023-03-01"), **data)
    assert forward_returns(panel, LabelParams(horizon=5))[0, 0] == pytest.approx(loss)
    assert forward_returns(panel, LabelParams(horizon=1))[0, 0] == pytest.approx(loss if day == 2 else 0)


def test_a_later_delisting_changes_no_earlier_holding(delistings):
    data = delistings("A,2023-03-20,-1")
    assert held(run({"A": [10] * 3, "B": [10] * 8}, [{"A": 1}], data=data, delist_after=2)) == {"A": 1000}


@pytest.mark.parametrize(
    ("rows", "problem"), [(["A,2023-03-03,-30"], "at least -1"), (["A,2023-03-03,0", "A,2023-03-03,-1"], "two diff")]
)
def test_bad_delistings_are_refused(delistings, rows, problem):
    with pytest.raises(InputError, match=problem):
        api.load_bars(bars_of({"A": [10] * 3}), **delistings(*rows))


def index_of(days):
    return pd.DataFrame({"date": pd.bdate_range("2023-03-01", periods=days), "close": 100 * 1.01 ** np.arange(days)})


@pytest.mark.parametrize("rows", [slice(0, 31), slice(0, 40, 5)])
def test_a_stale_or_weekly_index_is_refused(rows):
    with pytest.raises(InputError, match="benchmark has no close"):
        run({"A": [10] * 40}, [{"A": 1}], benchmark=index_of(40)[rows])


def test_an_index_is_compared_on_the_days_that_it_covers():
    result = run({"A": [10] * 40}, [{"A": 1}], benchmark=index_of(40).drop([10, 11]))
    np.testing.assert_allclose(result.daily["index_return"][9:14], [0.01, np.nan, np.nan, 1.01**3 - 1, 0.01])
    assert result.metrics["index"]["total_return"] == pytest.approx(1.01**39 - 1)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"weighting": "softmax"}, "backtest.weighting has no effect"),
        ({"strategy": "sleeves", "drop": 1}, "backtest.drop has no effect"),
        ({"strategy": "long_short", "top_k": 3}, "backtest.top_k has no effect"),
        ({"top_k": 10**20}, "backtest.top_k"),
        ({"rebalance": 10**20}, "backtest.rebalance"),
        ({"delist_after": 10**20}, "backtest.delist_after"),
    ],
)
def test_a_useless_setting_is_refused(settings, problem):
    with pytest.raises(InputError, match=problem):
        run({"A": [10] * 3}, [{"A": 1}], **settings)


def test_saving_replaces_only_an_earlier_backtest(tmp_path):
    result = run({"A": [10] * 3}, [{"A": 1}])
    for _ in range(2):
        result.save(str(tmp_path))
    (tmp_path / "trades.csv").write_text("my own\n")
    with pytest.raises(InputError, match="left alone"):
        result.save(tmp_path)
    assert (tmp_path / "trades.csv").read_text() == "my own\n"
