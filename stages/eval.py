from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Bars, Members, Settings

Formulas = Annotated[
    list[str] | None,
    typer.Argument(help="Each in single quotes, or a library: alpha158, classics, alpha101 or alpha191."),
]
FormulaFile = Annotated[Path | None, typer.Option("--file", help="More formulas, one a line, or a pool's JSON.")]
Dialect = Annotated[str, typer.Option(help="Whose formulas they are: alphaloom, wq, gtja, qlib or alphagen.")]
Start = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day. Default: the data's.")]
End = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], help="The last bar to read. Default: the data's, or in a project validation's."),
]


def run(
    formulas: Formulas = None,
    file: FormulaFile = None,
    data: Bars = None,
    members: Members = None,
    values: Annotated[
        Path | None, typer.Option(help="Write each formula's values here, as Parquet or CSV by its suffix.")
    ] = None,
    dialect: Dialect = "alphaloom",
    start: Start = None,
    end: End = None,
    settings: Settings = None,
) -> None:
    """Print each formula's IC, rank IC and coverage. Needs no project."""
    from alphaloom.console import logger, messages_apart_from, print_table
    from alphaloom.errors import InputError
    from alphaloom.evaluation.formulas import formula_values, judge_formulas
    from alphaloom.evaluation.period import days_of
    from alphaloom.formulas.lists import named_formulas, read_formulas
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.period import chosen_dates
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
    days = days_of(panel, *chosen_dates(bars, panel, start, end))
    logger.info(f"Judged from {panel.dates[days.start]} to {panel.dates[days.stop - 1]}.")
    figures = judge_formulas([formula for _, formula in given], panel, params.label, days).drop(columns="icir")
    rows = [[*row, text] for row, (text, _) in zip(figures.itertuples(index=False), given, strict=True)]
    if output:  # values say nothing of returns, so only the dates that were given bound them
        output.write(formula_values(given, panel, days_of(panel, start and start.date(), end and end.date())))
    with messages_apart_from(values):
        print_table(["IC", "+/-95%", "rank IC", "+/-95%", "coverage", "formula"], rows)
