import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alphaloom.errors import InputError
from alphaloom.stages.options import Settings

if TYPE_CHECKING:
    from alphaloom.backtest import Backtest

logger = logging.getLogger(__name__)

_HEADLINE = (
    "annual_return",
    "sharpe",
    "max_drawdown",
    "excess_return",
    "tracking_error",
    "information_ratio",
    "annual_turnover",
)


def run(
    signal: Annotated[
        Path | None, typer.Option(help="Any file of scores, or of weights. Default: each model's.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the results of --signal.")] = None,
    settings: Settings = None,
) -> None:
    """Trade each model's signal through the test window, or any signal file, net of costs."""
    if signal and out:
        _summarise({signal.stem: _trade_file(signal, out, settings)})
    elif signal or out:
        raise InputError("--signal and --out go together")
    else:
        _summarise(_trade_models(settings))


def _trade_models(settings: list[str] | None) -> dict[str, "Backtest"]:
    from alphaloom.backtest import run_backtest
    from alphaloom.evaluation.signal import Signal, stored_skill
    from alphaloom.project import layout, models
    from alphaloom.project.bars import ProjectBars
    from alphaloom.project.experiments import Experiment
    from alphaloom.project.placeholders import is_written
    from alphaloom.project.provenance import write_stamp
    from alphaloom.storage.files import replacing, write_csv, write_metrics

    workspace = ProjectBars(settings, "backtest")
    params = workspace.params
    if params.backtest.strategy == "weights":
        raise InputError(
            "backtest.strategy: weights trades your own table of date,symbol,weight: give it with --signal"
        )
    dataset = workspace.whole_features("data.market")
    benchmark = workspace.benchmark()
    predicted = [files for files in models.fitted_models(params) if is_written(files.signal)]
    models.require_some(predicted, layout.SIGNALS, "predict")
    for files in predicted:
        models.require_fresh_signal(files)

    test = dataset.split.windows["test"]
    experiment = Experiment(
        models.count_fits(predicted), params.backtest, params.data.market, dataset.panel.origin, test
    )
    trading = experiment.trading
    results = {}
    for files in predicted:
        signal = Signal.load(files.signal).held_out(trading.period)
        skill = stored_skill(files.signal)
        results[files.name] = run_backtest(signal, dataset.panel, trading, params.data.market, benchmark, test, skill)

    with replacing(layout.BACKTESTS) as draft:
        for name, result in results.items():
            result.save(draft / name, capacity=True)
        write_stamp(draft, models.backtest_record(predicted))
        experiment.describe(draft)
    experiment.record()
    write_metrics(layout.BACKTEST_METRICS, {name: result.all_metrics for name, result in results.items()})
    daily = results[predicted[0].name].daily
    growth = {name: result.daily["value"] / trading.capital for name, result in results.items()}
    write_csv(layout.EQUITY, daily[["date"]].assign(benchmark=(1 + daily["benchmark_return"]).cumprod(), **growth))
    return results


def _trade_file(path: Path, folder: Path, settings: list[str] | None) -> "Backtest":
    from alphaloom.backtest import run_backtest
    from alphaloom.evaluation.signal import Signal, stored_skill, stored_test_window
    from alphaloom.project.bars import ProjectBars
    from alphaloom.project.experiments import Experiment
    from alphaloom.project.provenance import content_of
    from alphaloom.sources.signals import read_scores, read_targets
    from alphaloom.storage.files import require_distinct
    from alphaloom.storage.result_kinds import BACKTEST

    workspace = ProjectBars(settings, "backtest --signal")
    params = workspace.params
    for name in BACKTEST.files:
        require_distinct(folder / name, path, *params.files.values())
    BACKTEST.claim(folder)
    read = read_targets if params.backtest.strategy == "weights" else read_scores
    signal = Signal(read(path, params.data)).held_out(params.backtest.period)
    recorded = stored_test_window(path), stored_skill(path)
    panel = workspace.panel()
    experiment = Experiment({str(content_of(path)): 1}, params.backtest, params.data.market, panel.origin, signal.span)
    result = run_backtest(signal, panel, experiment.trading, params.data.market, workspace.benchmark(), *recorded)
    result.save(folder)
    experiment.record()
    return result


def _summarise(results: dict[str, "Backtest"]) -> None:
    from alphaloom.console import print_table

    for note in dict.fromkeys(note for result in results.values() for note in result.notes):
        logger.warning(note)
    about = next(iter(results.values())).metrics
    data = ", synthetic data" if about["data"] == "synthetic" else ""
    print(f"{about['strategy']}, {about['first']} to {about['last']}, rules: {about['market']}, net of costs{data}:")
    print(f"The benchmark is {about['benchmark']['description']}.")
    rows = [[name, *(result.metrics[key] for key in _HEADLINE)] for name, result in results.items()]
    print_table(["signal", *(key.replace("_", " ") for key in _HEADLINE)], rows)
