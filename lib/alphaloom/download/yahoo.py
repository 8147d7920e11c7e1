"""Yahoo Finance, through yfinance. Prices and volume are adjusted for splits, and `adj_close` for dividends too."""

from datetime import date, timedelta

import pandas as pd

from alphaloom.download.service import optional, patiently

_COLUMNS = {
    "Open": "open",
    "High": "high",
    "Low": "low",
    "Close": "close",
    "Adj Close": "adj_close",
    "Volume": "volume",
}


class Yahoo:
    def __init__(self) -> None:
        self.yfinance = optional("yfinance")
        self.yfinance.config.debug.hide_exceptions = False  # or a failure would look like a stock with no bars

    def bars(self, symbol: str, first: date, last: date) -> pd.DataFrame:
        def request() -> pd.DataFrame:
            try:
                end = last + timedelta(1)  # which it leaves out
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
