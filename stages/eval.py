from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Bars, Members, Settings


def run(
    formulas: Annotated[
        list[str] | None, typer.Argument(help="Each in single quotes, or the library alpha158.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="More formulas, one a line, or a pool's JSON.")] = None,
    data: Bars = None,
    members: Members = None,
    values: Annotated[Path | None, typer.Option(help="Write each formula's values here, as Parquet.")] = None,
    dialect: Annotated[str, typer.Option(help="Whose formulas they are: alphaloom, qlib or alphagen.")] = "alphaloom",
    settings: Settings = None,
) -> None:
    """Print each formula's IC, rank IC and coverage. Needs no project."""
    from alphaloom.evaluation.formulas import judge_formulas, write_values
    from alphaloom.formulas.lists import named_formulas, read_formulas
    from alphaloom.project.workspace import params_for
    from alphaloom.runtime.console import print_table
    from alphaloom.runtime.errors import InputError
    from alphaloom.runtime.files import require_distinct
    from alphaloom.sources import load_panel

    params = params_for(data, settings)
    require_distinct(values, data or params.data.path, members or params.data.members, file)
    from_file = read_formulas(file, params.data.encoding, dialect) if file else []
    if not named_formulas(formulas or (), dialect) + from_file:  # a bad formula fails before the data is read
        raise InputError("give at least one formula, such as 'Corr($close,$volume,20d)', or --file")
    panel = load_panel(params.data, data, members)
    given = named_formulas(formulas or (), dialect, panel.fields) + from_file
    figures = judge_formulas([formula for _, formula in given], panel, params.label).drop(columns="icir")
    rows = [[*row, text] for row, (text, _) in zip(figures.itertuples(index=False), given, strict=True)]
    print_table(["IC", "+/-95%", "rank IC", "+/-95%", "coverage", "formula"], rows)
    if values:
        write_values(values, given, panel)
