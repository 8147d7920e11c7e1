"""The columns of each kind of file, and the headers that they go by."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

PRICES = ("open", "high", "low", "close")
LIMITS = ("limit_up", "limit_down", "is_st")
DATE_COLUMNS = ("date", "start", "end")
TEXT_COLUMNS = ("symbol", "sector")

ALIASES = {
    "date": ["trade_date", "datetime", "timestamp", "day"],
    "symbol": ["ticker", "code", "ts_code", "instrument"],
    "volume": ["vol"],
    "adj_factor": ["factor"],
    "adj_close": ["adjusted_close"],
    "limit_up": ["up_limit", "high_limit"],
    "limit_down": ["down_limit", "low_limit"],
    "is_st": ["st"],
    "start": ["start_date", "from", "in_date"],
    "end": ["end_date", "to", "out_date"],
    "sector": ["industry"],
    "score": ["signal", "pred", "prediction"],
}


@dataclass(frozen=True)
class Layout:
    what: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    prefix: str | None = None  # columns that start with it are kept too

    def recognise(self, headers: Iterable[str]) -> dict[str, int]:
        """The position of each of our columns among the headers. Our own name beats an alias."""
        headers = [header.strip().casefold() for header in headers]
        keys = [header_key(header) for header in headers]
        found = {}
        for column in (*self.required, *self.optional):
            spellings = [header_key(name) for name in (column, *ALIASES.get(column, ()))]
            present = [spelling for spelling in spellings if spelling in keys]
            if present:
                found[column] = keys.index(present[0])
        if self.prefix:
            found |= {header: at for at, header in enumerate(headers) if header.startswith(self.prefix)}
        return found


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


BARS = Layout("bars", ("date", "symbol", *PRICES, "volume"), ("amount", "vwap", "adj_factor", "adj_close", *LIMITS))
MEMBERS = Layout("membership", ("symbol", "start", "end"))
BENCHMARK = Layout("benchmark", ("date", "close"), ("adj_close",))
SECTORS = Layout("sector", ("symbol", "sector"))
SIGNAL = Layout("signal", ("date", "symbol", "score"), prefix="alpha_")
