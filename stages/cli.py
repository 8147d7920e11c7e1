"""The `alphaloom` command."""

import atexit
import gc
import io
import sys
from importlib import import_module

import typer

from alphaloom.stages.options import CommandWithFormulas

PIPELINE = (
    "ingest",
    "validate",
    "features",
    "embed",
    "discover",
    "maple",
    "loom",
    "others",
    "tune",
    "live",
    "predict",
    "backtest",
    "report",
)
TOOLS = (
    "init",
    "fit",
    "refit",
    "eval",
    "analyze",
    "score",
    "orders",
    "monitor",
    "study",
    "audit",
    "download",
    "convert",
)
WITH_FORMULAS = ("eval", "analyze")

app = typer.Typer(
    help="Mine formulaic alphas, train multi-alpha rankers and backtest them, without look-ahead.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in (*PIPELINE, *TOOLS):
    command = import_module(f"alphaloom.stages.{name}").run
    app.command(name, short_help=command.__doc__, cls=CommandWithFormulas if name in WITH_FORMULAS else None)(command)
app.command("fingerprint", hidden=True)(import_module("alphaloom.stages.fingerprint").run)


def main() -> None:
    from alphaloom.console import showing_messages
    from alphaloom.errors import InputError, first_line, is_out_of_memory

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a symbol may lie outside the locale's letters
    gc.set_threshold(50_000)  # importing the libraries would otherwise set off hundreds of collections
    atexit.register(gc.freeze)  # and leaving, a slow last one
    try:
        with showing_messages():
            app(prog_name="alphaloom")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {where}{error.strerror or error}")
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        sys.exit(f"error: out of memory. Use fewer stocks or years, or a smaller batch or model. {first_line(error)}")
