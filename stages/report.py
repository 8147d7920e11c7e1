from typing import TYPE_CHECKING

from alphaloom.stages.options import Settings

if TYPE_CHECKING:
    from alphaloom.project.workspace import Workspace
    from alphaloom.report.results import Results


def run(settings: Settings = None) -> None:
    """Write the HTML report, its tables, and the summary that DVC shows."""
    from alphaloom.console import print_table
    from alphaloom.project import layout
    from alphaloom.project.workspace import Workspace
    from alphaloom.report import tables
    from alphaloom.report.pipeline_page import pipeline_page
    from alphaloom.report.summary import excess_table, summary_of
    from alphaloom.storage.files import replacing, write_csv, write_metrics, write_text

    results = _read_results(Workspace(settings, "report"))
    with replacing(layout.TABLES) as draft:
        for table in tables.all_tables(results.models, results.tunings):
            table.save(draft)
        write_csv(draft / "excess.csv", excess_table(results.chosen))
    write_text(layout.REPORT, pipeline_page(results).html)

    summaries = {model.name: summary_of(model, model is results.chosen) for model in results.models}
    folder = layout.METRICS / "summary"
    # Where an earlier release's dvc.yaml doesn't claim that folder, it may be the user's.
    if not layout.PIPELINE.exists() or folder.as_posix() in layout.PIPELINE.read_text(encoding="utf-8"):
        with replacing(folder) as draft:
            for name, summary in summaries.items():
                write_metrics(draft / f"{name}.json", summary)
    title = "model (synthetic data)" if results.dataset.panel.synthetic else "model"
    header = [title, *(key.replace("_", " ") for key in summaries[results.chosen.name])]
    print_table(header, [[name, *summary.values()] for name, summary in summaries.items()])
    print(f"The report is {layout.REPORT}, and its tables are in {layout.TABLES}.")


def _read_results(workspace: "Workspace") -> "Results":
    from alphaloom.errors import InputError
    from alphaloom.evaluation import Signal
    from alphaloom.methods import load_model
    from alphaloom.params import BacktestParams
    from alphaloom.project import experiments, layout, models
    from alphaloom.project.provenance import read_stamp
    from alphaloom.report.account import Account
    from alphaloom.report.results import ModelResults, Results
    from alphaloom.report.training import Tuning
    from alphaloom.storage.files import read_csv, read_json, reading

    params = workspace.params
    dataset = workspace.whole_features()
    validation = read_json(layout.VALIDATION, "the output of `alphaloom validate`")
    backtests = read_json(layout.BACKTEST_METRICS, "the output of `alphaloom backtest`")
    traded = [files for files in models.fitted_models(params) if files.name in backtests]
    models.require_some(traded, layout.BACKTESTS, "backtest")
    for files in traded:
        models.require_fresh_backtest(files)

    tunings = []
    for method, figures in models.tuning_figures().items():
        if method in params.models:
            trials = read_csv(layout.ModelFiles(method).trials, "the output of `alphaloom tune`")
            tunings.append(Tuning(method, figures["winner"], trials))
    # Where no trial won, the tuned model is a copy of the untuned one.
    originals = {
        layout.ModelFiles(one.method, True): layout.ModelFiles(one.method) for one in tunings if not one.winner
    }
    distinct = list(dict.fromkeys(originals.get(files, files) for files in traded))
    chosen = models.chosen_model(params)
    chosen = originals.get(chosen, chosen)
    if chosen not in distinct:
        raise InputError(
            f"{chosen.name} is the chosen model, and has no backtest: run `alphaloom predict` and `backtest`"
        )

    path, what = layout.BACKTESTS / experiments.SETTINGS, "the output of `alphaloom backtest`"
    with reading(path, what):
        experiment = read_json(path, what)
        trading = BacktestParams(**experiment["backtest"])

    def results_of(files: layout.ModelFiles) -> ModelResults:
        what = f"the results of {files.name}"
        return ModelResults.of(
            files.name,
            load_model(files.model, "cpu"),
            read_json(files.metrics, what) | read_json(files.test_metrics, what),
            read_csv(files.curve, what),
            Signal.load(files.signal, since=dataset.split.windows["test"][0]),
            Account.load(files.backtest, trading),
            dataset,
            params.backtest.quantiles,
        )

    each = {files: results_of(files) for files in distinct}
    stamp = read_stamp(layout.WHOLE_FEATURES)
    return Results(list(each.values()), each[chosen], tunings, dataset, validation, stamp, experiment["earlier_trials"])
