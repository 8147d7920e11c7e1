"""We replace only what we wrote: the one rule for every result whose place the user chooses.

A file may be replaced if it is empty, or is an unchanged earlier result of the same kind. That is known from its
checksum in the folder's hidden record, or, where the record doesn't list it, from the marks of its kind. Results are
written file by file, so whatever else a folder holds stays. Links are followed, pipes and devices are written into,
and a file keeps its mode.
"""

import filecmp
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from alphaloom.errors import InputError
from alphaloom.storage.files import read_json, replacing, write_text, writing
from alphaloom.storage.hashing import file_hash

RECORD = ".alphaloom-results.json"
_OPEN_FILES = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


@dataclass(frozen=True)
class FileResult:
    """A kind of result that is one file. `has_marks` tells one by its content alone, and may raise on any other."""

    name: str
    has_marks: Callable[[Path], bool] = lambda path: False

    def claim(self, path: Path) -> None:
        """Refuse a place that can't take this result. Call it before the work."""
        if not is_stream(path):
            target = _followed(path)
            _require_replaceable(self, _Record(target.parent, self.name), target.name, path)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yield a path to write to. It becomes `path` if the block succeeds."""
        with _scratch(path) as scratch:
            draft = scratch / path.name
            yield draft
            if is_stream(path):
                _publish(draft, path)
                return
            target = _followed(path)
            if target.is_file() and filecmp.cmp(draft, target, shallow=False):
                target.touch()
                return
            self.claim(path)
            record = _Record(target.parent, self.name)
            if _is_marked(self, draft) and target.name not in record.checksums:  # a daily list needs no record
                _publish(draft, target)
                return
            with record.updating({target.name: draft}):
                _publish(draft, target)


@dataclass(frozen=True)
class FolderResult:
    """A kind of result that is several files in a folder. `files` are all the names that it may have there."""

    name: str
    files: tuple[str, ...]
    has_marks: Callable[[Path], bool]

    def claim(self, folder: Path) -> None:
        """Refuse a place that can't take this result. Call it before the work."""
        record = _Record(folder, self.name)
        for name in self.files:
            _require_replaceable(self, record, name, folder / name)
        for inner in {(folder / name).parent for name in self.files} - {folder}:
            holds_ours = any((folder / name).exists() for name in self.files if (folder / name).parent == inner)
            if inner.is_dir() and any(inner.iterdir()) and not holds_ours:
                raise _not_ours(inner, self.name)

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Path]:
        """Yield an empty folder to write to. Its files move to `folder` if the block succeeds."""
        self.claim(folder)
        with _scratch(folder) as scratch:
            yield scratch
            drafts = {
                path.relative_to(scratch).as_posix(): path for path in sorted(scratch.rglob("*")) if path.is_file()
            }
            record = _Record(folder, self.name)
            for name in (*self.files, *drafts):  # the work may have taken hours
                _require_replaceable(self, record, name, folder / name)
            _followed(folder).mkdir(parents=True, exist_ok=True)
            with record.updating(drafts):
                for name, draft in drafts.items():
                    _publish(draft, folder / name)
                for name in set(self.files) - drafts.keys():  # left from an earlier result
                    if (folder / name).is_file():
                        (folder / name).unlink()


def is_stream(path: Path) -> bool:
    """A pipe, a device, or a file that the shell has opened, such as /dev/stdout."""
    if not path.exists() or path.is_dir():
        return False
    return path.absolute().parent in _OPEN_FILES or not path.is_file()


class _Record:
    """The checksums of the files that one kind of result has left in a folder."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self._kind = kind

    @property
    def checksums(self) -> dict[str, list[str]]:
        return self._read().get(self._kind, {})

    @contextmanager
    def updating(self, drafts: dict[str, Path]) -> Iterator[None]:
        """Meanwhile both the old and the new files are listed, so that a killed command can be run again."""
        new = {name: [file_hash(draft)] for name, draft in drafts.items()}
        old = {name: [file_hash(self.folder / name)] for name in drafts if (self.folder / name).is_file()}
        self._add({name: checksums + old.get(name, []) for name, checksums in new.items()})
        yield
        self._add(new)

    def _read(self) -> dict[str, dict[str, list[str]]]:
        path = self.folder / RECORD
        return read_json(path, "a record of Alphaloom's results") if path.is_file() else {}

    def _add(self, checksums: dict[str, list[str]]) -> None:
        content = self._read() | {self._kind: self.checksums | checksums}
        write_text(self.folder / RECORD, json.dumps(content, indent=2, sort_keys=True) + "\n")


def _require_replaceable(kind: FileResult | FolderResult, record: _Record, name: str, shown: Path) -> None:
    if is_stream(record.folder / name):
        return
    path = _followed(record.folder / name)
    parent = next(folder for folder in path.parents if folder.exists())
    if not parent.is_dir():
        raise InputError(f"cannot write {shown}: {parent} is not a folder")
    if not os.access(parent, os.W_OK):
        raise InputError(f"cannot write {shown}: {parent} is read-only")
    if not path.exists():
        return
    if path.is_dir():
        raise InputError(f"cannot write {shown}: it is a folder")
    if not path.stat().st_mode & 0o222:
        raise InputError(f"cannot write {shown}: it is read-only")
    listed = record.checksums.get(name)
    is_ours = file_hash(path) in listed if listed else _is_marked(kind, record.folder / name)
    if path.stat().st_size and not is_ours:
        raise _not_ours(shown, kind.name)


def _not_ours(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path} exists and is not an unchanged {kind} of Alphaloom's, so it is left alone: "
        "choose another place, or move it away"
    )


def _is_marked(kind: FileResult | FolderResult, path: Path) -> bool:
    try:
        return kind.has_marks(path)
    except Exception:  # it is anyone's file, and each reader raises its own kinds
        return False


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """On the target's disk, which has room for it."""
    near = None if is_stream(target) else next(p for p in (_followed(target), *_followed(target).parents) if p.is_dir())
    with writing(target, near), tempfile.TemporaryDirectory(dir=near, prefix=".partial-") as scratch:
        yield Path(scratch)


def _publish(draft: Path, path: Path) -> None:
    if is_stream(path):
        with draft.open("rb") as source, path.open("ab") as stream:
            shutil.copyfileobj(source, stream)
        return
    target = _followed(path)
    with replacing(target) as beside:  # a link may lead to another disk
        shutil.move(draft, beside)
        if target.exists():
            shutil.copymode(target, beside)
