"""Files that are written whole or not at all, and read with their format version checked."""

import json
import math
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alphaloom.errors import InputError, first_line, is_out_of_memory

if TYPE_CHECKING:
    import pandas as pd

_RUNS_IN_A_SPREADSHEET = re.compile(r"[=+@\t\r]|-(?![\d.]+$)")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to; it becomes `target` only if the block succeeds.

    It replaces whatever is there, so a place that the user chose goes through `storage.results`.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, target.name)
        with writing(target, target.parent):
            yield draft
        if draft.is_dir() and target.is_dir():
            shutil.move(target, Path(scratch, f"{target.name}.old"))
        elif target.is_dir():
            raise InputError(f"cannot write {target}: it is a folder")
        draft.replace(target)


@contextmanager
def writing(target: Path, disk: Path | None) -> Iterator[None]:
    """Make a failure to write a draft name the file that it was meant for."""
    try:
        yield
    except OSError as error:
        # NumPy reports a full disk only as a count of bytes.
        cause = "the disk is full" if disk and shutil.disk_usage(disk).free < 1 << 20 else error.strerror or error
        raise OSError(
            error.errno, f"cannot be written: {str(cause).removeprefix('cannot be written: ')}", str(target)
        ) from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(_plain(content), indent=2, ensure_ascii=False) + "\n")


def write_metrics(path: Path, figures: Mapping[str, Any]) -> None:
    """Like `write_json`, rounded so that diffs show only real changes."""
    write_json(path, _plain(figures, digits=6))


def write_csv(path: Path, table: "pd.DataFrame", digits: int = 6, number_format: str | None = None) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading quote, in the header too."""
    texts = table.select_dtypes(["object", "string", "category"])
    inert = {name: texts[name].map(_inert) for name in texts}
    table = table.assign(**inert).rename(columns=_inert)
    with replacing(path) as draft:
        table.to_csv(draft, index=False, float_format=number_format or f"%.{digits}g", lineterminator="\n")


def require_distinct(output: Path | None, *inputs: Path | None) -> None:
    """An input may be a folder, in which a new file would overwrite one or be read as one."""
    for source in filter(None, inputs):
        if output and source.resolve() == output.resolve():
            raise InputError(f"{output} is an input too, and would be overwritten: choose another name")
        if output and source.resolve() in output.resolve().parents:
            raise InputError(f"{output} would lie among the files of {source}, an input: choose another folder")


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a missing or damaged stored file raises into an error that names it. A bug keeps its traceback."""
    if not path.exists():
        raise InputError(f"{path} does not exist: expected {what}")
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} is damaged or is not {what}: it lacks {error}") from error
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # JSON, NumPy, Arrow and safetensors each raise their own kinds
        if _is_bug(error) or is_out_of_memory(error):
            raise
        raise InputError(f"{path} is damaged or is not {what}: {first_line(error)}") from error


def _is_bug(error: Exception) -> bool:
    """Whether no content of a file could have caused the error."""
    if isinstance(error, AttributeError):  # a file can only put one kind of JSON value in another's place
        return not (error.name and isinstance(error.obj, dict | list | str | int | float | None))
    if isinstance(error, TypeError):
        return "positional argument" in str(error) and "takes" in str(error)
    return isinstance(error, NameError | ImportError | AssertionError | ZeroDivisionError)


def read_json(path: Path, what: str, format_version: int | None = None) -> dict[str, Any]:
    with reading(path, what):
        content = {**json.loads(path.read_text(encoding="utf-8-sig"))}
        if format_version is not None:
            require_version(path, content["format_version"], format_version)
        return content


def read_csv(path: Path, what: str, **options: Any) -> "pd.DataFrame":
    """Only for tables that `write_csv` wrote."""
    import pandas as pd

    with reading(path, what):
        return pd.read_csv(path, **options)


def require_version(path: Path, found: int, known: int) -> None:
    if found != known:
        raise InputError(
            f"{path} has format version {found}, and this release reads version {known}: upgrade Alphaloom"
        )


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _RUNS_IN_A_SPREADSHEET.match(cell) else cell


def _plain(value: Any, digits: int | None = None) -> Any:
    """JSON has no NaN and knows no NumPy."""
    if isinstance(value, Mapping):
        return {key: _plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, digits) for item in value]
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return float(value) if digits is None else round(float(value), digits)
    return _plain(value.tolist(), digits) if hasattr(value, "tolist") else value
