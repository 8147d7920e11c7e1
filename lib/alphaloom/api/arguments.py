"""From what a user passes to what the library takes."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from alphaloom.errors import InputError
from alphaloom.formulas.lists import Named, named_formulas
from alphaloom.market import Dataset, Panel
from alphaloom.market.levels import Anchors
from alphaloom.methods import Model, load_model
from alphaloom.params import DataParams, Params, build_params
from alphaloom.sources import load_panel, pivot
from alphaloom.sources.tables import Source

PathText: TypeAlias = str | PathLike[str]
TableLike: TypeAlias = PathText | pd.DataFrame | pd.Series
Bars: TypeAlias = TableLike | Panel
ModelOrPath: TypeAlias = Model | PathText
SplitLike: TypeAlias = Mapping[str, Sequence[Any] | None]


def params_of(**sections: Any) -> Params:
    """Params from whole sections, as in `label={"horizon": 5}`. A section that is None stays as it is."""
    return build_params({}, {name: with_plain_dates(values) for name, values in sections.items() if values is not None})


def with_plain_dates(value: Any) -> Any:
    """The value with each of pandas' timestamps as a date, however deep it lies."""
    if isinstance(value, Mapping):
        return {key: with_plain_dates(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [with_plain_dates(part) for part in value]
    return value.date() if isinstance(value, datetime) else value


def source_of(table: TableLike) -> Source:
    """A table as the readers take it: a path, or the pandas object itself."""
    if isinstance(table, str | PathLike):
        return Path(table).expanduser()
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise InputError(f"a table should be a path or a pandas DataFrame, not {type(table).__name__}")
    return table


def panel_of(bars: Bars | None, members: TableLike | None = None, data: DataParams | None = None) -> Panel:
    """A panel as it is, or else the bars, read as `data` says. None is the demo market."""
    data = data or DataParams()
    if not isinstance(bars, Panel):
        return load_panel(data, *(None if table is None else source_of(table) for table in (bars, members)))
    if members is not None or data != DataParams():
        raise InputError("these bars are loaded already: give their members and data settings to `load_bars`")
    return bars


def dataset_of(panel: Panel, params: Params) -> Dataset:
    """The panel with the pipeline's own split and purged labels."""
    return pivot.dataset_of(panel, params.split, params.label, partial(Anchors.of, panel))


def model_of(model: ModelOrPath) -> Model:
    """A model as it is, or the one that is saved at a path."""
    if isinstance(model, str | PathLike):
        return load_model(Path(model).expanduser())
    if not isinstance(model, Model):
        raise InputError(
            f"a model should be a path, what `load_model` returned or a fit's `.model`, not {type(model).__name__}"
        )
    return model


def formulas_named(formulas: str | Sequence[str], dialect: str, panel: Panel) -> Named:
    """One formula's text or several, parsed, with each library's name standing for its formulas."""
    texts = [formulas] if isinstance(formulas, str) else list(formulas)
    if not texts:
        raise InputError("give at least one formula")
    return named_formulas(texts, dialect, panel)
