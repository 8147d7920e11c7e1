"""Yahoo Finance, through yfinance. Prices and volume are adjusted for splits, and `adj_close` for dividends too."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import pandas as pd

from alphaloom.download.service import optional, patiently, wrapped

_COLUMNS = {
    "Open": "open",
    "High": "high",
    "Low": "low",
    "Close": "close",
    "Adj Close": "adj_close",
    "Volume": "volume",
}
HEADER = ("date", "symbol", *_COLUMNS.values())
_NO_SUCH_BARS = ("Not Found", "Bad Request")  # an unknown symbol, and days on which it didn't trade


class Yahoo:
    """A client of Yahoo's chart service."""

    def __init__(self) -> None:
        self.yfinance = optional("yfinance")
        self.yfinance.config.debug.hide_exceptions = False  # or a failure would look like a stock with no bars

    def bars(self, symbol: str, first: date, last: date) -> pd.DataFrame:
        def request() -> pd.DataFrame:
            try:
                end = last + timedelta(1)  # which it leaves out
                with wrapped(self.yfinance.data.YfData, "get", _checked_reply):
                    return self.yfinance.Ticker(symbol).history(
                        start=str(first), end=str(end), auto_adjust=False, actions=False
                    )
            except self.yfinance.exceptions.YFTickerMissingError:
                return pd.DataFrame()

        history = patiently(request)
        if history.empty:
            return history
        bars = history[list(_COLUMNS)].rename(columns=_COLUMNS).reset_index(drop=True)
        bars.insert(0, "date", history.index.strftime("%Y-%m-%d"))
        bars.insert(1, "symbol", symbol)
        return bars

    def close(self) -> None:
        """Nothing is held open."""


def _checked_reply(get: Callable[..., Any], client: Any, url: str, *arguments: Any, **options: Any) -> Any:
    """A reply that is an answer. yfinance would take a failure for "no bars", and keep it in its cache."""
    reply = get(client, url, *arguments, **options)
    if "/finance/chart/" not in url:
        return reply
    try:
        chart = reply.json()["chart"]
        error = chart.get("error") or {}
        is_answer = error.get("code") in _NO_SUCH_BARS if error else reply.status_code == 200 and chart["result"]
    except (ValueError, KeyError, TypeError, AttributeError):
        error = {}
        is_answer = False
    if reply.status_code >= 500 or not is_answer:
        raise ConnectionError(f"Yahoo answered {reply.status_code}: {error.get('description', 'no chart')}")
    return reply
