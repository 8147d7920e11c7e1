"""The days on which something has gone wrong."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from alphaloom import api
from tests.live.desk import FRIDAY, JOURNAL, MONDAY, TUESDAY, a_shares, deliver, invested, order, verdicts, written

pytestmark = pytest.mark.usefixtures("desk")
PRICES = ["open", "high", "low", "close"]
NEXT_WEEK = [MONDAY, TUESDAY, "2024-05-22", "2024-05-23", "2024-05-24"]


def name_file(key, table):
    table.to_csv(f"{key}.csv", index=False)
    params = YAML().load(Path("params.yaml"))
    params["data"][key] = f"{key}.csv"
    YAML().dump(params, Path("params.yaml"))


def test_half_a_delivery_is_refused_until_the_rest_comes(cli):
    bars = a_shares()
    deliver(bars[bars["symbol"] < "SH600020"], MONDAY)
    assert "partly delivered" in order(cli, MONDAY, fails=True).error
    assert f"learnt until {FRIDAY}" in cli("live", "--force").out
    assert not JOURNAL.entries()
    deliver(bars, MONDAY)
    order(cli, MONDAY)


def test_a_day_sent_again_under_a_new_date_is_refused(cli):
    bars = a_shares()
    bars[bars["date"] == FRIDAY].assign(date=pd.Timestamp(MONDAY)).to_parquet("bars/again.parquet")
    assert "repeats the day before" in order(cli, MONDAY, fails=True).error


@pytest.mark.parametrize("options", [[], ["--set", "backtest.top_k=5"]])
def test_a_holding_with_no_row_today_is_not_sold(cli, options):
    holdings, bars = invested(cli), a_shares()
    stock = next(iter(holdings))
    deliver(bars[bars["symbol"] != stock], MONDAY)
    assert f"last price: {stock}" in order(cli, MONDAY, holdings, 0, "--now", *options).log
    assert stock not in written()


def test_a_day_with_no_bars_is_refused(cli):
    deliver(a_shares(), TUESDAY)
    assert f"the bars lack {MONDAY}" in order(cli, TUESDAY, fails=True).error


def test_a_missed_rebalance_is_flagged_until_it_is_made_up(cli):
    holdings = invested(cli)
    deliver(a_shares(), *NEXT_WEEK, "2024-05-27")
    assert "missed" not in order(cli, "2024-05-23", holdings, 0).log
    assert "No orders were planned for the rebalance of 2024-05-27" in order(cli, "2024-05-27", holdings, 0).log
    assert written().empty
    assert cli("monitor", fails=True).error == "3"
    assert verdicts()["checks"]["account"]["missed_rebalance"] == "2024-05-27"
    order(cli, "2024-05-27", holdings, 0, "--now")
    cli("monitor")


def test_holdings_that_are_out_of_date_double_no_order(cli):
    capped = ["--set", "backtest.max_volume_share=0.002"]
    order(cli, FRIDAY, None, 1e7, *capped)
    deliver(a_shares(), MONDAY)
    assert "out of date" in order(cli, MONDAY, None, 1e7, *capped).log
    assert written().empty


def test_a_split_in_a_holding_is_followed_once(cli):
    holdings, bars = invested(cli), a_shares()
    stock = max(holdings, key=holdings.get)
    deliver(bars, MONDAY)
    order(cli, MONDAY, holdings, 0)
    after = (bars["symbol"] == stock) & (bars["date"] >= TUESDAY)
    bars.loc[after, PRICES] = (bars.loc[after, PRICES] / 2).round(2)
    bars.loc[after, ["volume", "adj_factor"]] *= 2
    deliver(bars, TUESDAY, "2024-05-22")

    doubled = holdings | {stock: 2 * holdings[stock]}
    dated = pd.DataFrame({"symbol": list(holdings), "shares": list(holdings.values()), "date": MONDAY})
    for day, given in [(TUESDAY, doubled), (TUESDAY, dated), (TUESDAY, holdings), ("2024-05-22", holdings)]:
        log = order(cli, day, given, 0).log
        assert JOURNAL.accounts()[-1].account.shares == doubled
        assert (f"{stock} x 2" in log) == (given is not doubled)


def test_a_delisted_holding_is_named_and_not_counted(cli):
    holdings, bars = invested(cli), a_shares()
    stock = next(iter(holdings))
    name_file("delistings", pd.DataFrame({"symbol": [stock], "date": [MONDAY]}))
    deliver(bars[bars["symbol"] != stock], MONDAY)
    assert f"left alone and not counted: {stock}" in order(cli, MONDAY, holdings, 0, "--now").log
    account = JOURNAL.accounts()[-1].account
    assert account.left_alone == {stock: holdings[stock]}
    assert stock not in account.orders | account.shares


def test_an_index_review_sells_the_leaver_and_buys_the_joiner(cli):
    bars = a_shares()
    ranked = api.score("data/models/live", "bars")["symbol"].astype(str).tolist()
    joiner, leaver = ranked[:2]
    spans = pd.DataFrame({"start": "2022-01-01", "end": ""}, index=pd.Index(ranked, name="symbol"))
    spans.loc[joiner, "start"] = MONDAY
    spans.loc[leaver, "end"] = FRIDAY
    name_file("members", spans.reset_index())
    holdings = invested(cli)
    assert joiner not in holdings
    deliver(bars, MONDAY)
    order(cli, MONDAY, holdings, 0, "--now")
    assert written()[leaver] == -holdings[leaver]
    assert written()[joiner] > 0
    assert not JOURNAL.entries()[-1].record.revision


def test_a_revised_history_is_named_for_a_day(cli):
    order(cli, FRIDAY)
    bars = a_shares()
    bars.loc[(bars["symbol"] == "SH600003") & (bars["date"] == "2023-03-01"), "volume"] *= 1.005
    bars.loc[(bars["symbol"] == "SH600007") & (bars["date"] == "2023-06-01"), [*PRICES, "amount"]] *= 1.01
    bars[bars["date"] <= FRIDAY].to_parquet("bars/history.parquet")
    cli("monitor", fails=True)
    (revision,) = verdicts()["checks"]["revisions"]["revisions"]
    assert (revision["symbols"][-1], revision["days"]) == ("SH600007", ["2023-06-01", "2023-06-02"])

    deliver(bars, MONDAY, TUESDAY)
    assert "SH600007 were revised" in order(cli, MONDAY).log
    cli("monitor", fails=True)
    order(cli, TUESDAY)
    cli("monitor")


def test_a_history_that_is_revised_throughout_is_learnt_again(cli):
    bars = a_shares()
    bars.loc[bars["date"] == "2024-03-01", ["volume", "amount"]] *= 2
    bars[bars["date"] <= FRIDAY].to_parquet("bars/history.parquet")
    assert "ahead of its schedule" in cli("live").log
    assert "no monthly refit is due" in cli("live").out


def test_a_lost_or_damaged_model_is_restored(cli):
    config = Path("data/models/live/config.json")
    whole = config.read_bytes()
    config.write_bytes(whole[:100])
    assert "damaged" in order(cli, FRIDAY, fails=True).error
    cli("live")
    assert config.read_bytes() == whole
    for folder in (JOURNAL.folder, "data/features"):  # as in a clone, after `dvc pull` of the models
        shutil.rmtree(folder)
    assert "no monthly refit is due" in cli("live").out


JOB = [
    ["live"],
    ["orders", "--holdings", "holdings.csv", "--cash", "1e7", "--date", "2024-06-07", "--out", "orders.csv"],
    ["monitor"],
]
# It runs the commands in a fork for each line that it reads, and kills the fork at that many renames of a file.
KILLER = """
import json, os, signal, sys
import alphaloom.live.monitor, alphaloom.project.daily, alphaloom.project.bars, exchange_calendars
from alphaloom.stages.cli import app

def run(renames_left):
    def count(event, arguments):
        nonlocal renames_left
        renames_left -= event == "os.rename"
        if event == "os.rename" and not renames_left:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(count)
    sys.stdout = sys.stderr
    for command in json.loads(sys.argv[1]):
        app(command, standalone_mode=False)

for line in sys.stdin:
    folder, renames = json.loads(line)
    if not (child := os.fork()):
        os.chdir(folder)
        run(renames)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def prepare_a_refit_and_a_rebalance(cli):
    order(cli, FRIDAY)
    bars = a_shares()
    bars[bars["date"].between(MONDAY, "2024-06-07")].to_parquet("bars/later.parquet")


def results():
    """All that the job leaves, but for the times of issue."""
    folders = [JOURNAL.folder, Path("data/models/live"), Path("metrics/monitor")]
    paths = [Path("orders.csv"), *(path for folder in folders for path in folder.rglob("*") if path.is_file())]
    shown = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    return {
        path: [line for line in path.read_bytes().splitlines() if b"issued_at" not in line and path.suffix != ".npz"]
        for path in shown
    }


@pytest.mark.slow
def test_a_kill_at_any_step_loses_nothing(cli, tmp_path, tmp_path_factory, monkeypatch):
    prepare_a_refit_and_a_rebalance(cli)
    before = results()
    copies = tmp_path_factory.mktemp("copies")
    monkeypatch.chdir(shutil.copytree(tmp_path, copies / "unbroken"))
    for command in JOB:
        cli(*command)
    expected = results()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER, json.dumps(JOB)], **pipes) as killer:
        for renames in range(1, 100):
            monkeypatch.chdir(shutil.copytree(tmp_path, copies / str(renames)))
            print(json.dumps([str(Path.cwd()), renames]), file=killer.stdin, flush=True)
            if (code := int(killer.stdout.readline())) != -signal.SIGKILL:
                break
            left = results()
            assert all(left[path] == before[path] for path in before if path.is_relative_to(JOURNAL.folder))
            is_sent = left[Path("orders.csv")] != before[Path("orders.csv")]
            assert not is_sent or len(JOURNAL.entries()) == 2
            for command in JOB:
                cli(*command)
            assert results() == expected, renames
    print(f"{renames - 1} kills")
    assert code == 0
    assert renames > 10


@pytest.mark.slow
def test_two_runs_at_once_issue_once(cli):
    prepare_a_refit_and_a_rebalance(cli)
    for command in JOB:
        with JOURNAL.locked():  # until both are waiting
            runs = [
                subprocess.Popen([sys.executable, "-m", "alphaloom", *command], stderr=subprocess.PIPE, text=True)
                for _ in "ab"
            ]
            for run in runs:
                assert any("Waiting for another run" in line for line in run.stderr)
        for run in runs:
            run.communicate()
            assert run.returncode == 0
    assert len(JOURNAL.entries()) == len(list(JOURNAL.versions.folder.iterdir())) == 2
    assert Path("orders.csv").read_bytes() == (JOURNAL.entries()[-1].path / "orders.csv").read_bytes()
