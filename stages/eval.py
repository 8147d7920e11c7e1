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
    values: Annotated[
        Path | None, typer.Option(help="Write each formula's values here, as Parquet or CSV by its suffix.")
    ] = None,
    dialect: Annotated[str, typer.Option(help="Whose formulas they are: alphaloom, qlib or alphagen.")] = "alphaloom",
    settings: Settings = None,
) -> None:
    """Print each formula's IC, rank IC and coverage. Needs no project."""
    from alphaloom.console import messages_apart_from, print_table
    from alphaloom.errors import InputError
    from alphaloom.evaluation.formulas import formula_values, judge_formulas
    from alphaloom.formulas.lists import named_formulas, read_formulas
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.table_output import TableOutput
    from alphaloom.storage.result_kinds import FORMULA_VALUES

    bars = BarsInUse("eval", data, members, settings)
    params = bars.params
    output = TableOutput(values, FORMULA_VALUES, ".parquet", [file, *params.files.values()]) if values else None
    from_file = read_formulas(file, params.data.encoding, dialect) if file else []
    if not named_formulas(formulas or (), dialect) + from_file:  # a bad formula fails before the data is read
        raise InputError("give at least one formula, such as 'Corr($close,$volume,20d)', or --file")
    panel = bars.panel()
    given = named_formulas(formulas or (), dialect, panel) + from_file
    figures = judge_formulas([formula for _, formula in given], panel, params.label).drop(columns="icir")
    rows = [[*row, text] for row, (text, _) in zip(figures.itertuples(index=False), given, strict=True)]
    if output:
        output.write(formula_values(given, panel))
    with messages_apart_from(values):
        print_table(["IC", "+/-95%", "rank IC", "+/-95%", "coverage", "formula"], rows)
