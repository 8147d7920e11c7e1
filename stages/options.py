"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", "-S", metavar="KEY=VALUE", help="Override a param. May be repeated."),
]
Bars = Annotated[Path | None, typer.Option("--data", help="Daily bars. Default: the project's data.")]
Members = Annotated[Path | None, typer.Option("--members", help="Index membership: symbol,start,end.")]
