"""What a symbol says about its market and its kind. Symbols stay as the user spelt them; a key matches spellings."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from alphaloom.types import Flags, Integers

_EXCHANGES = {
    **dict.fromkeys(("SH", "SS", "SSE", "SHSE", "SHA", "SHG", "XSHG"), "SH"),
    **dict.fromkeys(("SZ", "SZSE", "SHE", "XSHE"), "SZ"),
    **dict.fromkeys(("BJ", "BJSE", "XBEI"), "BJ"),
}
_SIX_DIGITS = re.compile(r"(?:([A-Z]{2,4})[.#:_]?)?(\d{6})(?:[._ ]?([A-Z]{2,4}))?(?: EQUITY)?")
_BLOOMBERG_CHINA = "CH"  # names the country, and leaves the exchange to the digits
# How the codes that aren't stocks start, on each exchange.
_CHINESE_KINDS: dict[str, dict[str, tuple[str, ...]]] = {
    "SH": {"index": ("000", "88", "93", "95", "99"), "fund": ("5",), "bond": ("01", "02", "1", "2")},
    "SZ": {"index": ("39", "97", "98"), "fund": ("15", "16", "18"), "bond": ("10", "11", "12", "13")},
    "BJ": {"index": ("899",), "bond": ("81",)},
}
# As in ^GSPC, .SPX, $SPX, I:SPX, SPX Index, GSPC.INDX, and the codes of Chinese publishers.
_INDEX = re.compile(r"(\^|[.$][A-Z]|I:).*|.*( INDEX|\.INDX)|[A-Z\d]\d{5}\.(CSI|CNI|SI|WI|TI)|CSI\.?[A-Z\d]\d{5}")
_OPEN_END_FUND = re.compile(r"\d{6}\.OF|OF\.?\d{6}")
# Every backtest and label asks about the same symbols.
_remembered = lru_cache(maxsize=100_000)


@_remembered
def a_share_code(symbol: str) -> tuple[str, str] | None:
    """The exchange and six digits that a symbol has if it is mainland Chinese.

    Bare digits get the exchange that they would have there. Only `under_chinese_rules` says whether they are.
    """
    match = _SIX_DIGITS.fullmatch(symbol.strip().upper())
    if not match:
        return None
    prefix, digits, suffix = match.groups()
    if (named := prefix or suffix) and named != _BLOOMBERG_CHINA:
        return (_EXCHANGES[named], digits) if named in _EXCHANGES else None
    if digits.startswith(("4", "8", "92")):
        return "BJ", digits
    return ("SH" if digits[0] in "569" else "SZ"), digits


@_remembered
def is_bare_code(symbol: str) -> bool:
    """Six digits alone, as in China, but also in Korea, in Bombay and in Compustat."""
    return re.fullmatch(r"\d{6}", symbol.strip()) is not None


def under_chinese_rules(symbols: Sequence[str], setting: str = "auto") -> Flags:
    """Which symbols trade in mainland China: those that name its exchanges, unless `data.market` says otherwise."""
    if setting != "auto":
        return np.full(len(symbols), setting == "cn")
    return np.array([a_share_code(symbol) is not None and not is_bare_code(symbol) for symbol in symbols], bool)


def market_of(symbols: Sequence[str], setting: str = "auto") -> str:
    """`data.market` if it is set; else `cn` if most symbols name a Chinese exchange; else `none`."""
    if setting != "auto":
        return setting
    return "cn" if 2 * under_chinese_rules(symbols).sum() > len(symbols) else "none"


@_remembered
def kind_of(symbol: str, chinese: bool) -> str:
    """`index`, `fund` or `bond` if the symbol's form shows that it is one, and otherwise `stock`."""
    text = symbol.strip().upper()
    if _INDEX.fullmatch(text):
        return "index"
    if _OPEN_END_FUND.fullmatch(text):
        return "fund"
    if chinese and (code := a_share_code(_padded(text))):
        exchange, digits = code
        return next((kind for kind, starts in _CHINESE_KINDS[exchange].items() if digits.startswith(starts)), "stock")
    return "stock"


@_remembered
def board(symbol: str) -> str:
    """The board of a symbol that trades in China, which sets its limits and lots."""
    exchange, digits = a_share_code(_padded(symbol)) or ("", "")
    if kind_of(symbol, chinese=True) == "fund":
        return "star_fund" if digits.startswith(("588", "589")) else "fund"
    if exchange == "BJ":
        return "beijing"
    if digits.startswith(("688", "689")):
        return "star"
    return "chinext" if digits.startswith("30") else "main"


@_remembered
def symbol_key(symbol: str) -> str:
    """What spellings share: `600000.SH`, `sh.600000` and `600000`; `BRK.B` and `brk-b`; `001` and `1`."""
    text = _padded(symbol.strip().upper())
    if code := a_share_code(text):
        return "".join(code)
    return re.sub(r"^0+(?=\d+(\.|$))", "", re.sub(r"[-/]", ".", text))


def match_symbols(symbols: Iterable[str], known: Sequence[str]) -> Integers:
    """Each symbol's position in `known`, or -1."""
    positions = {symbol_key(symbol): position for position, symbol in enumerate(known)}
    return np.array([positions.get(symbol_key(symbol), -1) for symbol in symbols], np.int64)


def _padded(symbol: str) -> str:
    """A number with the leading zeros that a spreadsheet drops from a six-digit code."""
    return symbol.lstrip("0").zfill(6) if symbol.isdecimal() else symbol
