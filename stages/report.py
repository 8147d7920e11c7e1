from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Write the tables and the HTML report."""
    from alphaloom.console import print_table
    from alphaloom.evaluation import Signal
    from alphaloom.methods import load_model
    from alphaloom.project import layout, models
    from alphaloom.project.workspace import Workspace
    from alphaloom.report import tables
    from alphaloom.report.page import render_page
    from alphaloom.report.results import Breakdown, ModelResults, Tuning
    from alphaloom.report.summary import excess_table, summary_of
    from alphaloom.storage.files import read_csv, read_json, replacing, write_csv, write_metrics, write_text

    workspace = Workspace(settings, "report")
    params = workspace.params
    dataset = workspace.whole_features()
    validation = read_json(layout.VALIDATION, "the output of `alphaloom validate`")
    backtests = read_json(layout.BACKTEST_METRICS, "the output of `alphaloom backtest`")
    traded = [files for files in models.fitted_models(params) if files.name in backtests]
    models.require_some(traded, layout.BACKTESTS, "backtest")

    def results_of(files: layout.ModelFiles) -> ModelResults:
        models.require_fresh_backtest(files)
        what = f"the results of {files.name}"
        model = load_model(files.model, "cpu")
        return ModelResults(
            name=files.name,
            learnt_until=model.learnt_until,
            figures=read_json(files.metrics, what) | read_json(files.test_metrics, what),
            curve=read_csv(files.curve, what),
            backtest=read_json(files.backtest / "metrics.json", what),
            daily=read_csv(files.backtest / "daily.csv", what, parse_dates=["date"]),
            attribution=read_csv(files.backtest / "attribution.csv", what, parse_dates=["date"]),
            exposures=read_csv(files.backtest / "exposures.csv", what, parse_dates=["date"]),
            risk=read_csv(files.backtest / "risk.csv", what, parse_dates=["date"]),
            capacity=read_csv(files.backtest / "capacity.csv", what),
            breakdown=Breakdown.of(Signal.load(files.signal), model, dataset, params.backtest.quantiles),
        )

    results = [results_of(files) for files in traded]
    tuned = models.tuning_figures()
    tunings = []
    for files in (layout.ModelFiles(method, tuned=True) for method in params.models if method in tuned):
        trials = read_csv(files.trials, "the output of `alphaloom tune`")
        figures = tuned[files.method]
        tunings.append(Tuning(files.method, files.name, figures["objective"], figures["winner"], trials))

    chosen = max(results, key=lambda model: model.figures["valid"]["ic"] or 0)
    with replacing(layout.TABLES) as draft:
        for table in tables.all_tables(results, tunings):
            table.save(draft)
        write_csv(draft / "excess.csv", excess_table(chosen))
    with replacing(layout.METRICS / "summary") as draft:
        for model in results:
            write_metrics(draft / f"{model.name}.json", summary_of(model, model is chosen))
    write_text(layout.REPORT, render_page(results, tunings, dataset, validation))
    summary = tables.methods_table(results)
    print(summary.title)
    print_table(summary.header[:5], [row[:5] for row in summary.rows])
    print(f"The report is {layout.REPORT}, and its tables are in {layout.TABLES}.")
