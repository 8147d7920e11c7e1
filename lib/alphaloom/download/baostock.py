"""Baostock: raw A-share bars with the ex-rights previous close and ST flag, and index membership."""

import io
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from datetime import date
from typing import Any

import pandas as pd

from alphaloom.download.service import optional, patiently, wrapped
from alphaloom.market.symbols import a_share_code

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
HEADER = tuple(_COLUMNS.values())
TIMEOUT = 60.0  # seconds of silence
_UNADJUSTED = "3"
_NO_SUCH_CODE = ("10004011", "10004015")


class Baostock:
    """A client of baostock's server, which logs in when it is first asked."""

    def __init__(self) -> None:
        self.baostock = optional("baostock")
        self._logged_in = False

    def bars(self, symbol: str, first: date, last: date, fields: str = ",".join(_COLUMNS)) -> pd.DataFrame:
        if not (code := a_share_code(symbol)):
            return pd.DataFrame()
        query = self.baostock.query_history_k_data_plus
        rows = self._ask(lambda: query(".".join(code).lower(), fields, str(first), str(last), "d", _UNADJUSTED))
        return rows.rename(columns=_COLUMNS)

    def members(self, index: str, day: date) -> list[str]:
        rows = self._ask(lambda: getattr(self.baostock, INDICES[index][0])(str(day)))
        return rows["code"].tolist() if len(rows) else []

    def close(self) -> None:
        if self._logged_in:
            with self._guarded(), suppress(OSError):
                self.baostock.logout()

    def _ask(self, query: Callable[[], Any]) -> pd.DataFrame:
        def request() -> pd.DataFrame:
            with self._guarded():
                # A failure may have closed the socket, so the next try logs in again.
                was_logged_in = self._logged_in
                self._logged_in = False
                if not was_logged_in:
                    _rows(self.baostock.login())
                rows = _rows(query())
                self._logged_in = True
                return rows

        return patiently(request)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Tame the library: it prints as it goes, has no time-out, and reads a closed socket for ever."""
        usual_timeout = socket.getdefaulttimeout()
        socket.setdefaulttimeout(TIMEOUT)
        try:
            with redirect_stdout(io.StringIO()), wrapped(self.baostock.util.socketutil, "send_msg", self._send):
                yield
        finally:
            socket.setdefaulttimeout(usual_timeout)

    def _send(self, send: Callable[[str], str | None], message: str) -> str | None:
        connection = getattr(self.baostock.common.context, "default_socket", None)
        if connection is not None and not isinstance(connection, _Connection):
            self.baostock.common.context.default_socket = _Connection(connection)
        return send(message)


class _Connection:
    """A socket that raises once the server has closed it."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def recv(self, size: int) -> bytes:
        if received := self._connection.recv(size):
            return received
        raise ConnectionError("baostock closed the connection")


def _rows(reply: Any) -> pd.DataFrame:
    """All the pages of a reply."""
    if reply.error_code in _NO_SUCH_CODE:
        return pd.DataFrame()
    rows = []
    while reply.error_code == "0" and reply.next():
        rows.append(reply.get_row_data())
    if reply.error_code != "0":
        raise ConnectionError(f"baostock error {reply.error_code}: {reply.error_msg}")
    # When the next page doesn't arrive, it just stops at the end of a full one.
    if rows and len(reply.data) == int(reply.per_page_count):
        raise ConnectionError("baostock's reply broke off")
    return pd.DataFrame(rows, columns=reply.fields)
