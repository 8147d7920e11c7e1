"""Checked panels, kept between commands so that a large market is read and cleaned once.

An entry is named by its source (the `data` params and the code that reads them) and by the state of every input file,
so a stale one is never found. It records the state of its own files too, so a damaged one is rebuilt. A source keeps
only its latest entry. The cache is only ever a shortcut: where it can't be read or written, the panel is made afresh.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from alphaloom.errors import InputError
from alphaloom.imports import source_hash
from alphaloom.market import Panel
from alphaloom.params import DataParams
from alphaloom.storage.file_states import FileState, file_states, have_settled
from alphaloom.storage.files import read_json, replacing, write_json
from alphaloom.storage.hashing import content_hash

FOLDER_VARIABLE = "ALPHALOOM_CACHE"
LEAST_INPUT_BYTES = 20_000_000  # less is read in well under a second
MOST_BYTES = 8_000_000_000
_RECORD = ".entry.json"
_PREFIX = "panel-"
_READER = "alphaloom.sources.loading"

Loaded = tuple[Panel, list[str]]  # with the notes on its bars


def cached_panel(data: DataParams, load: Callable[[], Loaded]) -> Loaded:
    """What `load` makes of the files that `data` names, from the cache if it is there."""
    setting = os.environ.get(FOLDER_VARIABLE, "")
    states = None if setting == "off" else _input_states(data)
    if states is None:
        return load()
    folder = Path(setting).expanduser() if setting else user_cache_path("alphaloom")
    source = _PREFIX + content_hash(data.model_dump(mode="json"), _places(data), source_hash(_READER))
    entry = folder / f"{source}-{content_hash(states)}"
    with suppress(InputError, OSError, KeyError, TypeError):
        return _read(entry)
    panel, notes = load()
    if _input_states(data) == states:  # else a file changed while it was read
        with suppress(OSError):
            for earlier in folder.glob(f"{source}-*/{_RECORD}"):
                shutil.rmtree(earlier.parent)
            _write(entry, panel, notes)
            _trim(folder)
    return panel, notes


def _input_states(data: DataParams) -> dict[str, dict[str, FileState]] | None:
    """None if the panel isn't worth keeping, or its files are missing or still being written."""
    if data.path is None:
        return None
    try:
        states = {key: file_states(path) for key, path in data.files.items()}
    except OSError:
        return None
    is_large = sum(state.size for state in states["path"].values()) >= LEAST_INPUT_BYTES
    return states if is_large and all(map(have_settled, states.values())) else None


def _places(data: DataParams) -> list[Path]:
    """Two projects may give the same relative names to different files."""
    return [path.resolve() for path in data.files.values()]


def _read(entry: Path) -> Loaded:
    record = read_json(entry / _RECORD, "a cached panel")
    if content_hash(record["notes"], file_states(entry)) != record["state"]:
        raise InputError(f"{entry} has changed since it was written")
    panel = Panel.load(entry)
    os.utime(entry)
    return panel, record["notes"]


def _write(entry: Path, panel: Panel, notes: list[str]) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # the bars are the user's alone
    with replacing(entry) as draft:
        panel.save(draft)
        write_json(draft / _RECORD, {"notes": notes, "state": content_hash(notes, file_states(draft))})


def _trim(folder: Path) -> None:
    """Keep the entries that were used last, within `MOST_BYTES`."""
    total = 0
    for record in sorted(folder.glob(f"{_PREFIX}*/{_RECORD}"), key=lambda path: -path.parent.stat().st_mtime_ns):
        total += sum(state.size for state in file_states(record.parent).values())
        if total > MOST_BYTES:
            shutil.rmtree(record.parent, ignore_errors=True)
