from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

_DATES = ["%Y-%m-%d", "%Y%m%d"]


def run(
    service: Annotated[str, typer.Argument(help="yahoo or baostock.")],
    out: Annotated[Path, typer.Option(help="A folder for bars/, and for an index's members.csv and benchmark.csv.")],
    symbols: Annotated[list[str] | None, typer.Argument(help="As the service spells them.")] = None,
    index: Annotated[str | None, typer.Option(help="All past members of csi300, csi500 or sse50 (baostock).")] = None,
    start: Annotated[datetime | None, typer.Option(formats=_DATES, help="Default: 2010-01-01.")] = None,
    end: Annotated[datetime | None, typer.Option(formats=_DATES, help="Default: yesterday. At most today.")] = None,
) -> None:
    """Download daily bars, or bring an earlier download up to date."""
    from alphaloom.download.folder import download

    last = end.date() if end else date.today() - timedelta(1)  # today's bar may be unfinished
    download(service, out, symbols or [], index, start.date() if start else None, last)
    print(f"Set data.path to {out / 'bars'}.")
    if (out / "members.csv").exists():
        print(f"Set data.members to {out / 'members.csv'}, and data.benchmark to {out / 'benchmark.csv'}.")
