"""The real libraries, with only the call that would leave this machine replaced."""

import json
import os
import socket
from datetime import date, timedelta
from pathlib import Path

import baostock
import numpy as np
import pandas as pd
import pytest
import yfinance
from baostock.common import contants, context
from baostock.util import socketutil

from alphaloom.download import service
from tests.builders import panel_from

DAYS = pd.bdate_range("2024-01-01", "2024-03-29")


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(service, "FIRST_WAIT", 0)


class FakeYahoo:
    def __init__(self):
        self.requests, self.failures, self.dividend = [], {}, 1.0

    def history(self, symbol, start, end, auto_adjust, actions):
        self.requests.append((symbol, start))
        assert not auto_adjust
        if self.failures.get(symbol):
            self.failures[symbol] -= 1
            raise yfinance.exceptions.YFRateLimitError
        if symbol == "GONE":
            raise yfinance.exceptions.YFTzMissingError(symbol)
        close = pd.Series(100.0 + np.arange(len(DAYS)), DAYS.rename("Date").tz_localize("America/New_York"))
        adjusted = close * np.where(DAYS < "2024-03-15", self.dividend, 1)
        table = pd.DataFrame(
            {"Open": close, "High": close, "Low": close, "Close": close, "Adj Close": adjusted, "Volume": 500}
        )
        return table[(start <= DAYS) & (end > DAYS)]


@pytest.fixture
def yahoo(monkeypatch):
    fake = FakeYahoo()

    class Ticker:
        def __init__(self, symbol):
            self.history = lambda **options: fake.history(symbol, **options)

    monkeypatch.setattr(yfinance, "Ticker", Ticker)
    return fake


def test_yahoo_is_asked_only_for_new_days_until_it_readjusts_the_old_ones(cli, yahoo):
    cli("download", "yahoo", "AAA", "BRK-B", "--out", "mine", "--start", "2024-01-01", "--end", "2024-01-31")
    cli("download", "yahoo", "--out", "mine", "--end", "2024-02-29")
    assert yahoo.requests[-1] == ("BRK-B", "2024-01-25")
    assert panel_from(Path("mine/bars")).dates.tolist() == list(DAYS[:44].date)
    yahoo.dividend = 0.99
    cli("download", "yahoo", "--out", "mine", "--end", "2024-03-29")
    cli("download", "yahoo", "BRK-B", "--out", "fresh", "--start", "2024-01-01", "--end", "2024-03-29")
    assert Path("mine/bars/BRK.B.csv").read_text() == Path("fresh/bars/BRK.B.csv").read_text()


def test_a_hiccup_is_retried_and_a_lasting_failure_loses_no_other_stock(cli, yahoo):
    yahoo.failures = {"AAA": 2, "BBB": 99}
    outcome = cli("download", "yahoo", "AAA", "BBB", "GONE", "CCC", "--out", "mine", fails=True)
    assert "BBB: Too Many Requests" in outcome.error
    assert "no bars for GONE" in outcome.log
    assert panel_from(Path("mine/bars")).symbols == ("AAA", "CCC")
    yahoo.failures = {}
    cli("download", "yahoo", "--out", "mine")
    assert panel_from(Path("mine/bars")).symbols == ("AAA", "BBB", "CCC")


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("yahoo ../x", "not a symbol"),
        ("yahoo", "at least one symbol"),
        ("yahoo --index csi300", "baostock has the indices"),
        ("baostock 600000.SH 60001.SH", "60001.SH is not one"),
    ],
)
def test_a_bad_request_is_refused(cli, yahoo, command, problem):
    assert problem in cli("download", *command.split(), "--out", "mine", fails=True).error
    assert not Path("mine").exists()


def test_a_users_own_bars_are_left_alone(cli, yahoo):
    cli("download", "yahoo", "AAA", "--out", "mine")
    own = Path("mine/bars/AAA.csv").read_text().replace("AAA", "BBB")[:-2]
    Path("mine/bars/BBB.csv").write_text(own)
    for _ in range(2):
        assert "BBB.csv exists" in cli("download", "yahoo", "BBB", "--out", "mine", fails=True).error
    cli("download", "yahoo", "--out", "mine")
    assert Path("mine/bars/BBB.csv").read_text() == own


def test_symbols_that_always_fail_hold_up_no_other(cli, yahoo):
    cli("download", "yahoo", "ZZZ", "--out", "mine", "--end", "2024-01-31")
    yahoo.failures = dict.fromkeys("ABC", 99)
    cli("download", "yahoo", *"ABC", "--out", "mine", fails=True)
    assert len(pd.read_csv("mine/bars/ZZZ.csv")) == len(DAYS)


class FakeBaostock:
    """Answers in the server's own framing, 20 rows a page."""

    def __init__(self):
        self.dropped_pages, self.logins = 1, 0

    def login(self):
        self.logins += 1
        reply = baostock.data.resultset.ResultData()
        reply.error_code = "0"
        return reply

    def send(self, message):
        method, user, page, size, *arguments = message[contants.MESSAGE_HEADER_LENGTH :].split("\1")[:-1]
        if page == "2" and self.dropped_pages:
            self.dropped_pages -= 1
            return None
        if method == "query_hs300_stocks":
            codes = ["sh.600000", "sz.000001" if arguments[0] < "2024-02-10" else "sz.300750"]
            rows, echo = [[arguments[0], code, "x"] for code in codes], [arguments[0], "updateDate,code,code_name"]
        else:
            code, fields, first, last, _, adjustment = echo = arguments
            assert adjustment == "3"
            if code == "sh.699999":
                return message[: contants.MESSAGE_HEADER_LENGTH] + "10004011\1no such code\1\n"
            rows = [
                [self.bar(code, day)[field] for field in fields.split(",")]
                for day in DAYS[(first <= DAYS) & (last >= DAYS)]
            ]
        record = json.dumps({"record": rows[(int(page) - 1) * int(size) :][: int(size)]})
        body = "\1".join(["0", "success", method, user, page, size, record, *echo])
        return message[: contants.MESSAGE_HEADER_LENGTH] + body + "\n"

    def bar(self, code, day):
        price = "10.0000" if day < pd.Timestamp("2024-03-01") or code != "sh.600000" else "5.0000"
        prices = dict.fromkeys(["open", "high", "low", "close", "preclose"], price)
        return prices | {
            "date": f"{day:%Y-%m-%d}",
            "code": code,
            "volume": "100",
            "amount": str(100 * float(price)),
            "isST": "0",
            "turn": "",
        }


@pytest.fixture
def fake(monkeypatch):
    fake = FakeBaostock()
    monkeypatch.setattr(socketutil, "send_msg", fake.send)
    monkeypatch.setattr(contants, "BAOSTOCK_PER_PAGE_COUNT", 20)
    monkeypatch.setattr(context, "user_id", "anonymous", raising=False)
    monkeypatch.setattr(baostock, "login", fake.login)
    monkeypatch.setattr(baostock, "logout", lambda: None)
    return fake


def test_baostock_gives_raw_bars_and_membership_despite_a_broken_reply(cli, fake):
    cli("download", "baostock", "--index", "csi300", "--out", "cn", "--start", "2024-01-01", "--end", "2024-01-31")
    assert fake.logins == 2
    cli("download", "baostock", "--out", "cn", "--end", "2024-03-29")
    assert Path("cn/members.csv").read_text().splitlines()[1:] == [
        "sh.600000,2024-01-01,",
        "sz.000001,2024-01-01,2024-02-15",
        "sz.300750,2024-02-16,",
    ]
    panel = panel_from(Path("cn/bars"), Path("cn/members.csv"))
    assert panel.raw_prices
    np.testing.assert_array_equal(panel.fields["close"], np.ones((len(DAYS), 3)))  # across a split
    assert len(pd.read_csv("cn/benchmark.csv")) == len(DAYS)


def test_a_mistyped_code_blocks_no_update(cli, fake):
    assert "no bars for SH699999" in cli("download", "baostock", "699999", "600000", "--out", "cn").log
    record = json.loads(Path("cn/download.json").read_text())
    Path("cn/download.json").write_text(json.dumps(record | {"symbols": ["60000", *record["symbols"]]}))
    cli("download", "baostock", "000001", "--out", "cn")
    assert sorted(path.name for path in Path("cn/bars").iterdir()) == ["SH600000.csv", "SZ000001.csv"]


def test_members_of_days_to_come_are_neither_asked_for_nor_believed(cli, fake):
    start = date.today() - timedelta(40)
    cli("download", "baostock", "--index", "csi300", "--out", "new", "--start", start, "--end", "2099-01-01")
    assert max(json.loads(Path("new/snapshots.json").read_text())) <= str(date.today())

    cli("download", "baostock", "--index", "csi300", "--out", "cn", "--start", "2024-01-01", "--end", "2024-01-31")
    seen = json.loads(Path("cn/snapshots.json").read_text())
    Path("cn/snapshots.json").write_text(json.dumps(seen | {"2024-02-16": seen["2024-01-01"]}))
    os.utime("cn/snapshots.json", (0, pd.Timestamp("2024-01-31").timestamp()))
    cli("download", "baostock", "--out", "cn", "--end", "2024-03-29")
    assert "sz.300750,2024-02-16," in Path("cn/members.csv").read_text()


@pytest.mark.parametrize("name", ["members.csv", "benchmark.csv", "snapshots.json", "download.json"])
def test_a_users_own_index_files_are_left_alone(cli, fake, name):
    Path(name).write_text("symbol,start,end\n")
    for _ in range(2):
        assert name in cli("download", "baostock", "--index", "csi300", "--out", ".", fails=True).error
    assert [path.read_text() for path in Path().iterdir()] == ["symbol,start,end\n"]
