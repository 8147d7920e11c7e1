from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Write the table of each method's metrics."""
    from alphaloom.project.workspace import Workspace, models_present
    from alphaloom.runtime import layout
    from alphaloom.runtime.console import print_table
    from alphaloom.runtime.files import read_json, write_text

    Workspace(settings)
    rows = []
    for name in models_present({name: layout.test_metrics(name) for name in layout.MODELS}, "predict"):
        figures = read_json(layout.fit_metrics(name), "metrics") | read_json(layout.test_metrics(name), "metrics")
        for window in ("train", "valid", "test"):
            rows.append([name, figures["data"], window, *(figures[window][key] for key in ("ic", "rank_ic", "icir"))])
    header = ["method", "data", "window", "ic", "rank_ic", "icir"]
    write_text(
        layout.METRICS / "tables/methods.csv",
        "".join(f"{','.join(map(str, row))}\n" for row in [header, *rows]),
    )
    print_table(header, rows)
