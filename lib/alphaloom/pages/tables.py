"""Tables and cards of figures. A `spec` is a format, such as `.3f` or `.1%`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pandas as pd

MISSING = "n/a"
_SHORT_TEXT = 28  # letters that a cell keeps on one line


def shown(value: Any, spec: str) -> str:
    """A figure as a page shows it."""
    if pd.isna(value):
        return MISSING
    if not isinstance(value, float):
        return format(value, spec)
    return format(value, f"+z{spec[1:]}" if spec.startswith("+") else f"z{spec}")


def counted(count: int, noun: str) -> str:
    """As in `1 trial` and `1,200 trials`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


class Card(NamedTuple):
    """One headline figure, with a line that qualifies it."""

    title: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Column:
    """A table's column, which shows the frame's column `key`. One with no `spec` is text.

    `margin` names a column to show under it in the `margin_form`, and `detail` a column of text to show there.
    """

    key: str
    title: str
    spec: str | None = None
    margin: str | None = None
    detail: str | None = None
    margin_form: str = "± {}"
    missing: str = MISSING


class Cell(NamedTuple):
    """What a cell shows, and the number that it sorts by."""

    text: str
    detail: str = ""
    number: float | None = None

    @property
    def is_wordy(self) -> bool:
        return max(len(self.text), len(self.detail)) > _SHORT_TEXT


@dataclass(frozen=True, eq=False)
class PageTable:
    """A frame's `columns`. A `sortable` one sorts by a click on a heading, and can be searched.

    In a section, one that isn't `wide` shares its row with another block. Paper gets only the first `printed` rows.
    """

    title: str
    caption: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    sortable: bool = False
    wide: bool = True
    printed: int | None = None
    kind: ClassVar[str] = "table"

    @property
    def rows(self) -> list[list[Cell]]:
        return [[_cell(row, column) for column in self.columns] for row in self.frame.to_dict("records")]


def _cell(row: dict[str, Any], column: Column) -> Cell:
    value = row[column.key]
    if pd.isna(value):
        return Cell(column.missing)
    if column.spec is None:
        has_detail = column.detail and pd.notna(row[column.detail]) and row[column.detail] != value
        return Cell(str(value), row[column.detail] if column.detail and has_detail else "")
    margin = ""
    if column.margin and pd.notna(row[column.margin]):
        margin = column.margin_form.format(shown(row[column.margin], column.spec.removeprefix("+")))
    return Cell(shown(value, column.spec), margin, float(f"{value:.6g}"))
