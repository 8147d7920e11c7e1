"""Backtests on the project's data."""

import logging
from pathlib import Path

from alphaloom.backtest import Backtest, run_backtest
from alphaloom.console import print_table
from alphaloom.evaluation.signal import Signal, stored_test_window
from alphaloom.project import layout
from alphaloom.project.workspace import Workspace, models_present, tuning_figures
from alphaloom.sources.signals import read_scores
from alphaloom.storage.files import replacing, require_distinct, write_csv, write_metrics
from alphaloom.storage.result_kinds import BACKTEST

logger = logging.getLogger(__name__)

_HEADLINE = ("annual_return", "sharpe", "max_drawdown", "information_ratio", "annual_turnover", "blocked_orders")


def backtest_stage(workspace: Workspace) -> None:
    params, dataset, benchmark = workspace.params, workspace.whole_features("data.market"), workspace.benchmark()
    names, results = models_present({name: layout.signal(name) for name in layout.MODELS}, "predict"), {}
    settings = params.backtest.model_copy(update={"trials": params.backtest.trials or _fits(names)})
    for name in names:
        signal, window = Signal.load(layout.signal(name)), dataset.split.windows["test"]
        signal = signal.held_out(settings.period)
        results[name] = run_backtest(signal, dataset.panel, settings, params.data.market, benchmark, window)
    with replacing(layout.BACKTESTS) as draft:
        for name, result in results.items():
            result.save(draft / name)
    write_metrics(layout.BACKTEST_METRICS, {name: result.metrics for name, result in results.items()})

    daily = next(iter(results.values())).daily
    growth = {name: result.daily["value"] / params.backtest.capital for name, result in results.items()}
    write_csv(layout.EQUITY, daily[["date"]].assign(benchmark=(1 + daily["benchmark_return"]).cumprod(), **growth))
    _summarise(results)


def backtest_file(path: Path, folder: Path, workspace: Workspace) -> None:
    params = workspace.params
    for name in BACKTEST.files:
        require_distinct(folder / name, path, *params.files.values())
    BACKTEST.claim(folder)
    signal, window = Signal(read_scores(path, params.data)).held_out(params.backtest.period), stored_test_window(path)
    result = run_backtest(signal, workspace.panel(), params.backtest, params.data.market, workspace.benchmark(), window)
    result.save(folder)
    _summarise({path.stem: result})


def _fits(names: list[str]) -> int:
    """Each untuned model is one, and so is each further trial of `tune`."""
    tuned = tuning_figures()
    return sum(
        tuned[name]["trials"] if name in tuned else 1 for name in {name.removesuffix(layout.TUNED) for name in names}
    )


def _summarise(results: dict[str, Backtest]) -> None:
    for note in dict.fromkeys(note for result in results.values() for note in result.notes):
        logger.warning(note)
    about = next(iter(results.values())).metrics
    data = ", synthetic data" if about["data"] == "synthetic" else ""
    print(f"{about['strategy']}, {about['first']} to {about['last']}, rules: {about['market']}, net of costs{data}:")
    rows = [[name, *(result.metrics[key] for key in _HEADLINE)] for name, result in results.items()]
    print_table(["signal", *(key.replace("_", " ") for key in _HEADLINE)], rows)
