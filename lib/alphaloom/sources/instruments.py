"""Telling stocks from the indices, funds and bonds that lie among them."""

import re

import numpy as np
import pandas as pd

from alphaloom.market.symbols import kind_of, under_chinese_rules
from alphaloom.params import DataParams
from alphaloom.sources.rows import only_symbols, rows_of, stock_codes
from alphaloom.types import Flags

_PLURALS = {"index": "indices", "fund": "funds", "bond": "bonds"}
# An American fund's ticker looks like a stock's. These are the ones that get downloaded as benchmarks.
_INDEX_FUND = re.compile(r"(SPY|IVV|VOO|VTI|RSP|QQQ|IW[BMV]|MDY|EFA|EEM|TLT|GLD|XL[BCEFIKPUVY]|XLRE)(\.US)?", re.I)
# Where they are more of a file than this, its other tickers are likely to be funds too.
_FEW_FUNDS = 1 / 3


def only_stocks(bars: pd.DataFrame, data: DataParams) -> tuple[pd.DataFrame, list[str]]:
    """The bars of the stocks, and a note that counts the rest. A file with no stocks keeps its funds or bonds."""
    symbols = bars["symbol"].cat.categories
    kept = are_kept(list(symbols), data)
    if kept.all():
        return bars, []

    kinds = _kinds(list(symbols), data.market)
    counts = []
    for kind, plural in _PLURALS.items():
        if len(found := symbols[~kept & (kinds == kind)]):
            counts.append(f"{len(found):,} {kind if len(found) == 1 else plural} ({', '.join(found[:3])})")
    stocks = rows_of(bars, kept[stock_codes(bars)])
    stocks.attrs = bars.attrs
    stocks["symbol"] = only_symbols(stocks, kept)
    return stocks, [f"Left out, as not stocks: {' and '.join(counts)}. To keep them, set data.stocks_only: false."]


def are_kept(symbols: list[str], data: DataParams) -> Flags:
    """Which of a file's symbols `only_stocks` keeps."""
    kinds = _kinds(symbols, data.market)
    kept = kinds == "stock" if "stock" in kinds else kinds != "index"
    return kept if data.stocks_only and kept.any() else np.ones(len(symbols), bool)


def _kinds(symbols: list[str], market: str) -> np.ndarray:
    chinese = under_chinese_rules(symbols, market)
    kinds = np.array([kind_of(symbol, flag) for symbol, flag in zip(symbols, chinese, strict=True)])
    index_funds = np.array([_INDEX_FUND.fullmatch(symbol) is not None for symbol in symbols])
    if index_funds.mean() <= _FEW_FUNDS:
        kinds[index_funds] = "fund"
    return kinds
