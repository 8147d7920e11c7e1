"""Baostock: raw A-share bars with the ex-rights previous close and ST flag, and index membership."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from datetime import date
from typing import Any

import pandas as pd

from alphaloom.download.service import optional, patiently
from alphaloom.market.symbols import a_share_code
from alphaloom.runtime.errors import InputError

# Each index's query, and the code of its own series.
INDICES = {
    "csi300": ("query_hs300_stocks", "sh.000300"),
    "csi500": ("query_zz500_stocks", "sh.000905"),
    "sse50": ("query_sz50_stocks", "sh.000016"),
}
_SAME_NAMES = ("date", "open", "high", "low", "close", "volume", "amount")
_COLUMNS = {name: name for name in _SAME_NAMES} | {
    "code": "symbol",
    "preclose": "pre_close",
    "isST": "is_st",
    "turn": "turnover_rate",
}
_UNADJUSTED = "3"


class Baostock:
    def __init__(self) -> None:
        self.baostock, self._logged_in = optional("baostock"), False

    def bars(self, symbol: str, first: date, last: date, fields: str = ",".join(_COLUMNS)) -> pd.DataFrame:
        if not (code := a_share_code(symbol)):
            raise InputError(f"baostock has only A-shares, such as 600000.SH, and {symbol} is not one")
        query = self.baostock.query_history_k_data_plus
        rows = self._ask(lambda: query(".".join(code).lower(), fields, str(first), str(last), "d", _UNADJUSTED))
        return rows.rename(columns=_COLUMNS)

    def members(self, index: str, day: date) -> list[str]:
        rows = self._ask(lambda: getattr(self.baostock, INDICES[index][0])(str(day)))
        return rows["code"].tolist() if len(rows) else []

    def close(self) -> None:
        if self._logged_in:
            with redirect_stdout(io.StringIO()), suppress(OSError):
                self.baostock.logout()

    def _ask(self, query: Callable[[], Any]) -> pd.DataFrame:
        def request() -> pd.DataFrame:
            with redirect_stdout(io.StringIO()):  # it prints as it goes
                # A failure may have closed the socket, so the next try logs in again.
                was_logged_in, self._logged_in = self._logged_in, False
                if not was_logged_in:
                    _rows(self.baostock.login())
                rows = _rows(query())
                self._logged_in = True
                return rows

        return patiently(request)


def _rows(reply: Any) -> pd.DataFrame:
    rows = []
    while reply.error_code == "0" and reply.next():
        rows.append(reply.get_row_data())
    if reply.error_code != "0":
        raise ConnectionError(f"baostock error {reply.error_code}: {reply.error_msg}")
    # When the next page doesn't arrive, it just stops at the end of a full one.
    if rows and len(reply.data) == int(reply.per_page_count):
        raise ConnectionError("baostock's reply broke off")
    return pd.DataFrame(rows, columns=reply.fields)
