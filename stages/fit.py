from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    method: Annotated[str, typer.Argument(help="A method's name, such as alphapareto.")],
    out: Annotated[Path, typer.Option(help="A folder for the model, signal.parquet and metrics.json.")],
    settings: Settings = None,
) -> None:
    """Fit and score any method on the project's features, apart from DVC's outs."""
    from alphaloom.methods import as_method
    from alphaloom.methods.assessment import assess_fit
    from alphaloom.project.bars import ProjectBars
    from alphaloom.project.layout import POOL
    from alphaloom.stages.fitting import SPLITS, fitted, publish_figures
    from alphaloom.storage.files import require_distinct, write_csv
    from alphaloom.storage.result_kinds import fit_result

    workspace = ProjectBars(settings)
    params = workspace.params
    chosen = as_method(method, params)
    workspace.require_effect("fit METHOD", [chosen])
    result = fit_result(None if chosen.file_name == POOL else chosen.file_name)
    for name in result.files:
        require_distinct(out / name, *params.files.values())
    result.claim(out)

    dataset = workspace.dataset()
    with fitted(chosen, dataset.without_test(), params) as fit, result.writing(out) as draft:
        signal = fit.model.score(dataset.panel, slice(None))
        fit.model.save(draft / chosen.file_name)
        write_csv(draft / "curve.csv", fit.curve)
        figures = {**assess_fit(fit, dataset, SPLITS, signal), **fit.figures}
        signal.save(draft / "signal.parquet", dataset, figures["skill"])
        publish_figures(draft / "metrics.json", method, figures)
