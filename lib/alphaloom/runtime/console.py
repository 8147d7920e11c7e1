"""Messages and progress. They go to standard error, which leaves standard output for results."""

import os
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

SECONDS_BETWEEN_LOG_LINES = 15


_silent = False
_routine_notes: Collection[str] | None = None


def silence() -> None:
    """For a worker process, whose parent reports for it."""
    global _silent
    _silent = True


def say(message: str) -> None:
    if _routine_notes is not None:
        if message in _routine_notes:
            return
        message = f"NEW since `alphaloom validate`: {message}"
    if not _silent:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def only_new_notes(routine: Collection[str]) -> Iterator[None]:
    """Within the block, `say` drops the notes that `validate` has given, and marks the others."""
    global _routine_notes
    _routine_notes = routine
    try:
        yield
    finally:
        _routine_notes = None


def messages_apart_from(output: Path | None) -> AbstractContextManager[Any]:
    """Within the block, `print` goes to standard error if the command's `output` is standard output."""
    is_stdout = output is not None and output.exists() and os.path.samestat(output.stat(), os.fstat(1))
    return redirect_stdout(sys.stderr) if is_stdout else nullcontext()


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Aligned columns that are never wrapped or cut, so that the output can be piped."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = ["<" if isinstance(value, str) else ">" for value in (rows or lines)[0]]
    for line in lines:
        print("  ".join(map("{:{}{}}".format, line, aligns, widths)).rstrip())


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "n/a"
    return f"{value:.4f}" if isinstance(value, float) else str(value)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int, str], None]]:
    """Yield `show(done, detail)`: a bar on a terminal, and an occasional line in a log."""
    if sys.stderr.isatty() and not _silent:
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
            say(f"{title}: {min(done, total):,} of {total:,}  {detail}".rstrip())

    yield log
