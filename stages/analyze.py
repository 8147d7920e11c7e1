from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.eval import Dialect, End, FormulaFile, Formulas, Start
from alphaloom.stages.options import Bars, Members, Settings

_ROWS_PRINTED = 20
_PRINTED = {
    "rank_ic": "rank IC",
    "rank_ic_margin": "+/-95%",
    "corrected_p_value": "corrected p",
    "neutral_rank_ic": "neutral",
    "turnover": "turnover",
    "coverage": "coverage",
}


def run(
    out: Annotated[Path, typer.Option(help="A folder for report.html and metrics.json.")],
    formulas: Formulas = None,
    signal: Annotated[list[Path] | None, typer.Option(help="A table of scores, long or wide. May be repeated.")] = None,
    file: FormulaFile = None,
    data: Bars = None,
    members: Members = None,
    dialect: Dialect = "alphaloom",
    start: Start = None,
    end: End = None,
    against: Annotated[
        list[str] | None,
        typer.Option(help="A library or formula to compare with, or none. May be repeated. Default: the libraries."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="A saved model to compare with, in place of the libraries.")
    ] = None,
    tried: Annotated[int | None, typer.Option(help="How many factors were tried in all. Default: these.")] = None,
    settings: Settings = None,
) -> None:
    """Write a tear sheet for formulas or tables of scores, or rank hundreds. Needs no project."""
    from alphaloom.analysis.result import ANALYSIS
    from alphaloom.analysis.run import analyze_factors, read_signal
    from alphaloom.console import print_table
    from alphaloom.errors import InputError
    from alphaloom.formulas.lists import named_formulas, read_formulas
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.period import chosen_dates
    from alphaloom.storage.files import require_distinct

    bars = BarsInUse("analyze", data, members, settings)
    params = bars.params
    for name in ANALYSIS.files:
        require_distinct(out / name, file, *(signal or ()), *params.files.values())
    ANALYSIS.claim(out)
    from_file = read_formulas(file, params.data.encoding, dialect) if file else []
    if not (named_formulas(formulas or (), dialect) or from_file or signal):  # a bad formula fails before the data
        raise InputError("give at least one formula, such as 'Corr($close,$volume,20d)', a library, --file or --signal")
    signals = [(path.name, read_signal(path, params.data)) for path in signal or ()]
    saved_model = None
    if model:
        from alphaloom.methods import load_model  # it is slow to import

        saved_model = load_model(model, params.device)
    panel = bars.panel()
    first, last = chosen_dates(bars, panel, start, end)
    analysis = analyze_factors(
        named_formulas(formulas or (), dialect, panel) + from_file,
        signals,
        panel,
        params,
        start=first,
        end=last,
        against=against or None,
        dialect=dialect,
        model=saved_model,
        tried=tried,
    )
    analysis.save(out)
    print(analysis)
    if len(analysis.summary) > 1:
        strongest = analysis.summary[list(_PRINTED)].head(_ROWS_PRINTED)
        print_table([*_PRINTED.values(), "factor"], [[*row, name] for name, *row in strongest.itertuples()])
    print(f"Wrote {out / 'report.html'}")
