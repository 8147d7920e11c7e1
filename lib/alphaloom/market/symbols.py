"""Symbols stay as the user spelt them. A key matches spellings across files."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from alphaloom.runtime.compiled import Integers

_EXCHANGES = {
    "SH": "SH",
    "SS": "SH",
    "SSE": "SH",
    "XSHG": "SH",
    "SZ": "SZ",
    "SZSE": "SZ",
    "XSHE": "SZ",
    "BJ": "BJ",
}
_A_SHARE = re.compile(r"(?:([A-Z]{2,4})[.#:_]?)?(\d{6})(?:[._]?([A-Z]{2,4}))?")


def a_share_code(symbol: str) -> tuple[str, str] | None:
    """The exchange and six digits of a mainland Chinese symbol in any usual spelling."""
    match = _A_SHARE.fullmatch(symbol.strip().upper())
    if not match:
        return None
    prefix, digits, suffix = match.groups()
    if prefix or suffix:
        exchange = _EXCHANGES.get(prefix or suffix)
        return (exchange, digits) if exchange else None
    if digits.startswith(("4", "8", "92")):
        return "BJ", digits
    return ("SH" if digits[0] in "569" else "SZ"), digits


def board(symbol: str) -> str:
    """An A-share's board; `main` for any other symbol."""
    exchange, digits = a_share_code(symbol) or ("", "")
    if exchange == "BJ":
        return "beijing"
    if digits.startswith(("688", "689")):
        return "star"
    return "chinext" if digits.startswith("30") else "main"


def symbol_key(symbol: str) -> str:
    """`600000.SH`, `sh.600000` and `SH600000` share a key, and so do `BRK.B` and `brk-b`."""
    code = a_share_code(symbol)
    return "".join(code) if code else re.sub(r"[-/]", ".", symbol.strip().upper())


def match_symbols(symbols: Iterable[str], known: Sequence[str]) -> Integers:
    """Each symbol's position in `known`, or -1."""
    positions = {symbol_key(symbol): position for position, symbol in enumerate(known)}
    return np.array([positions.get(symbol_key(symbol), -1) for symbol in symbols], np.int64)
