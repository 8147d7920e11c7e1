"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", "-S", metavar="KEY=VALUE", help="Override a param. May be repeated."),
]
Bars = Annotated[Path | None, typer.Option("--data", help="Daily bars. Default: the project's data.")]
Members = Annotated[Path | None, typer.Option("--members", help="Index membership: symbol,start,end.")]

_NEGATED_FORMULA = re.compile(r"-(?!-\w|-$|S(?![^=]*\())")  # neither `--option` nor `-Skey=value`


class CommandWithFormulas(TyperCommand):
    """A command whose arguments may start with a minus sign. Its options start with two, but for `-S`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        takes_value = {name for option in self.params for name in option.opts if name.startswith("-")}
        options: list[str] = []
        formulas: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                formulas += words
            elif not word.startswith("-") or _NEGATED_FORMULA.match(word):
                formulas.append(word)
            else:
                options.append(word)
                if word in takes_value:
                    value = next(words, None)
                    if value is None:
                        return super().parse_args(ctx, options)  # which says that the value is missing
                    options.append(value)
        return super().parse_args(ctx, [*options, "--", *formulas])
