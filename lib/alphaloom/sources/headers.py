"""From a file's headers to our columns."""

from collections.abc import Sequence

import pandas as pd

from alphaloom.sources.cells import CellError
from alphaloom.sources.columns import FIELD_PREFIX, Layout, header_key


def find_columns(headers: Sequence[str], layout: Layout) -> dict[str, int]:
    found, shown = layout.recognise(headers), ", ".join(headers[:20])[:300] or "nothing"
    if missing := [column.removeprefix(FIELD_PREFIX) for column in layout.lacks(found)]:
        raise CellError(
            f"it has no {' or '.join(missing)} column; its header has {shown}. Map other headers with data.columns, "
            f"as in {{{missing[0]}: MyHeader}}, or list the columns there if the bars have no header"
        )
    for ours, theirs in layout.renamed:
        if layout.what == "bars" and ours in (*layout.required, *layout.optional) and ours not in found:
            raise CellError(f"data.columns names the header {theirs}, but its header has {shown}")
    keys = [header_key(header) for header in headers]
    for column, position in found.items():
        if keys.count(keys[position]) > 1:
            raise CellError(f"it has two {column} columns")
    return found


def unstacked(wide: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """From yfinance's shape, with dates down the side and a row each of fields and tickers on top, to a long table."""
    labels = [[str(label) for label in wide.columns.unique(level)] for level in (0, 1)]
    # By share, since some tickers are headers too: LOW, OPEN, C.
    tickers = min((0, 1), key=lambda level: len(layout.recognise(labels[level])) / len(labels[level]))
    parts = {str(symbol): wide.xs(symbol, axis=1, level=tickers) for symbol in wide.columns.unique(tickers)}
    return pd.concat(parts, names=["symbol", "date"]).dropna(how="all").reset_index()
