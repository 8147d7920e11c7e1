"""What the file system says of a file or folder: enough to know that it hasn't changed, without reading it."""

import os
import time
from pathlib import Path
from typing import NamedTuple

# A file can change twice within one tick of its clock, and keep its times. This is the longest tick, FAT's.
_SETTLED_NANOSECONDS = 2_000_000_000


class FileState(NamedTuple):
    """No program can set the change time back, so any write shows here."""

    size: int
    inode: int
    modified: int
    changed: int


def file_states(source: Path) -> dict[str, FileState]:
    """By name within the folder, in order, less the hidden files, which are never read as data. A lone file is ""."""
    if not source.is_dir():
        return {"": _state(source.stat())}
    states = {}
    waiting, seen = [(str(source), "")], set()
    while waiting:
        folder, prefix = waiting.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_file():
                    states[prefix + entry.name] = _state(entry.stat())
                elif entry.is_dir() and (link := entry.is_symlink() and os.path.realpath(entry)) not in seen:
                    seen |= {link} - {False}  # links may form a loop
                    waiting.append((entry.path, f"{prefix}{entry.name}/"))
    return dict(sorted(states.items()))


def have_settled(states: dict[str, FileState]) -> bool:
    """Whether any later write is sure to change a state."""
    latest = max((state.changed for state in states.values()), default=0)
    has_fractions = latest % 1_000_000_000 != 0  # such clocks tick every few milliseconds
    return time.time_ns() - latest > (_SETTLED_NANOSECONDS // 10 if has_fractions else _SETTLED_NANOSECONDS)


def _state(stat: os.stat_result) -> FileState:
    return FileState(stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)
