"""One table, written as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from alphaloom.pages.tables import Column, PageTable
from alphaloom.storage.files import write_csv, write_text

_SPREADS = {"_margin": "{} ± {}", "_std": "{} ({})"}
_CAPITALS = {"ic": "IC", "icir": "ICIR", "rre": "RRE", "pfs": "PFS", "dh": "DH"}
_NAMES = {"sharpe": "Sharpe", "sortino": "Sortino", "calmar": "Calmar"}
# These are probabilities, whose usual names read as ratios.
_CONFIDENCES = {"deflated_sharpe": "confidence in Sharpe", "deflated_information_ratio": "confidence of skill"}
_PERCENTS = ("return", "volatility", "drawdown", "annual_cost", "coverage", "tracking_error", *_CONFIDENCES)
_RATIOS = ("sharpe", "sortino", "calmar", "ratio", "icir", "turnover")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
}


@dataclass(frozen=True, eq=False)
class ReportTable:
    """A titled table of results.

    A column `x_margin` or `x_std` is shown within `x`'s cells. The CSV keeps plain numbers.
    """

    name: str
    title: str
    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [column for column in self.frame.columns if not column.endswith(tuple(_SPREADS))]

    @property
    def header(self) -> list[str]:
        spelling = _CAPITALS | _NAMES
        return [
            column if "." in column else " ".join(spelling.get(word, word) for word in column.split("_"))
            for column in (_CONFIDENCES.get(name, name) for name in self.columns)
        ]

    @property
    def numeric(self) -> list[bool]:
        return [pd.api.types.is_numeric_dtype(self.frame[column]) for column in self.columns]

    @property
    def rows(self) -> list[list[str]]:
        return [[self._cell(row, column) for column in self.columns] for row in self.frame.to_dict("records")]

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return f"| {' | '.join(cells)} |\n"

        head = line([_markdown(cell) for cell in self.header]) + line(["---:" if n else "---" for n in self.numeric])
        body = "".join(line([_markdown(cell) for cell in row]) for row in self.rows)
        return f"### {_markdown(self.title)}\n\n{head}{body}\n{_markdown(self.caption)}".rstrip() + "\n"

    def latex(self) -> str:
        """The table as LaTeX, which needs the booktabs package."""
        cells = pd.DataFrame(self.rows, columns=list(map(_latex, self.header))).style.format(_latex).hide()
        aligns = "".join("r" if numeric else "l" for numeric in self.numeric)
        caption = _latex(f"{self.title}. {self.caption}")
        return cells.to_latex(column_format=aligns, position_float="centering", hrules=True, caption=caption)

    def on_page(self, without: Collection[str] = ()) -> PageTable:
        """The table as a part of a page, less some columns."""
        columns = [
            self._page_column(key, title if "." in key else _capitalised(title))
            for key, title in zip(self.columns, self.header, strict=True)
            if key not in without
        ]
        return PageTable(self.title, self.caption, self.frame, columns)

    def save(self, folder: Path) -> None:
        write_csv(folder / f"{self.name}.csv", self.frame)
        write_text(folder / f"{self.name}.md", self.markdown())
        write_text(folder / f"{self.name}.tex", self.latex())

    def _page_column(self, key: str, title: str) -> Column:
        values = self.frame[key]
        if pd.api.types.is_integer_dtype(values):
            return Column(key, title, ",d")
        if not pd.api.types.is_float_dtype(values):
            return Column(key, title)
        column = Column(key, title, self.formats.get(key) or _usual_format(key))
        for suffix, pattern in _SPREADS.items():
            if key + suffix in self.frame:
                return replace(column, margin=key + suffix, margin_form=pattern.removeprefix("{} "))
        return column

    def _cell(self, row: Mapping[Any, Any], column: str) -> str:
        value = row[column]
        if pd.isna(value):
            return "-"
        if not isinstance(value, float):
            return str(value)
        spec = self.formats.get(column) or _usual_format(column)
        for suffix, pattern in _SPREADS.items():
            if pd.notna(row.get(column + suffix)):
                return pattern.format(format(value, spec), format(row[column + suffix], spec.lstrip("+")))
        return format(value, spec)


def _capitalised(title: str) -> str:
    """A statistic of one letter, such as p, keeps its case."""
    return title if len(title.split()[0]) == 1 else title[0].upper() + title[1:]


def _usual_format(column: str) -> str:
    if column.endswith(_PERCENTS):
        return ".1%"
    return ".2f" if column.endswith(_RATIOS) else ".3f"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in " ".join(text.split()))
