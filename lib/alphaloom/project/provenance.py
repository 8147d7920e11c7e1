"""What a stage's stored output was made from, so that a stale one is never used.

Each such folder has a stamp: the params that shaped it, and a hash of each input file's content. A stamp holds no
time or absolute path, so it stays true through DVC's cache and on another machine.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from alphaloom.params import DataParams, Params
from alphaloom.params.loading import dotted
from alphaloom.project import layout
from alphaloom.storage.files import read_json, write_json, write_text
from alphaloom.storage.hashing import content_hash, file_hash

Stamp = dict[str, Any]  # by dotted param

_STAMP = "source.json"
_NO_EFFECT_ON_BARS = ("benchmark", "max_gigabytes")
# A file can change twice within one tick of its clock, and keep its times.
_SETTLED_NANOSECONDS = 2_000_000_000


def bars_stamp(data: DataParams) -> Stamp:
    values = data.model_dump(mode="json", exclude={*_NO_EFFECT_ON_BARS})
    files = {key: file_stamp(path) for key, path in data.files.items() if key in values}
    return {f"data.{key}": value for key, value in (values | files).items()}


def windows_stamp(params: Params) -> Stamp:
    """What the features add to the bars' stamp."""
    return dotted(params.model_dump(mode="json", include={"split", "label"}))


def file_stamp(path: Path) -> dict[str, str | None]:
    """The content is None for a file that this machine lacks."""
    return {"name": path.name if path.is_absolute() else path.as_posix(), "content": _content(path)}


def is_absent(value: Any) -> bool:
    return _is_file_stamp(value) and value["content"] is None


def write_stamp(folder: Path, stamp: Stamp) -> None:
    write_json(folder / _STAMP, stamp)


def read_stamp(folder: Path) -> Stamp:
    """Empty for a folder that has none, which then matches nothing."""
    return read_json(folder / _STAMP, "a stage's record of its inputs") if (folder / _STAMP).exists() else {}


def differences(stored: Stamp, present: Stamp) -> list[str]:
    """The keys of `present` that `stored` doesn't match. A file that this machine lacks matches by its name."""
    return [key for key, value in present.items() if key not in stored or not _matches(stored[key], value)]


def _matches(stored: Any, present: Any) -> bool:
    if _is_file_stamp(stored) and _is_file_stamp(present):
        part = "name" if is_absent(present) else "content"
        return stored[part] == present[part]
    return stored == present


def _is_file_stamp(value: Any) -> bool:
    return isinstance(value, Mapping) and value.keys() == {"name", "content"}


def _content(source: Path) -> str | None:
    """Hashed once, and again whenever a file's size, inode or times change. No program can set the change time back."""
    if not (source.is_file() or source.is_dir()):
        return None
    files = {"": source} if source.is_file() else _files_in(source)
    stats = [path.stat() for path in files.values()]
    state = content_hash(list(files), [(s.st_size, s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for s in stats])
    memo = layout.DIGESTS / content_hash(str(source.resolve()))
    if memo.is_file():
        known_state, _, digest = memo.read_text(encoding="ascii", errors="replace").partition(" ")
        if known_state == state:
            return digest
    has_settled = all(time.time_ns() - stat.st_ctime_ns > _SETTLED_NANOSECONDS for stat in stats)
    digest = content_hash({name: file_hash(path) for name, path in files.items()})
    if has_settled:
        with suppress(OSError):  # a read-only project is only slower
            write_text(memo, f"{state} {digest}")
    return digest


def _files_in(folder: Path) -> dict[str, Path]:
    """By relative name, less the hidden ones, which are never read as data."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return {path.relative_to(folder).as_posix(): path for path in sorted(found) if path.is_file()}
