"""A broker's list of holdings, as people save it."""

import codecs
import csv
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alphaloom.errors import InputError, first_line
from alphaloom.live.wording import named
from alphaloom.params import DataParams
from alphaloom.sources import formats, sizes
from alphaloom.sources.aliases import ALIASES
from alphaloom.sources.cells import CellError, decimal_mark, is_blank, is_text, to_numbers
from alphaloom.sources.columns import Layout
from alphaloom.sources.delimited import read_delimited
from alphaloom.sources.tables import read_table
from alphaloom.types import Flags

logger = logging.getLogger(__name__)

# The best first. A balance (余额) beside one of the others lacks the day's trades until they are settled.
_CHINESE_COUNTS = (
    "实际数量 参考持股 当前持仓 当前拥股 当前数量 证券数量 持仓数量 持股数量 持有数量 拥股数量 "
    "股票余额 股份余额 证券余额 库存数量 总持仓 持仓 持仓量 股数 数量"
)
_HEADERS = {
    "symbol": f"symbol {' '.join(ALIASES['symbol'])} ticker_symbol security_code sym stock "
    "financial_instrument 銘柄コード コード",
    "shares": f"shares quantity qty qty(quantity) shares_held share_count position holding holdings units "
    f"{_CHINESE_COUNTS} volume current_amount 保有数量 保有株数",
    "sellable": "sellable sellable_shares sellable_quantity sellable_qty available available_shares "
    "available_quantity available_qty available_to_sell can_use_volume enable_amount "
    "可卖数量 可卖股数 可卖 可用余额 可用数量 可用股份 股份可用 可用 売却可能数量",
    "last": "last last_price market_price current_price mark_price 市价 最新价 当前价 现价 参考市价 現在値",
    "side": "side long/short 持仓方向 多空",
    "exchange": "交易市场 市场 市场名称 交易所",
    "date": "as_of as_of_date position_date report_date date 持仓日期 日期",
}
_UNITS = ("", "(股)", "(元)")
_LAYOUT = Layout(
    "holdings",
    ("symbol", "shares"),
    ("sellable", "last", "side", "exchange", "date"),
    spelt=tuple(
        (column, tuple(header + unit for header in headers.split() for unit in _UNITS))
        for column, headers in _HEADERS.items()
    ),
)
_DATES = Layout("holdings", ("date",))
_NUMBERS = ("shares", "sellable", "last")
_MOST_BYTES = 20_000_000
_MOST_SHARES = 1e13
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# ="000001" and '000001 keep a spreadsheet from dropping the zeros.
_KEPT_AS_TEXT = r"""^=?["']|"$"""
_TOTAL = re.compile(r"((account|grand|sub) ?)?totals?:?|([合总小]\s*计|汇\s*总|共\s*\d+).*", re.IGNORECASE)
_CASH = re.compile(r".*\b(cash|pending)\b.*|.*\*\*|.*(资金|现金|人民币).*", re.IGNORECASE)
# Old names are spaced out to one width, as 五 粮 液 is. Where spaces part the cells, that would make three.
_SPACED_NAME = re.compile(r"(?<!\S)([\u4e00-\u9fff]) {1,4}(?=[\u4e00-\u9fff])")
_SHORT = ("short", "s", "sell", "空", "空头")
_THOUSANDS_OR_DECIMALS = r"^-?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True, eq=False)
class Holdings:
    """An account's positions as its broker lists them, `as_of` a day if the list says which.

    `table` has a row for each symbol: `shares`, how many of them are `sellable`, and the `last` price or NaN.
    """

    table: pd.DataFrame
    as_of: date | None = None


def read_holdings(
    source: Path | pd.DataFrame | pd.Series | Mapping[str, float], encoding: str = "utf-8", decimal: str | None = None
) -> Holdings:
    """A file or table of `symbol` and `shares`, or shares by symbol. Rows of one symbol are added up."""
    if isinstance(source, Mapping | pd.Series):
        shares = dict(source)
        source = pd.DataFrame({"symbol": list(map(str, shares)), "shares": pd.array(list(shares.values()), object)})
    name = source if isinstance(source, Path) else "the holdings"
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"{encoding} is not a text encoding, such as utf-8 or gbk") from None
    if decimal not in (None, "point", "comma"):
        raise InputError(f"the decimal mark should be point or comma, not {decimal}")
    try:
        if isinstance(source, pd.DataFrame):
            return _holdings_of(formats.from_frame(source, _LAYOUT), decimal)
        return _read_file(source, encoding, decimal)
    except UnicodeError as error:
        raise InputError(f"{name}: it is not {encoding} text; add --encoding gbk, or utf-16, cp932, ...") from error
    except (CellError, pa.ArrowException, csv.Error) as error:
        problem, has_advice, _ = first_line(error).partition(". Map other headers")  # that advice is for bars
        advice = ". It needs a header with symbol and shares" if has_advice else ""
        raise InputError(f"{name}: {problem}{advice}") from error


def _read_file(path: Path, encoding: str, decimal: str | None) -> Holdings:
    if not path.exists() or path.is_dir():
        raise CellError("there is no such file of holdings. For an account in cash, give one with just symbol,shares")
    if path.stat().st_size > _MOST_BYTES:
        raise CellError(f"it is over {_MOST_BYTES // 10**6} MB, too large for a list of holdings")
    options = DataParams(max_gigabytes=1)
    content, suffix = sizes.read_bytes(path, options), path.suffix.lower()
    # Chinese brokers call their tab-separated text .xls.
    if suffix in sizes.PARQUET or (suffix in sizes.SHEETS and content.startswith(_WORKBOOK_MARKS)):
        sizes.require_room([path], options)
        return _holdings_of(formats.read_file(path, _LAYOUT, options), decimal)
    text = _SPACED_NAME.sub(r"\1", content.decode(encoding))
    # Where a comma is the decimal mark, cells are parted by semicolons.
    return _holdings_of(read_delimited(text, _LAYOUT), decimal, may_be_european=";" in text)


def _holdings_of(cells: pa.Table, decimal: str | None, may_be_european: bool = False) -> Holdings:
    texts = {key: _plain(cells[key]) for key in cells.column_names}
    rows = np.flatnonzero(~_is_summary(texts))
    texts = {key: column.take(rows) for key, column in texts.items()}
    table = pd.DataFrame({"symbol": _symbols(texts)})

    numbers = {key: texts[key] for key in _NUMBERS if key in texts}
    mark = decimal or _decimal_mark(numbers, may_be_european)
    for key in _NUMBERS:
        try:
            values = to_numbers(key, numbers[key], mark).cast(pa.float64()).to_numpy() if key in numbers else np.nan
        except CellError as error:
            advice = "" if decimal else ". If the mark is wrong, add --decimal point, or comma"
            raise CellError(f"{error} (symbol {table['symbol'][error.row]}){advice}") from error
        table[key] = values
    if "side" in texts:
        is_short = texts["side"].to_pandas().astype("string").str.casefold().isin(_SHORT)
        table["shares"] = table["shares"].mask(is_short, -table["shares"].abs())
    return Holdings(_by_symbol(table), _date_of(texts["date"]) if "date" in texts else None)


def _words(column: pa.ChunkedArray) -> pd.Series:
    return pd.Series(column.cast(pa.string()).to_pylist(), dtype="string").fillna("")


def _is_summary(texts: Mapping[str, pa.ChunkedArray]) -> Flags:
    """The rows of totals, whose label may be in any column, and those of cash or of nothing."""
    labels = _words(texts["symbol"])
    is_total = np.any([_words(column).str.fullmatch(_TOTAL).to_numpy(bool) for column in texts.values()], axis=0)
    has_no_count, has_no_label = (words.map(is_blank).to_numpy(bool) for words in (_words(texts["shares"]), labels))
    return is_total | (has_no_count & (has_no_label | labels.str.fullmatch(_CASH).to_numpy(bool)))


def _symbols(texts: Mapping[str, pa.ChunkedArray]) -> pd.Series:
    """Codes that were saved as numbers lose their `.0`, and BRK B is BRK.B."""
    symbols = _words(texts["symbol"]).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    symbols = symbols.str.replace(r"^([A-Z]+) ([A-Z])$", r"\1.\2", regex=True)
    if "exchange" in texts:  # Hong Kong's 700 would pass for Shenzhen's 000700
        is_of_hong_kong = _words(texts["exchange"]).str.contains("港|HK") & symbols.str.isdecimal()
        symbols = symbols.mask(is_of_hong_kong, symbols + ".HK")
    return symbols.astype(object)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not is_text(column):
        return column
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(column, _KEPT_AS_TEXT, ""))


def _decimal_mark(numbers: Mapping[str, pa.ChunkedArray], may_be_european: bool) -> str:
    """The mark that some number needs. With none such, 1,200 shares are twelve hundred unless cells end in `;`."""
    chunks = (chunk.cast(pa.string()) for column in numbers.values() if is_text(column) for chunk in column.chunks)
    cells = pa.chunked_array(chunks, pa.string())
    is_unclear = pc.match_substring_regex(cells, _THOUSANDS_OR_DECIMALS)
    telling = cells.filter(pc.and_not(pc.match_substring_regex(cells, "[.,]"), is_unclear))
    if len(telling):
        return decimal_mark({"numbers": telling})
    if may_be_european and pc.any(is_unclear).as_py():
        raise CellError(f"{cells.filter(is_unclear)[0]} could be read two ways: add --decimal point, or comma")
    return "point"


def _by_symbol(table: pd.DataFrame) -> pd.DataFrame:
    unnamed = table["symbol"] == ""
    if unnamed.any() and not np.isclose(table["shares"][unnamed], table["shares"][~unnamed].sum()).all():
        raise CellError(f"a row of {table['shares'][unnamed].iloc[0]:,.10g} shares has no symbol")
    table = table[~unnamed]  # a total, whose label is in another column
    if len(faulty := table[~(table["shares"].abs() < _MOST_SHARES)]):
        raise CellError(f"the shares of {faulty['symbol'].iloc[0]} are missing or impossible")
    if len(faulty := table[(table["sellable"] < 0) & (table["shares"] > 0)]):
        raise CellError(f"the sellable shares of {faulty['symbol'].iloc[0]} are negative")
    if len(repeated := table["symbol"][table["symbol"].duplicated()].unique()):
        logger.warning(f"The holdings list {named(list(repeated))} more than once. Those rows are added up.")
    grouped = table.fillna({"sellable": table["shares"]}).groupby("symbol", sort=True)
    totals = grouped[["shares", "sellable"]].sum().assign(last=grouped["last"].first())
    return totals[totals["shares"] != 0]


def _date_of(column: pa.ChunkedArray) -> date | None:
    cells = column.to_pandas().dropna().drop_duplicates()
    cells = cells[cells.astype(str) != ""]
    if len(cells) > 1:
        raise CellError(
            f"it has several dates, such as {cells.iloc[0]} and {cells.iloc[1]}: keep one day's rows. "
            "If those are days of purchase, drop that column"
        )
    return read_table(cells.to_frame("date"), _DATES, DataParams())["date"][0].date() if len(cells) else None
