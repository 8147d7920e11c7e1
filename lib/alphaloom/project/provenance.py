"""What a stage's stored output was made from, so that a stale one is never used.

Each such folder has a stamp: the params that shaped it, and a hash of each input file's content. A stamp holds no
time or absolute path, so it stays true through DVC's cache and on another machine.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from alphaloom.params import DataParams, Params
from alphaloom.params.loading import dotted
from alphaloom.project import layout
from alphaloom.storage.file_states import file_states, have_settled
from alphaloom.storage.files import read_json, write_json, write_text
from alphaloom.storage.hashing import content_hash, file_hash

Stamp = dict[str, Any]  # by dotted param

# In the features' stamp, the hashes of the features themselves.
WHOLE = "whole"
CUT = "cut"

_STAMP = "source.json"
_NO_EFFECT_ON_BARS = ("benchmark", "max_gigabytes")


def bars_stamp(data: DataParams) -> Stamp:
    """What shapes the bars. A param with several files has their count, and then a key for each, as in `name.0`."""
    values = data.model_dump(mode="json", exclude={*_NO_EFFECT_ON_BARS})
    files = {key: file_stamp(path) for key, path in data.files.items() if key not in _NO_EFFECT_ON_BARS}
    values |= Counter(key.partition(".")[0] for key in files if "." in key)
    return {f"data.{key}": value for key, value in (values | files).items()}


def windows_stamp(params: Params) -> Stamp:
    """What the features add to the bars' stamp."""
    return dotted(params.model_dump(mode="json", include={"split", "label"}))


def file_stamp(path: Path) -> dict[str, str | None]:
    """A file's name and the hash of its content, which is None for a file that this machine lacks."""
    return {"name": path.name if path.is_absolute() else path.as_posix(), "content": content_of(path)}


def is_absent(value: Any) -> bool:
    return _is_file_stamp(value) and value["content"] is None


def write_stamp(folder: Path, stamp: Stamp) -> None:
    write_json(folder / _STAMP, stamp)


def read_stamp(folder: Path) -> Stamp:
    """A folder's stamp. It is empty if there is none, and then matches nothing."""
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


def content_of(source: Path) -> str | None:
    """A hash of a file, or of a folder's files; None if there is none.

    It is worked out again only when a file's size, inode or times change.
    """
    if not (source.is_file() or source.is_dir()):
        return None
    states = file_states(source)
    state = content_hash(states)
    memo = layout.DIGESTS / content_hash(str(source.resolve()))
    if memo.is_file():
        known_state, _, digest = memo.read_text(encoding="ascii", errors="replace").partition(" ")
        if known_state == state:
            return digest
    is_settled = have_settled(states)
    digest = content_hash({name: file_hash(f"{source}/{name}" if name else source) for name in states})
    if is_settled:
        with suppress(OSError):  # a read-only project is only slower
            write_text(memo, f"{state} {digest}")
    return digest
