"""Wide tables and pandas' indexes as long tables, with a row for each symbol and date."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from alphaloom.sources.cells import CellError, distinct_texts
from alphaloom.sources.columns import Layout
from alphaloom.sources.headers import OF_SYMBOL
from alphaloom.sources.row_filter import without_empty_rows

_LIKE_A_DATE = re.compile(r"(19|20)\d\d[-/.]?[01]\d[-/.]?[0-3]\d(\D|$)")


def flattened(source: pd.DataFrame | pd.Series, layout: Layout) -> pd.DataFrame:
    """A DataFrame or Series with one row of headers, and its dates and symbols in columns."""
    frame = source.to_frame(layout.value or source.name) if isinstance(source, pd.Series) else source
    if frame.columns.nlevels == 2:
        return unstacked(frame, layout)
    frame = frame.rename_axis(index=_index_names(frame, layout))
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.set_axis(frame.index.end_time.normalize())
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def _index_names(frame: pd.DataFrame, layout: Layout) -> list[object]:
    """The names of the index's levels, with `date` and `symbol` for those that hold them under no name of ours."""
    names: list[object] = list(frame.index.names)
    if frame.empty or len(names) > 2:
        return names
    found = layout.recognise(map(str, [*names, *frame.columns]))
    firsts = frame.index[0] if len(names) == 2 else [frame.index[0]]
    dated = [level for level, first in enumerate(firsts) if _LIKE_A_DATE.match(str(first))]
    is_wide = layout.value and len(names) == 1 and "symbol" not in found  # its headers are tickers, such as T
    if len(dated) == 1 and ("date" not in found or is_wide):
        names[dated[0]] = "date"
        found["date"] = dated[0]
    if len(names) == 2 and "symbol" not in found and found.get("date") in (0, 1):
        names[1 - found["date"]] = "symbol"
    return names


def unstacked(wide: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """A long table from yfinance's shape, with dates down the side and a row each of fields and tickers on top."""
    labels = [[str(label) for label in wide.columns.unique(level)] for level in (0, 1)]
    # By share, since some tickers are headers too: LOW, OPEN, C.
    tickers = min((0, 1), key=lambda level: len(layout.recognise(labels[level])) / max(1, len(labels[level])))
    parts = {str(symbol): wide.xs(symbol, axis=1, level=tickers) for symbol in wide.columns.unique(tickers)}
    return pd.concat(parts, names=["symbol", "date"]).dropna(how="all").reset_index()


def melted(wide: pa.Table, value: str) -> pa.Table:
    """A long table from `date` and a column of floats for each symbol. An empty cell gives no row."""
    dates, codes = distinct_texts(wide["date"])
    keys = [key for key in wide.column_names if OF_SYMBOL in key]
    symbols = [key.partition(OF_SYMBOL)[2] for key in keys]
    if len(np.unique(codes)) < 0.6 * len(codes):
        raise CellError("it has no symbol column, yet its dates repeat; name one with data.columns")
    values = np.stack([wide[key].to_numpy() for key in keys])
    stocks, rows = np.nonzero(~np.isnan(values))
    return pa.table(
        {
            "date": pa.DictionaryArray.from_arrays(codes[rows], dates),
            "symbol": pa.DictionaryArray.from_arrays(stocks.astype(np.int32), symbols),
            value: values[stocks, rows],
            **{key: wide[key].take(rows) for key in wide.column_names if key != "date" and OF_SYMBOL not in key},
        }
    )


def stacked_blocks(blocks: Mapping[str, Mapping[str, pa.ChunkedArray]]) -> pa.Table:
    """A long table from each symbol's columns. A short history is padded with empty rows, which go."""
    tables = {symbol: without_empty_rows(pa.table(columns)) for symbol, columns in blocks.items()}
    labelled = [table.append_column("symbol", pa.repeat(symbol, len(table))) for symbol, table in tables.items()]
    return pa.concat_tables(labelled, promote_options="default")
