"""The rows of a file that count: those that are not empty, and that `data.rows` keeps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alphaloom.sources.cells import distinct_texts, encoded, is_text
from alphaloom.sources.columns import FILTER_PREFIX


def without_empty_rows(table: pa.Table) -> pa.Table:
    empty = None
    for column in table.columns:
        blank = pc.fill_null(pc.equal(column, ""), True) if is_text(column) else pc.is_null(column, nan_is_null=True)
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))


def chosen_rows(table: pa.Table, choices: Mapping[str, Any]) -> pa.Table:
    """The rows that have the value, or one of the values, that is chosen for each header."""
    for header, choice in choices.items():
        wanted = {_comparable(value) for value in (choice if isinstance(choice, list | tuple | set) else [choice])}
        if len(table):
            texts, codes = distinct_texts(encoded(table[FILTER_PREFIX + header]))
            table = table.filter(np.array([_comparable(text) in wanted for text in texts])[codes])
        table = table.drop_columns(FILTER_PREFIX + header)
    return table


def _comparable(value: Any) -> str | float:
    """A value in a form that is the same in YAML and in a file: `1` is `1.0`, and `true` is `TRUE`."""
    text = "" if value is None else str(value).strip().casefold()
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return float(text) if is_number else text
