"""Tables and cards of figures. A `spec` is a format, such as `.3f` or `.1%`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

MISSING = "n/a"


def shown(value: Any, spec: str) -> str:
    """A figure as a page shows it."""
    if pd.isna(value):
        return MISSING
    return format(value, f"z{spec}" if isinstance(value, float) else spec)


class Card(NamedTuple):
    """One headline figure, with a line that qualifies it."""

    title: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Column:
    """A table's column, which shows the frame's column `key`. One with no `spec` is text.

    `margin` names a column to show after a ±, and `detail` a column of text to show under it.
    """

    key: str
    title: str
    spec: str | None = None
    margin: str | None = None
    detail: str | None = None


class Cell(NamedTuple):
    """What a cell shows, and the number that it sorts by."""

    text: str
    detail: str = ""
    number: float | None = None


@dataclass(frozen=True, eq=False)
class PageTable:
    """A frame's `columns`. A `sortable` one sorts by a click on a heading, and can be searched."""

    title: str
    caption: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    sortable: bool = False

    @property
    def rows(self) -> list[list[Cell]]:
        return [[_cell(row, column) for column in self.columns] for row in self.frame.to_dict("records")]


def _cell(row: dict[str, Any], column: Column) -> Cell:
    value = row[column.key]
    if pd.isna(value):
        return Cell(MISSING)
    if column.spec is None:
        has_detail = column.detail and pd.notna(row[column.detail]) and row[column.detail] != value
        return Cell(str(value), row[column.detail] if column.detail and has_detail else "")
    has_margin = column.margin and pd.notna(row[column.margin])
    margin = f"± {shown(row[column.margin], column.spec)}" if column.margin and has_margin else ""
    return Cell(shown(value, column.spec), margin, float(f"{value:.6g}"))
