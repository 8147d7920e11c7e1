"""From a model to scores, and from anyone's scores to figures."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from alphaloom.api.arguments import Bars, ModelOrPath, PathText, TableLike, model_of, panel_of, params_of, source_of
from alphaloom.errors import AlphaloomWarning, InputError
from alphaloom.evaluation import Signal
from alphaloom.evaluation.signal import stored_skill, stored_test_window
from alphaloom.market import Panel, forward_returns
from alphaloom.market.labels import realised_returns
from alphaloom.methods import Model
from alphaloom.methods.assessment import score_figures
from alphaloom.methods.ranking import ranked_list
from alphaloom.params import DataParams
from alphaloom.sources.benchmark import read_benchmark
from alphaloom.sources.signals import read_scores, read_targets

if TYPE_CHECKING:
    from alphaloom.backtest import Backtest
    from alphaloom.portfolio import Strategy


def load_model(path: PathText) -> Model:
    """Any saved model, from its file or folder, or from a folder that `alphaloom fit` wrote.

    Print it to see it. `learnt_until` is the last bar that it used, and `provenance` has its label and settings.
    """
    return model_of(path)


def score(model: ModelOrPath, bars: Bars, date: Any = None, partial: bool = False) -> pd.DataFrame:
    """One day's ranked list: `date`, `symbol` and `score`, best first. A stock with too little history has no row.

    date: the day to score. The default is the newest.
    partial: go on although many stocks have no row for that day, which is otherwise refused.

        api.score("data/models/loom", "bars.csv").head(50)
    """
    return ranked_list(model_of(model), panel_of(bars), date, partial)


def signal(model: ModelOrPath, bars: Bars) -> pd.DataFrame:
    """A model's scores for every day: `date`, `symbol`, `score` and `in_sample`.

    `in_sample` marks the days that the model had learnt from. `backtest` and `judge` skip those unless a period names
    them, so keep the column when you save or reshape the table.

        api.backtest(api.signal(model, bars), bars)
    """
    fitted = model_of(model)
    if fitted.learnt_until is None:
        caveat = "This model doesn't record the days that it learnt from, so they aren't marked: judge it on a period."
        warnings.warn(caveat, AlphaloomWarning, stacklevel=2)
    return fitted.score(panel_of(bars), slice(None)).frame


def judge(scores: TableLike, bars: Bars, period: Sequence[Any] | None = None, **label: int) -> pd.Series:
    """How well any scores rank returns, by the figures that every method is judged on.

    It gives `ic`, `rank_ic` and `neutral_ic`, their 95% margins, and more, from the `first` day judged to the `last`.

    scores: `date,symbol,score`, a table of dates x symbols, or a Series indexed by both.
    period: the first day, and the last bar to read. The default is every scored day that isn't marked `in_sample`.
    label: `horizon` (20) and `lag` (1).

        api.judge(predictions, bars, horizon=5)["ic"]
    """
    params = params_of(label=label, backtest={"period": period})
    panel = panel_of(bars)
    held_out, window = _signal_of(scores, params.data, params.backtest.period)
    all_scores = held_out.grid(panel, slice(None))
    days = panel.days_between(*(params.backtest.period or window or panel.dates[[0, -1]]))
    # A period that is named may be one to choose on, so only the test's labels reach past their window.
    returns = (forward_returns if params.backtest.period else realised_returns)(panel, params.label, days)
    judged = np.flatnonzero((~np.isnan(all_scores[days]) & ~np.isnan(returns)).any(axis=1))
    if not len(judged):
        wait = params.label.lag + params.label.horizon
        raise InputError(f"no score can be judged: each needs a traded member, and {wait} later days of bars")
    first, stop = int(judged[0]), int(judged[-1]) + 1
    days = slice(days.start + first, days.start + stop)
    figures = score_figures(all_scores[days], returns[first:stop], panel, days, params.label.horizon)
    return pd.Series({"first": panel.dates[days][0].item(), "last": panel.dates[days][-1].item(), **figures})


def backtest(
    scores: TableLike,
    bars: Bars,
    benchmark: TableLike | None = None,
    market: str = "auto",
    strategy: "str | Strategy | None" = None,
    **settings: Any,
) -> "Backtest":
    """Trade any scores, net of costs and under the market's rules.

    The result has `metrics`, `notes` and `save(folder)`, and these DataFrames: `daily`, `holdings`, `orders`, `trades`,
    `blocked`, `breaches`, `attribution`, `exposures`, `risk` and `capacity`.

    scores: as for `judge`. Days that are marked `in_sample` are skipped, unless `period` names them.
    benchmark: an index's `date,close`, to show beside the benchmark that is built from the bars.
    market: whose trading rules apply: "cn", "us", "jp" or "none".
    strategy: a name, or your own object with a `target` method. The default is "optimized", unless `top_k` is given.
        For "weights", `scores` is a table of `date,symbol,weight`.
    settings: the `backtest.*` params, such as `tracking_error`, `top_k`, `rebalance`, `cost_bps` or `period`.
        A fit's `metrics["skill"]` has the `ic` and `half_life` of its validation.

        api.backtest(fit.signal, bars, tracking_error=0.04, **fit.metrics["skill"]).metrics["information_ratio"]
    """
    from alphaloom.backtest import run_backtest

    name, own = (strategy, None) if isinstance(strategy, str | None) else (None, strategy)
    if own is not None and not callable(getattr(own, "target", None)):
        raise InputError("strategy should be a name, or an object with a `target` method")
    params = params_of(data={"market": market}, backtest=settings | {"strategy": name})
    source = source_of(scores)
    if name == "weights":
        held_out, window = Signal(read_targets(source, params.data)), None
    else:
        held_out, window = _signal_of(source, params.data, params.backtest.period)
    skill = stored_skill(source) if isinstance(source, Path) else None
    index = None if benchmark is None else read_benchmark(params.data, source_of(benchmark))
    panel = bars if isinstance(bars, Panel) else panel_of(bars, data=params.data)
    return run_backtest(held_out, panel, params.backtest, params.data.market, index, window, skill, own)


def _signal_of(scores: TableLike, data: DataParams, period: Any) -> tuple[Signal, tuple[str, str] | None]:
    """The rows that may count, and the test window if their file records one."""
    source = source_of(scores)
    held_out = Signal(read_scores(source, data)).held_out(period)
    return held_out, stored_test_window(source) if isinstance(source, Path) else None
