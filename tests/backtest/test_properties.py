"""Random markets full of limit moves, checked against rules worked out here from the raw bars."""

from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from tests.builders import bars_of

LIMITS = {f"{prefix}{number:03d}": limit for prefix, limit in (("SH600", 10), ("SH688", 20)) for number in range(6)}
DAYS = 40
pytestmark = [
    pytest.mark.parametrize("strategy", ["optimized", "top_k", "sleeves", "long_short"]),
    pytest.mark.parametrize("seed", range(6)),
]


def moved(price, percent):
    return float((Decimal(str(price)) * (100 + percent) / 100).quantize(Decimal("0.01"), ROUND_HALF_UP))


def random_market(seed, strategy):
    rng, closes, volumes = np.random.default_rng(seed), {}, {}
    for symbol, limit in LIMITS.items():
        volumes[symbol] = np.append(1e6, rng.choice([0, 3000, 1e6], DAYS - 1, p=[0.1, 0.2, 0.7]))
        if symbol == "SH600001":
            volumes[symbol][10:31] = 0  # these rows are left out
        closes[symbol] = [round(rng.uniform(3, 60), 2)]
        for volume in volumes[symbol][1:]:
            closes[symbol].append(moved(closes[symbol][-1], int(rng.choice([-limit, -2, 0, 3, limit])) * bool(volume)))
    bars = bars_of(closes, "2023-08-01", volume=volumes, adj_factor=1.0)
    bars = bars[(bars["symbol"] != "SH600000") | (bars["date"] < "2023-08-20")]
    bars = bars[(bars["symbol"] != "SH600001") | ~bars["date"].between("2023-08-15", "2023-09-12")]
    members = pd.DataFrame({"symbol": list(LIMITS), "start": "2023-01-01", "end": [None] * 10 + ["2023-08-25"] * 2})
    signal = bars[["date", "symbol"]].assign(
        **{name: rng.normal(size=len(bars)) for name in ("score", "alpha_1", "alpha_2")}
    )
    settings = {
        "rebalance": int(rng.integers(1, 4)),
        "capital": rng.choice([3e4, 1e6]),
        "slippage_bps": 5,
    }
    settings |= {"top_k": {"top_k": 4, "drop": 2}, "sleeves": {"top_k": 4}}.get(strategy, {})
    return bars, members, signal, settings


def test_cash_plus_holdings_is_the_value_and_no_order_fills_against_a_rule(strategy, seed):
    bars, members, signal, settings = random_market(seed, strategy)
    result = api.backtest(signal, api.load_bars(bars, members), strategy=strategy, **settings)
    daily, trades = result.daily.set_index("date"), result.trades.astype({"symbol": str})
    closes = bars.pivot(index="date", columns="symbol", values="close").ffill()
    signed = trades["shares"].where(trades["side"] == "buy", -trades["shares"])
    shares = signed.groupby([trades["date"], trades["symbol"]]).sum().unstack().reindex(daily.index).fillna(0).cumsum()
    spent = (signed * trades["price"]).groupby(trades["date"]).sum().reindex(daily.index).fillna(0) + daily["cost"]
    np.testing.assert_allclose(daily["cash"], settings["capital"] - spent.cumsum(), atol=1e-6)
    np.testing.assert_allclose(daily["value"], daily["cash"] + (shares * closes).sum(axis=1), atol=1e-6)
    if strategy != "long_short":
        assert daily["cash"].min() >= -1e-6
        assert shares.min().min() >= 0
    if strategy == "top_k":
        assert result.holdings.groupby("date").size().max() <= 4

    orders = trades[trades["reason"] == "rebalance"]
    assert len(orders) > 10
    assert not orders.duplicated(["date", "symbol"]).any()  # T+1
    volumes = bars.set_index(["date", "symbol"])["volume"]
    for order in orders.itertuples():
        side, limit = (1 if order.side == "buy" else -1), LIMITS[order.symbol]
        assert order.price == closes.loc[order.date, order.symbol]
        assert order.price != moved(closes.shift().loc[order.date, order.symbol], side * limit)
        assert 0 < order.shares <= 0.1 * volumes[order.date, order.symbol] + 1e-9
        assert order.cost >= 5
        if strategy != "sleeves":  # its phases are separate accounts
            position = shares.loc[order.date, order.symbol]
            assert position == 0 or (order.shares % 100 == 0 if limit == 10 else order.shares >= 200)
            assert side * position <= 0 or order.date <= pd.Timestamp("2023-08-25") or order.symbol < "SH688004"


def test_later_bars_and_scores_change_no_earlier_value(strategy, seed):
    bars, members, signal, settings = random_market(seed, strategy)
    whole, early = (
        api.backtest(
            signal[signal["date"] < end],
            api.load_bars(bars[bars["date"] < end], members),
            strategy=strategy,
            **settings,
        )
        for end in ("2024-01-01", "2023-09-08")
    )
    pd.testing.assert_frame_equal(early.daily, whole.daily[: len(early.daily)])
