"""`alphaloom orders` on ordinary days."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.live import calendar
from tests.live.desk import FRIDAY, JOURNAL, MONDAY, THURSDAY, a_shares, deliver, invested, order, written

pytestmark = pytest.mark.usefixtures("desk")


def test_orders_are_whole_lots_with_sales_first_and_fit_the_cash(cli):
    outcome = order(cli, FRIDAY, {"600000.SS": 300_050, "600001": 200_000}, 1e6)
    table = pd.read_csv("orders.csv")
    assert list(table["side"]) == sorted(table["side"], reverse=True)
    assert set(table["symbol"][table["side"] == "sell"]) == {"SH600000", "SH600001"}
    assert ((table["shares"] % 100 == 0) | (table["shares"] == table["held"])).all()
    closes = a_shares().set_index(["date", "symbol"])["close"][FRIDAY]
    np.testing.assert_array_equal(table["reference_price"], closes[table["symbol"]])
    sign = np.where(table["side"] == "buy", 1, -1)
    assert (sign * (table["limit_price"] / table["reference_price"] - 1)).between(0.048, 0.050001).all()
    assert 0 <= 1e6 - (sign * table["amount"] + table["estimated_cost"]).sum() < 5e4
    assert set(table["trade_date"]) == {MONDAY}

    account = JOURNAL.accounts()[-1].account
    assert account.after["tracking_error"] < 0.031 < account.before["tracking_error"]
    assert f"{account.before['tracking_error']:.4f}" in outcome.out

    plan = api.orders("data/models/live", "bars", {"SH600000": 300_050, "SH600001": 200_000}, 1e6, FRIDAY)
    pd.testing.assert_frame_equal(plan.orders, table, check_dtype=False)


def test_only_now_rebalances_off_the_schedule(cli):
    deliver(a_shares(), MONDAY)
    assert "is no rebalance" in order(cli, MONDAY).out
    assert written().empty
    order(cli, MONDAY, None, 1e7, "--now")
    assert len(written()) > 20


def test_a_number_of_days_counts_from_the_last_rebalance(cli):
    days = [FRIDAY, MONDAY, "2024-05-21"]
    deliver(a_shares(), *days[1:])
    for day in days:
        order(cli, day, None, 1e7, "--set", "backtest.rebalance=2")
    assert [entry.kind for entry in JOURNAL.accounts()] == ["rebalance", "hold", "rebalance"]


def test_an_unknown_holding_is_named_and_left_alone(cli):
    expected = invested(cli)
    # Hong Kong's Tencent must not be taken for a mainland code that lost a zero.
    outcome = order(cli, FRIDAY, {"SH510300": 5000, "00700": 300})
    assert "00700, SH510300" in outcome.log
    assert written().to_dict() == expected


@pytest.mark.parametrize("strategy", ["optimized", "top_k"])
def test_no_more_is_sold_than_is_sellable(cli, strategy):
    ranked = api.score("data/models/live", "bars")["symbol"].astype(str).tolist()
    holdings = pd.DataFrame({"symbol": ranked[-3:], "shares": 200_000, "sellable": [0, 50_050, 200_000]})
    order(cli, FRIDAY, holdings, 0, "--now", *(["--set", "backtest.top_k=5"] if strategy == "top_k" else []))
    sold = -written().reindex(ranked[-3:], fill_value=0)
    assert list(sold[:2]) == [0, 50_000]
    assert sold.iloc[2] > 150_000
    table = pd.read_csv("orders.csv")
    amounts = table.groupby("side")["amount"].sum()
    assert amounts["buy"] + table["estimated_cost"].sum() <= amounts["sell"]


def test_a_rerun_adds_nothing_and_other_orders_add_an_entry(cli):
    order(cli, FRIDAY)
    first = Path("orders.csv").read_bytes()
    (entry,) = JOURNAL.entries()
    kept = {path: path.read_bytes() for path in entry.path.iterdir()}
    order(cli, FRIDAY)
    assert Path("orders.csv").read_bytes() == first == kept[entry.path / "orders.csv"]
    order(cli, FRIDAY, None, 5e6, "--dry-run")
    assert len(JOURNAL.entries()) == 1
    assert "These replace them" in order(cli, FRIDAY, None, 5e6).log
    assert [entry.account.cash for entry in JOURNAL.entries()] == [1e7, 5e6]
    assert kept == {path: path.read_bytes() for path in entry.path.iterdir()}


def test_the_live_models_lists_are_recorded_unless_made_with_hindsight(cli):
    score = ["score", "data/models/live", "--out", "today.csv"]
    cli(*score, "--date", THURSDAY)
    cli(*score, "--data", "bars")
    assert not JOURNAL.entries()
    cli(*score)
    cli(*score)
    (entry,) = JOURNAL.entries()
    listed = pd.read_csv("today.csv", usecols=["symbol", "score"], dtype={"score": "float32"})
    pd.testing.assert_frame_equal(entry.scores().to_pandas(), listed)
    assert str(entry.record.model.learnt_until) == entry.record.data["newest"] == FRIDAY


def test_an_earlier_day_uses_the_version_of_its_time(cli):
    assert "knows what followed" in order(cli, THURSDAY).log
    cli("live", "--until", "2024-05-06")
    assert "knows what followed" not in order(cli, THURSDAY).log
    assert str(JOURNAL.entries()[-1].record.model.learnt_until) == "2024-05-06"
    assert str(api.load_model("data/models/live").learnt_until) == FRIDAY


@pytest.mark.parametrize(
    ("clock", "problem"),
    [
        ("2024-05-17T06:00", "unfinished"),
        ("2024-05-17T08:00", ""),
        ("2024-05-20T01:00", ""),
        ("2024-05-20T07:30", "stale"),
    ],
)
def test_the_bars_must_be_those_of_the_last_close(cli, monkeypatch, clock, problem):
    monkeypatch.setattr(calendar, "current_time", lambda: datetime.fromisoformat(clock).replace(tzinfo=UTC))
    assert problem in order(cli, None, fails=bool(problem)).error
    assert Path("orders.csv").exists() == (not problem)


@pytest.mark.parametrize(
    ("holdings", "cash", "options", "problem"),
    [
        ({}, 1e7, ["--set", "live.max_age=2"], "too old"),
        ({}, 0, [], "nothing to trade"),
        ({}, "nan", [], "amount of money"),
        (dict.fromkeys("ABCDE", 100), 1e7, [], "none of the 5 holdings has bars"),
        ({"SH600000": 10**6}, 0, ["--now", "--set", "backtest.max_turnover=0.1"], "max_turnover is 10.0%"),
        ({}, 1e7, ["--set", "backtest.strategy=sleeves"], "gives no orders"),
        ({}, 1e7, ["--set", "backtest.capital=5"], "no effect"),
        ({}, 1e7, ["--set", "live.calendar=XSHX"], "not a calendar"),
    ],
)
def test_a_refusal_gives_its_reason_and_issues_nothing(cli, holdings, cash, options, problem):
    deliver(a_shares(), MONDAY)
    assert problem in order(cli, MONDAY, holdings, cash, *options, fails=True).error
    assert not Path("orders.csv").exists()
    assert not JOURNAL.entries()


def test_orders_take_the_place_of_no_file_of_the_users(cli):
    Path("orders.csv").write_text("symbol,side,shares\nSH600000,buy,100\n")
    assert "left alone" in order(cli, FRIDAY, fails=True).error
    assert "an input too" in order(cli, FRIDAY, None, 1e7, "--out", "holdings.csv", fails=True).error
    assert not JOURNAL.entries()


def test_another_research_model_needs_a_new_live_one(cli):
    cli("others", "--set", "alpha158.labels=raw")
    assert "run `alphaloom live`" in order(cli, FRIDAY, fails=True).error
    cli("live")
    order(cli, FRIDAY)
    assert len(list(JOURNAL.versions.folder.iterdir())) == 2


def test_the_model_is_refitted_on_the_first_run_of_a_month(cli):
    bars = a_shares()
    bars[bars["date"].between(MONDAY, "2024-05-31")].to_parquet("bars/may.parquet")
    assert "no monthly refit is due" in cli("live").out
    deliver(bars, "2024-06-03")
    assert "refit is due" in order(cli, "2024-06-03").log
    cli("live")
    live, refitted = api.load_model("data/models/live"), api.refit("data/models/others/alpha158", "bars")
    assert str(live.learnt_until) == "2024-06-03"
    pd.testing.assert_frame_equal(api.score(live, "bars"), api.score(refitted, "bars"))
    assert str(api.load_model(JOURNAL.versions.folder / f"00001_{FRIDAY}").learnt_until) == FRIDAY
