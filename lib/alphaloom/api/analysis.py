"""Tear sheets."""

from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from alphaloom.api.arguments import Bars, ModelOrPath, TableLike, model_of, panel_of, params_of, source_of
from alphaloom.errors import InputError
from alphaloom.formulas import parse
from alphaloom.formulas.lists import Named, named_formulas
from alphaloom.market import Panel
from alphaloom.params import LabelParams

if TYPE_CHECKING:
    from alphaloom.analysis import Analysis

_OF_THE_PORTFOLIO = ("quantiles", "cost_bps", "slippage_bps", "borrow_bps", "stamp_duty")
_TABLE = (pd.DataFrame, pd.Series, PathLike)


def analyze(
    formulas: str | Sequence[str] | Mapping[str, str] | TableLike = (),
    bars: Bars | None = None,
    *,
    signal: TableLike | Mapping[str, TableLike] | None = None,
    dialect: str = "alphaloom",
    start: Any = None,
    end: Any = None,
    against: str | Sequence[str] | None = None,
    model: ModelOrPath | None = None,
    tried: int | None = None,
    **settings: Any,
) -> "Analysis":
    """A tear sheet for formulas or tables of scores, or a ranking of hundreds. See docs/analyze.md.

    The result has `summary`, `daily`, `by_year`, `by_horizon`, `by_sector`, `by_quantile` and `nearest` as
    DataFrames, `conclusion`, `metrics`, `page()` and `save(folder)`.

    formulas: one, a list, or a dict of them by name. A library's name stands for its formulas.
    signal: scores, or a dict of them by name: `date,symbol,score`, a table of dates x symbols, or a Series indexed
        by both. One table may also be given in the place of `formulas`. Days that are marked `in_sample` are left
        out, unless `start` asks for them.
    start, end: the first day to judge, and the last bar to read.
    against: the libraries and formulas to compare with. The default is every library; `[]` is quickest.
    model: a fitted model to compare with, in place of the libraries.
    tried: how many factors were tried in all, for the corrected p-values.
    settings: `horizon`, `lag`, `quantiles`, `cost_bps`, `slippage_bps`, `borrow_bps` and `stamp_duty`.

        api.analyze("-Corr($close,$volume,20d)", bars, end="2019-06-30").save("sheet")
    """
    from alphaloom.analysis.run import analyze_factors, read_signal

    if bars is None:
        raise InputError("give the bars: a path, a DataFrame, or what `load_bars` returned")
    if unknown := settings.keys() - {*LabelParams.model_fields, *_OF_THE_PORTFOLIO}:
        known = ", ".join([*LabelParams.model_fields, *_OF_THE_PORTFOLIO])
        raise InputError(f"{min(unknown)} would have no effect: the settings of an analysis are {known}")
    params = params_of(
        label={key: value for key, value in settings.items() if key in LabelParams.model_fields},
        backtest={key: value for key, value in settings.items() if key in _OF_THE_PORTFOLIO},
    )
    tables = list(signal.items()) if isinstance(signal, Mapping) else [] if signal is None else [_named(signal)]
    if isinstance(formulas, _TABLE):
        tables.insert(0, _named(formulas))
        formulas = ()
    signals = [(str(name), read_signal(source_of(table), params.data)) for name, table in tables]
    panel = panel_of(bars)
    return analyze_factors(
        _parsed(formulas, dialect, panel),
        signals,
        panel,
        params,
        start=_day(start, "start"),
        end=_day(end, "end"),
        against=None if against is None else _texts(against),
        dialect=dialect,
        model=None if model is None else model_of(model),
        tried=tried,
    )


def _named(table: TableLike) -> tuple[str, TableLike]:
    if isinstance(table, str | PathLike):
        return Path(table).name, table
    has_name = isinstance(table, pd.Series) and isinstance(table.name, str)
    return table.name if has_name else "signal", table


def _parsed(formulas: str | Sequence[str] | Mapping[str, str], dialect: str, panel: Panel) -> Named:
    if isinstance(formulas, Mapping):
        texts = _texts(list(formulas.values()))
        return [(str(name), parse(text, dialect)) for name, text in zip(formulas, texts, strict=True)]
    return named_formulas(_texts(formulas), dialect, panel)


def _texts(formulas: Any) -> list[str]:
    texts = list(formulas) if pd.api.types.is_list_like(formulas) else [formulas]
    if others := [type(text).__name__ for text in texts if not isinstance(text, str)]:
        raise InputError(f"a formula should be text, not {others[0]}. Tables of scores go in `signal`.")
    return texts


def _day(value: Any, name: str) -> date | None:
    if value is None:
        return None
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError as error:
        raise InputError(f"{name} should be a date, such as 2019-06-30, not {value!r}") from error
