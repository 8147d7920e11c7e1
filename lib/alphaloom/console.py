"""The terminal: messages and progress on standard error, and tables of results on standard output.

The library itself prints nothing. It logs notes on the data as warnings and its progress as info, and gives an
`AlphaloomWarning` where a result could mislead. The command line shows all three.
"""

import logging
import os
import sys
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from alphaloom.errors import AlphaloomWarning

SECONDS_BETWEEN_LOG_LINES = 15

logger = logging.getLogger("alphaloom")


class _Terminal(logging.Handler):
    """A handler that looks up standard error for each message, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


_terminal = _Terminal()


@contextmanager
def showing_messages() -> Iterator[None]:
    """Within the block, messages, warnings and progress bars are shown plainly on standard error."""
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(_terminal)
    logger.propagate = False  # some libraries give the root logger a handler
    try:
        with warnings.catch_warnings(action="default", category=AlphaloomWarning):
            warnings.showwarning = lambda message, *_, **__: logger.warning("warning: %s", message)
            yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(_terminal)
        logger.propagate = True


@contextmanager
def only_new_notes(routine: Collection[str]) -> Iterator[list[str]]:
    """Within the block, routine notes are not shown, and the others are marked, and join the list that it yields."""
    new: list[str] = []

    def is_new(record: logging.LogRecord) -> bool:
        if record.getMessage() in routine:
            return False
        if record.levelno >= logging.WARNING:
            new.append(record.getMessage())
            record.msg = f"NEW since `alphaloom validate`: {record.msg}"
        return True

    _terminal.addFilter(is_new)
    try:
        yield new
    finally:
        _terminal.removeFilter(is_new)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Yield a list that gains each note on the data that is logged within the block, for a page to repeat."""
    notes: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        notes.append(record.getMessage())
        return False

    handler = logging.Handler(logging.WARNING)
    handler.addFilter(collect)
    logger.addHandler(handler)
    try:
        yield notes
    finally:
        logger.removeHandler(handler)


def messages_apart_from(output: Path | None) -> AbstractContextManager[Any]:
    """Within the block, `print` goes to standard error if the command's `output` is standard output."""
    is_stdout = output is not None and output.exists() and os.path.samestat(output.stat(), os.fstat(1))
    return redirect_stdout(sys.stderr) if is_stdout else nullcontext()


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print aligned columns that are never wrapped or cut, so that the output can be piped."""
    from tabulate import tabulate

    aligns = ["left" if isinstance(value, str) else "right" for value in rows[0]] if rows else None
    cells = [[_cell(value) for value in row] for row in rows]
    print(tabulate(cells, list(header), tablefmt="plain", colalign=aligns, disable_numparse=True))


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "n/a"
    return f"{value:.4f}" if isinstance(value, float) else str(value)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int, str], None]]:
    """Yield `show(done, detail)`: a bar on a command's terminal, and otherwise an occasional line in the log."""
    if _terminal in logger.handlers and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        detail_column = TextColumn("{task.fields[detail]}", markup=False)
        with Progress(*Progress.get_default_columns(), detail_column, console=Console(stderr=True)) as bar:
            task = bar.add_task(title, total=total, detail="")
            yield lambda done, detail: bar.update(task, completed=done, detail=detail)
        return

    last_shown = time.monotonic()

    def log(done: int, detail: str) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown >= SECONDS_BETWEEN_LOG_LINES:
            last_shown = time.monotonic()
            logger.info(f"{title}: {min(done, total):,} of {total:,}  {detail}".rstrip())

    yield log
