"""The daily job, a day at a time through the commands, against a backtest of the same models."""

import numpy as np
import pandas as pd
import pytest

from tests.live.desk import JOURNAL, a_shares, replay, verdicts


def assert_agrees(cli, backtest, issued, values):
    both = issued.merge(backtest.orders.astype({"symbol": str, "side": str}), "outer", ["date", "symbol", "side"])
    gap = np.abs(values / backtest.daily["value"] - 1).max()
    # A reinvested dividend's fraction of a share is only as exact as a float32 factor.
    differing = both[~np.isclose(both["shares_x"], both["shares_y"], rtol=0, atol=0.01)]
    follow_ups = sum(entry.kind == "follow_up" for entry in JOURNAL.accounts())
    cli("monitor")
    account = verdicts()["checks"]["account"]
    print(f"{len(both):,} orders, {len(differing)} differ; {follow_ups} follow-ups; accounts within {gap * 1e4:.2g} bp")
    assert differing.empty, differing
    assert gap < 1e-4
    assert abs(account["gap"]) < 1e-4
    assert account["flows"] == {}
    assert follow_ups


def test_a_replay_gives_the_backtests_orders_and_account(cli):
    # The cap on volume leaves orders unfinished, and May's holidays shorten two weeks.
    result = replay(cli, a_shares(), None, "2024-04-24", "2024-05-14", capital=3e8, max_volume_share=0.05)
    assert_agrees(cli, *result)
    assert [path.name for path in sorted(JOURNAL.versions.folder.iterdir())] == ["00001_2024-04-24", "00002_2024-05-06"]
    rebalances = [str(entry.account.trade_date) for entry in JOURNAL.accounts() if entry.kind == "rebalance"]
    assert rebalances == ["2024-04-25", "2024-04-29", "2024-05-06", "2024-05-13"]


@pytest.mark.slow
def test_three_months_of_csi500(cli, real_data):
    members = real_data / "cn/csi500_members.csv"
    spans = pd.read_csv(members)
    stocks = spans["symbol"][(spans["start"] <= "2018-08-31") & (spans["end"].fillna("9999") >= "2016-01-01")]
    bars = pd.read_parquet(real_data / "cn/bars.parquet", filters=[("symbol", "in", list(stocks))])
    bars = bars.astype({"date": "datetime64[s]"}).query("'2016-01-01' <= date <= '2018-08-31'")
    result = replay(cli, bars, members, "2018-05-04", "2018-08-03", "libraries")
    assert_agrees(cli, *result)
    assert len(list(JOURNAL.versions.folder.iterdir())) == 4
