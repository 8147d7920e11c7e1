"""The report, from the files that the other stages wrote."""

from alphaloom.console import print_table
from alphaloom.evaluation import Signal
from alphaloom.market import Dataset
from alphaloom.methods import load_model
from alphaloom.project import layout
from alphaloom.project.workspace import Workspace, tuning_figures
from alphaloom.report import tables
from alphaloom.report.evidence import Breakdown, Evidence, Tuning
from alphaloom.report.page import render_page
from alphaloom.storage.files import read_csv, read_json, replacing, write_text


def report_stage(workspace: Workspace) -> None:
    dataset, quantiles = workspace.whole_features(), workspace.params.backtest.quantiles
    backtests = read_json(layout.BACKTEST_METRICS, "the output of `alphaloom backtest`")
    validation = read_json(layout.VALIDATION, "the output of `alphaloom validate`")
    models = [_evidence(name, dataset, quantiles) for name in layout.MODELS if name in backtests]
    tunings = _tunings()

    summary = tables.methods_table(models)
    written = [
        summary,
        tables.trust_table(models),
        tables.backtest_table(models),
        tables.years_table(models),
        *map(tables.pool_table, models),
    ]
    written += map(tables.trials_table, tunings)
    with replacing(layout.TABLES) as draft:
        for table in filter(None, written):
            table.save(draft)
    write_text(layout.REPORT, render_page(models, tunings, dataset, validation))
    print(summary.title)
    print_table(summary.header[:5], [row[:5] for row in summary.rows])
    print(f"The report is {layout.REPORT}, and its tables are in {layout.TABLES}.")


def _evidence(name: str, dataset: Dataset, quantiles: int) -> Evidence:
    what, path, backtest = f"the results of {name}", layout.MODELS[name], layout.BACKTESTS / name
    return Evidence(
        name,
        read_json(layout.fit_metrics(name), what) | read_json(layout.test_metrics(name), what),
        read_csv(layout.curve(name), what),
        read_json(backtest / "metrics.json", what),
        read_csv(backtest / "daily.csv", what, parse_dates=["date"]),
        Breakdown.of(Signal.load(layout.signal(name)), load_model(path, "cpu"), dataset, quantiles),
    )


def _tunings() -> list[Tuning]:
    what, tuned = "the output of `alphaloom tune`", tuning_figures()
    return [
        Tuning(name, tuned[name]["objective"], tuned[name]["winner"], read_csv(layout.trials(name), what))
        for name in layout.MODELS
        if name in tuned
    ]
