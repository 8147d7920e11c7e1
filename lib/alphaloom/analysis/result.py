"""What an analysis gives back."""

from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from alphaloom.analysis.basis import Basis
from alphaloom.analysis.conclusion import conclusion
from alphaloom.analysis.page import render_brief, render_page
from alphaloom.pages import Page
from alphaloom.storage.files import write_metrics, write_text
from alphaloom.storage.results import FolderResult

# The folder's record knows every analysis that we wrote, so none is told by its content.
ANALYSIS = FolderResult("analysis", ("report.html", "metrics.json"), has_marks=lambda path: False)
_TABLES = ("by_year", "by_horizon", "by_sector", "by_quantile", "nearest")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The figures of some factors, as DataFrames indexed by their names. docs/analyze.md explains each column.

    `summary` has a row for each factor, the strongest first, and `daily` a row for each factor and date.
    `by_year`, `by_horizon` and `by_sector` are empty for more than ten factors. `formulas` holds each one in infix.
    """

    summary: pd.DataFrame
    daily: pd.DataFrame
    by_year: pd.DataFrame
    by_horizon: pd.DataFrame
    by_sector: pd.DataFrame
    by_quantile: pd.DataFrame
    nearest: pd.DataFrame
    formulas: dict[str, str]
    basis: Basis
    notes: list[str]

    @cached_property
    def conclusion(self) -> list[str]:
        """What the figures come to, in a few plain sentences."""
        return conclusion(self.summary, self.basis)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """What `metrics.json` holds: the basis, the notes, and each factor's figures under `factors`."""
        factors = {
            name: {"formula": self.formulas.get(name), **figures, **{table: [] for table in _TABLES}}
            for name, figures in self.summary.to_dict("index").items()
        }
        for title in _TABLES:
            table = getattr(self, title)
            for name, row in zip(table.index, table.to_dict("records"), strict=True):
                factors[name][title].append(row)
        return asdict(self.basis) | {"conclusion": self.conclusion, "notes": self.notes, "factors": factors}

    def page(self) -> Page:
        """The whole page, with its charts. A notebook shows it in a frame."""
        return render_page(self)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `report.html` and `metrics.json` into a folder, replacing only an earlier analysis's files."""
        with ANALYSIS.writing(Path(folder).expanduser()) as draft:
            write_text(draft / "report.html", self.page().html)
            write_metrics(draft / "metrics.json", self.metrics)

    def __repr__(self) -> str:
        return "\n".join([str(self.basis), *self.conclusion])

    def _repr_html_(self) -> str:
        return render_brief(self)
