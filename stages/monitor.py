from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings

ALARM = 3  # an error exits with 1, and a mistyped command with 2


def run(
    out: Annotated[
        Path | None, typer.Option(help="A folder for the page and the JSON. Default: metrics/monitor.")
    ] = None,
    settings: Settings = None,
) -> None:
    """Say how the issued scores and the account have done since. An alarm gives exit code 3."""
    from alphaloom.live.monitor.result import METRICS, MONITOR, PAGE, run_monitor
    from alphaloom.project import daily, layout
    from alphaloom.project.bars import BarsInUse
    from alphaloom.storage.files import require_distinct

    daily.require_project("monitor")
    bars = BarsInUse("monitor", None, None, settings)
    params, folder = bars.params, out or layout.MONITOR
    for name in MONITOR.files:
        require_distinct(folder / name, layout.JOURNAL, *params.files.values())
    with daily.JOURNAL.locked():
        MONITOR.claim(folder)
        result = run_monitor(daily.JOURNAL, bars.panel(), params.live, daily.walk_forward(params))
        result.save(folder)
    for name, check in result.checks.items():
        print(f"{check.status.upper():8}{name:11}{check.message}")
    print(f"The page is {folder / PAGE}, and the figures are in {folder / METRICS}.")
    if result.status == "alarm":
        raise typer.Exit(ALARM)
