"""A command's bars as the params and input files now stand, read anew if what the project stored is stale.

This is apart from `workspace`, so that a stage which needs only the features doesn't depend on the readers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import date
from pathlib import Path

import pandas as pd

from alphaloom.compute.threads import limit_threads
from alphaloom.console import only_new_notes
from alphaloom.errors import InputError
from alphaloom.market import Dataset, Panel
from alphaloom.params import Params, load_params
from alphaloom.params.loading import dotted, parse_settings
from alphaloom.project import layout
from alphaloom.project.kept_split import keep_split, kept_split
from alphaloom.project.provenance import (
    file_stamp,
    read_stamp,
    windows_stamp,
)
from alphaloom.project.scope import require_effect
from alphaloom.project.workspace import Workspace
from alphaloom.sources import Market, build_dataset, load_market, load_panel
from alphaloom.sources.benchmark import load_benchmark, read_benchmark
from alphaloom.storage.files import read_json, write_json


class ProjectBars(Workspace):
    """A workspace that can also read the project's input files."""

    def validated(self) -> Market:
        self._require_fresh(layout.VALIDATED, "validate", self._bars)
        return Market.load(layout.VALIDATED, "validate")

    def dataset(self) -> Dataset:
        """The whole features, rebuilt in memory if the stored ones are missing or stale."""
        params = self.params
        if self._is_fresh(layout.WHOLE_FEATURES, self._bars | windows_stamp(params)):
            return Dataset.load(layout.WHOLE_FEATURES)
        if self._is_fresh(layout.VALIDATED, self._bars):
            return self.dataset_of(lambda: Market.load(layout.VALIDATED, "validate"))
        with _without_routine_notes(params):
            return self.dataset_of(lambda: load_market(params.data))

    def dataset_of(self, load: Callable[[], Market], keep: bool = False) -> Dataset:
        """The features of a market. `keep` records their split, which newer bars then leave where it is."""
        markets = [load()]  # popped below, so that nothing here holds the bars while the labels are made
        first, last = (day.date() for day in markets[0].bars["date"].agg(["min", "max"]))
        split = kept_split(self.params.split, first, last)
        dataset = build_dataset(markets.pop(), split, self.params.label)
        if keep:
            keep_split(self.params.split, split, first)
        return dataset

    def panel(self) -> Panel:
        """The whole panel, which needs no split or label."""
        if self._is_fresh(layout.WHOLE_FEATURES, self._bars):
            return Panel.load(layout.WHOLE_FEATURES)
        with _without_routine_notes(self.params):
            return load_panel(self.params.data)

    def benchmark(self) -> pd.DataFrame | None:
        """The benchmark, which is small, and so is read anew wherever its file is at hand."""
        path = self.params.data.benchmark
        if path and not path.exists() and self._is_fresh(layout.INGESTED, {"data.benchmark": file_stamp(path)}):
            return load_benchmark(layout.BENCHMARK)
        return read_benchmark(self.params.data)


class BarsInUse:
    """The bars of a command that needs no project: those of `--data`, or else the project's, as they are now."""

    def __init__(self, command: str, path: Path | None, members: Path | None, settings: Sequence[str] | None) -> None:
        given = parse_settings(settings or ())
        options = {"data.path": ("--data", path), "data.members": ("--members", members)}
        for key, (option, file) in options.items():
            if file and key in dotted(given):
                raise InputError(f"--set {key} would have no effect beside {option}")
        self.in_project = path is None and layout.PARAMS.is_file()
        if not (self.in_project or path or dotted(given).get("data.path")):
            raise InputError("name the bars with --data, or run this in a project")
        files = {key: file for key, (_, file) in options.items() if file}
        self.params = load_params(layout.PARAMS if self.in_project else None, settings or (), files)
        limit_threads(self.params.threads)
        require_effect(given, command)

    def panel(self) -> Panel:
        with _without_routine_notes(self.params) if self.in_project else nullcontext():
            return load_panel(self.params.data)


@contextmanager
def _without_routine_notes(params: Params) -> Iterator[None]:
    """What `validate` has said of these bars isn't said again, and any other note only on the day that it first comes.

    The demo market is always called synthetic.
    """
    validated = read_stamp(layout.VALIDATED).get("data.path")
    path = params.data.path
    if not (path and validated and Path(validated["name"]).name == path.name and layout.VALIDATION.is_file()):
        yield
        return
    routine = read_json(layout.VALIDATION, "the output of `alphaloom validate`").get("notes", [])
    first_given = read_json(layout.NOTES, "a list of notes, which may be deleted") if layout.NOTES.is_file() else {}
    today = str(date.today())
    with only_new_notes([*routine, *(note for note, day in first_given.items() if day != today)]) as new:
        yield
    if not first_given.keys() >= set(new):
        with suppress(OSError):  # a project that can't be written to just repeats them
            write_json(layout.NOTES, first_given | dict.fromkeys(new, today))
