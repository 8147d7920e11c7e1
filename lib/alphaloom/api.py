"""Alphaloom in a notebook, with pandas in and out. See docs/python.md.

Wherever bars are wanted, give a path, a DataFrame, or what `load_bars` returned, which is quicker.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from alphaloom import methods
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.evaluation.formulas import formula_values, judge_formulas
from alphaloom.formulas.lists import Named, named_formulas
from alphaloom.market import Panel
from alphaloom.methods import Model
from alphaloom.methods.ranking import ranked_list
from alphaloom.params import Params, build_params
from alphaloom.sources import load_market, load_panel
from alphaloom.sources.benchmark import read_benchmark
from alphaloom.sources.signals import read_scores
from alphaloom.sources.tables import Source

if TYPE_CHECKING:
    from alphaloom.backtest import Backtest

__all__ = ["InputError", "backtest", "evaluate", "findings", "load_bars", "load_model", "score", "signal", "values"]

Table: TypeAlias = str | PathLike[str] | pd.DataFrame | pd.Series
ModelOrPath: TypeAlias = Model | str | PathLike[str]
Bars: TypeAlias = Table | Panel


def load_bars(bars: Table | None = None, members: Table | None = None, **data: Any) -> Panel:
    """Read, check and adjust bars; None gives the demo market. `data` takes the `data.*` params, such as `encoding`."""
    return load_panel(
        _params("data", data).data, *(None if table is None else _source(table) for table in (bars, members))
    )


def findings(bars: Table, members: Table | None = None, **data: Any) -> pd.DataFrame:
    """What `load_bars` repairs or sets aside in these bars: `symbol`, `date`, `finding`, `action` and `move`."""
    return load_market(
        _params("data", data).data, _source(bars), None if members is None else _source(members)
    ).findings


def values(formulas: str | Sequence[str], bars: Bars, dialect: str = "alphaloom") -> pd.DataFrame:
    """`date`, `symbol` and a column for each formula. "alpha158" stands for that library."""
    panel = _panel(bars)
    return formula_values(_parsed(formulas, dialect, panel), panel)


def evaluate(formulas: str | Sequence[str], bars: Bars, dialect: str = "alphaloom", **label: int) -> pd.DataFrame:
    """Each formula's IC and rank IC, their 95% margins, and its coverage. `label` takes `horizon` and `lag`."""
    panel = _panel(bars)
    texts, trees = zip(*_parsed(formulas, dialect, panel), strict=True)
    return judge_formulas(trees, panel, _params("label", label).label).set_axis(pd.Index(texts, name="formula"))


def load_model(path: str | PathLike[str]) -> Model:
    """Any saved model, or the folder that `alphaloom fit` wrote."""
    return methods.load_model(Path(path).expanduser())


def score(model: ModelOrPath, bars: Bars, date: Any = None, partial: bool = False) -> pd.DataFrame:
    """`date`, `symbol` and `score` for the newest day or the one given, best first.

    A day that many stocks have no row for is refused, unless `partial` is set.
    """
    return ranked_list(_model(model), _panel(bars), date, partial)


def signal(model: ModelOrPath, bars: Bars) -> pd.DataFrame:
    """Scores for every day, those that the model was fitted on included."""
    return _model(model).score(_panel(bars), slice(None)).frame


def backtest(
    scores: Table, bars: Bars, benchmark: Table | None = None, market: str = "auto", **settings: Any
) -> "Backtest":
    """Backtest scores: `date,symbol,score`, a table of dates x symbols, or a Series indexed by both.

    `settings` takes the `backtest.*` params, such as `top_k` or `period`.
    """
    from alphaloom.backtest import run_backtest
    from alphaloom.evaluation.signal import stored_test_window

    data, source = _params("data", {"market": market}).data, _source(scores)
    table, index = read_scores(source, data), None if benchmark is None else read_benchmark(data, _source(benchmark))
    window = stored_test_window(source) if isinstance(source, Path) else None
    panel = bars if isinstance(bars, Panel) else load_bars(bars, market=market)
    return run_backtest(Signal(table), panel, _params("backtest", settings).backtest, data.market, index, window)


def _params(section: str, settings: dict[str, Any]) -> Params:
    return build_params({f"{section}.{key}": value for key, value in settings.items()})


def _source(table: Table) -> Source:
    if isinstance(table, str | PathLike):
        return Path(table).expanduser()
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise InputError(f"a table should be a path or a pandas DataFrame, not {type(table).__name__}")
    return table


def _model(model: ModelOrPath) -> Model:
    if isinstance(model, str | PathLike):
        return load_model(model)
    if not hasattr(model, "lookback"):
        raise InputError(f"a model should be a path or what `load_model` returned, not {type(model).__name__}")
    return model


def _panel(bars: Bars) -> Panel:
    return bars if isinstance(bars, Panel) else load_bars(bars)


def _parsed(formulas: str | Sequence[str], dialect: str, panel: Panel) -> Named:
    texts = [formulas] if isinstance(formulas, str) else list(formulas)
    if not texts:
        raise InputError("give at least one formula")
    return named_formulas(texts, dialect, panel)
