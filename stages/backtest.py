from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    signal: Annotated[Path | None, typer.Option(help="Any date,symbol,score file. Default: each model's.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the results of --signal.")] = None,
    settings: Settings = None,
) -> None:
    """Trade each model's signal through the test window, or any signal file, net of costs."""
    from alphaloom.errors import InputError
    from alphaloom.project.backtests import backtest_file, backtest_stage
    from alphaloom.project.workspace import Workspace

    if signal and out:
        backtest_file(signal, out, Workspace(settings, "backtest --signal"))
    elif signal or out:
        raise InputError("--signal and --out go together")
    else:
        backtest_stage(Workspace(settings, "backtest"))
