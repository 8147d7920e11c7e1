"""The columns of each kind of file, and the headers that they go by."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError, did_you_mean

PRICES = ("open", "high", "low", "close")
LIMITS = ("limit_up", "limit_down", "is_st")
ADJUSTERS = ("adj_factor", "adj_close", "pre_close")
DATE_COLUMNS = ("date", "start", "end")
TEXT_COLUMNS = ("symbol", "name", "sector")
SPLIT_VOLUME = "split_volume"  # a column that marks bars whose volume may be adjusted though their prices are not
FIELD_PREFIX = "field_"  # of the extra columns that `data.fields` names

# Letter case, spaces and punctuation are ignored. Earlier spellings win.
ALIASES = {
    "date": ["trade_date", "trading_date", "datetime", "timestamp", "day", "time", "日期", "交易日期", "时间", "日付"],
    "symbol": [
        "ticker",
        "ts_code",
        "code",
        "stock_code",
        "instrument",
        "order_book_id",
        "股票代码",
        "证券代码",
        "代码",
    ],
    "name": ["stock", "asset", "名称"],
    "open": ["open_price", "开盘", "开盘价", "始値"],
    "high": ["high_price", "最高", "最高价", "高値"],
    "low": ["low_price", "最低", "最低价", "安値"],
    "close": ["close/last", "close_price", "last", "收盘", "收盘价", "終値"],
    "volume": ["vol", "成交量", "成交量(手)", "成交量(股)", "出来高"],
    "amount": [
        "trading_value",
        "turnover_value",
        "total_turnover",
        "money",
        "成交额",
        "成交金额",
        "成交额(元)",
        "成交额(千元)",
    ],
    "adj_factor": ["factor", "复权因子"],
    "adj_close": ["adjusted_close"],
    "pre_close": ["prev_close", "previous_close", "前收盘", "前收盘价", "昨收"],
    "limit_up": ["up_limit", "high_limit", "upper_limit", "涨停价"],
    "limit_down": ["down_limit", "low_limit", "lower_limit", "under_limit", "跌停价"],
    "is_st": ["st"],
    "start": ["start_date", "from", "in_date", "纳入日期"],
    "end": ["end_date", "to", "out_date", "剔除日期"],
    "sector": ["industry", "gics_sector", "行业"],
    "score": ["signal", "pred", "prediction"],
    "turnover_rate": ["turn", "换手率"],
    "market_value": ["total_mv", "market_cap", "总市值"],
}


@dataclass(frozen=True)
class Layout:
    """A file's name may stand in for the columns in `from_name`. `order` is that of a file with no header."""

    what: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    from_name: tuple[str, ...] = ()
    prefix: str | None = None  # columns that start with it are kept too
    order: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()  # our name, and the user's header

    def given(self, options: DataParams) -> Self:
        """With the user's `columns` and `fields`."""
        extra = [FIELD_PREFIX + name for name in options.fields] if self.what == "bars" else []
        layout = replace(self, required=(*self.required, *extra))
        if not isinstance(options.columns, Mapping):
            return replace(layout, order=options.columns) if self.what == "bars" else layout
        known = {*ALIASES, "vwap", *options.fields}
        renamed = [(a, b) if a in known else (b, a) for a, b in options.columns.items()]  # either way round
        for ours, theirs in renamed:
            if ours not in known:
                raise InputError(f"data.columns: {theirs} is not one of our columns{did_you_mean(theirs, known)}")
        return replace(layout, renamed=tuple(renamed))

    def recognise(self, headers: Iterable[str]) -> dict[str, int]:
        """The position of each of our columns among the headers."""
        headers = [header.strip().casefold() for header in headers]
        positions = {header_key(header): at for at, header in reversed(list(enumerate(headers)))}
        found = {
            column: positions[present[0]]
            for column, spellings in self._spellings.items()
            if (present := [spelling for spelling in spellings if spelling in positions])
        }
        if self.prefix:
            found |= {header: at for at, header in enumerate(headers) if header.startswith(self.prefix)}
        return found

    def lacks(self, found: Iterable[str]) -> list[str]:
        """A name can give a symbol or a date, but not both."""
        missing = [column for column in self.required if column not in found]
        spared = next((column for column in self.from_name if column in missing), None)
        return [column for column in missing if column != spared]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        renamed, spellings = dict(self.renamed), {}
        taken = {header_key(header) for header in renamed.values()}
        for column in (*self.required, *self.optional):
            name = column.removeprefix(FIELD_PREFIX)
            usual = [key for key in map(header_key, (name, *ALIASES.get(name, ()))) if key not in taken]
            own = [header_key(renamed[name])] if name in renamed else []
            # In bars, a header that was named and isn't there is a mistake; other files may not use it.
            spellings[column] = own if own and self.what == "bars" else own + usual
        return spellings


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


BARS = Layout(
    "bars",
    ("date", "symbol", *PRICES, "volume"),
    ("name", "amount", "vwap", *ADJUSTERS, *LIMITS),
    from_name=("symbol", "date"),
)
MEMBERS = Layout("membership", ("symbol", "start", "end"), order=("symbol", "start", "end"))
BENCHMARK = Layout("benchmark", ("date", "close"), ("adj_close",))
SECTORS = Layout("sector", ("symbol", "sector"))
SIGNAL = Layout("signal", ("date", "symbol", "score"), prefix="alpha_")
