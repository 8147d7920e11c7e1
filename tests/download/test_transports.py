"""The real clients over transports that fail: a fake session for Yahoo, and a server on this machine for baostock."""

import json
import socket
import threading
from datetime import date
from types import SimpleNamespace

import pandas as pd
import pytest
import yfinance
from baostock.common import contants, context
from yfinance.data import YfData

from alphaloom.download import baostock, service
from alphaloom.download.yahoo import Yahoo

FIRST, LAST = date(2024, 1, 2), date(2024, 1, 3)
OPENS = [int(pd.Timestamp(f"{day} 14:30Z").timestamp()) for day in (FIRST, LAST)]
SESSION = {"timezone": "EST", "start": OPENS[1], "end": OPENS[1] + 23_400, "gmtoffset": -18_000}
CHART = {
    "meta": {
        "currency": "USD",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": "America/New_York",
        "validRanges": ["1d"],
        "currentTradingPeriod": dict.fromkeys(["pre", "regular", "post"], SESSION),
    },
    "timestamp": OPENS,
    "indicators": {
        "quote": [dict.fromkeys(["open", "high", "low", "close", "volume"], (10, 11))],
        "adjclose": [{"adjclose": [10, 11]}],
    },
}


def error(code):
    return json.dumps({"chart": {"result": None, "error": {"code": code, "description": code}}})


FAILURES = [
    (500, error("Internal Server Error")),
    (200, error("Internal Server Error")),
    (503, error("Not Found")),
    (502, "<html>Bad gateway</html>"),
    (200, "<html>Will be right back</html>"),
    (200, json.dumps({"status_code": 500})),
    (401, json.dumps({"finance": {"error": {"code": "Unauthorized"}}})),
]


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(service, "FIRST_WAIT", 0)


@pytest.fixture
def replies(monkeypatch):
    """The replies that Yahoo will give, by what is asked for. After them it gives the chart."""
    replies = {"zone": [], "bars": []}

    def request(self, url, params=None, **options):
        waiting = replies["bars" if "period1" in params else "zone"]
        status, text = waiting.pop() if waiting else (200, json.dumps({"chart": {"result": [CHART], "error": None}}))
        return SimpleNamespace(status_code=status, text=text, url=url, json=lambda: json.loads(text))

    monkeypatch.setattr(YfData, "_make_request", request)
    no_zones = SimpleNamespace(lookup=lambda symbol: None, store=lambda symbol, zone: None)
    monkeypatch.setattr(yfinance.cache, "get_tz_cache", lambda: no_zones)
    monkeypatch.setattr(yfinance.base, "_tz_info_fetch_ctr", 99)
    YfData.cache_get.cache_clear()
    return replies


@pytest.mark.parametrize("asked", ["zone", "bars"])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_at_yahoo_is_asked_again_and_never_means_no_bars(replies, asked, failure):
    replies[asked] = [failure] * (2 * service.ATTEMPTS - 1)
    with pytest.raises(service.Unavailable, match=f"Yahoo answered {failure[0]}"):
        Yahoo().bars("AAA", FIRST, LAST)
    assert Yahoo().bars("AAA", FIRST, LAST)["close"].tolist() == [10, 11]


@pytest.mark.parametrize(("asked", "status", "code"), [("zone", 404, "Not Found"), ("bars", 400, "Bad Request")])
def test_yahoo_may_have_no_bars(replies, asked, status, code):
    replies[asked] = [(status, error(code))]
    assert Yahoo().bars("AAA", FIRST, LAST).empty


@pytest.mark.parametrize("hangs_up", [True, False])
def test_a_baostock_server_that_hangs_up_or_says_nothing(monkeypatch, hangs_up):
    connections = []

    def serve(server):
        for _ in range(service.ATTEMPTS):
            connections.append(server.accept()[0])
            connections[-1].recv(8192)
            if hangs_up:
                connections[-1].close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(contants, "BAOSTOCK_SERVER_IP", "127.0.0.1")
        monkeypatch.setattr(contants, "BAOSTOCK_SERVER_PORT", server.getsockname()[1])
        monkeypatch.setattr(context, "default_socket", None, raising=False)
        monkeypatch.setattr(baostock, "TIMEOUT", 60 if hangs_up else 0.1)
        thread = threading.Thread(target=serve, args=[server], daemon=True)
        thread.start()
        with pytest.raises(service.Unavailable, match="baostock error"):
            baostock.Baostock().bars("600000.SH", FIRST, LAST)
        thread.join(10)
    assert len(connections) == service.ATTEMPTS
    assert socket.getdefaulttimeout() is None
