"""The project in the working directory: its params, and its data as those params and the input files now stand."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from alphaloom.compute.threads import limit_threads
from alphaloom.console import only_new_notes
from alphaloom.errors import InputError
from alphaloom.market import Dataset, Panel
from alphaloom.params import Params, load_params
from alphaloom.params.loading import dotted, parse_settings
from alphaloom.project import layout
from alphaloom.project.provenance import (
    Stamp,
    bars_stamp,
    differences,
    file_stamp,
    is_absent,
    read_stamp,
    windows_stamp,
    write_stamp,
)
from alphaloom.project.scope import require_effect
from alphaloom.sources import Market, build_dataset, load_market, load_panel
from alphaloom.sources.benchmark import load_benchmark, read_benchmark
from alphaloom.storage.files import read_json

logger = logging.getLogger(__name__)

_SUITE = "data.suite"


class Workspace:
    """A project as one command sees it. Stored work is handed out only if it matches the params and input files.

    A setting that neither the `command` nor the `methods` that it fits would read is refused.
    """

    def __init__(self, settings: Sequence[str] | None, command: str | None = None, methods: Sequence[str] = ()) -> None:
        self.params = load_params(layout.PARAMS, settings or ())
        limit_threads(self.params.threads)
        self.settings = parse_settings(settings or ())
        if command:
            require_effect(self.settings, command, self.params, methods)

    @contextmanager
    def ingesting(self) -> Iterator[None]:
        """Stamp the tables that the block writes. The files are hashed first, in case they change meanwhile."""
        benchmark = self.params.data.benchmark
        stamp = self._unchecked_bars | {"data.benchmark": benchmark and file_stamp(benchmark)}
        yield
        write_stamp(layout.INGESTED, stamp)

    @contextmanager
    def validating(self) -> Iterator[None]:
        """Refuse stale ingested tables, and stamp those that the block makes of them."""
        stamp = self._require_fresh(layout.INGESTED, "ingest", self._unchecked_bars) | {_SUITE: self._bars[_SUITE]}
        yield
        write_stamp(layout.VALIDATED, stamp)

    def validated(self) -> Market:
        self._require_fresh(layout.VALIDATED, "validate", self._bars)
        return Market.load(layout.VALIDATED, "validate")

    def store_features(self, dataset: Dataset) -> None:
        """Only the whole features are stamped: a hash of test bars in the cut ones would make DVC fit again."""
        dataset.save(layout.WHOLE_FEATURES)
        dataset.without_test().save(layout.CUT_FEATURES)
        write_stamp(layout.WHOLE_FEATURES, read_stamp(layout.VALIDATED) | windows_stamp(self.params))

    def cut_features(self) -> Dataset:
        self._require_fresh(layout.WHOLE_FEATURES, "features", self._bars | windows_stamp(self.params))
        return Dataset.load(layout.CUT_FEATURES)

    def whole_features(self, whatever: str | None = None) -> Dataset:
        """They may have been made with another value of the param `whatever`."""
        wanted = {key: value for key, value in (self._bars | windows_stamp(self.params)).items() if key != whatever}
        self._require_fresh(layout.WHOLE_FEATURES, "features", wanted)
        return Dataset.load(layout.WHOLE_FEATURES)

    def dataset(self) -> Dataset:
        """The whole features, rebuilt in memory if the stored ones are missing or stale."""
        params = self.params
        if self._is_fresh(layout.WHOLE_FEATURES, self._bars | windows_stamp(params)):
            return Dataset.load(layout.WHOLE_FEATURES)
        if self._is_fresh(layout.VALIDATED, self._bars):
            return build_dataset(Market.load(layout.VALIDATED, "validate"), params.split, params.label)
        with _without_routine_notes(params):
            return build_dataset(load_market(params.data), params.split, params.label)

    def panel(self) -> Panel:
        """The whole panel, which needs no split or label."""
        if self._is_fresh(layout.WHOLE_FEATURES, self._bars):
            return Panel.load(layout.WHOLE_FEATURES)
        with _without_routine_notes(self.params):
            return load_panel(self.params.data)

    def benchmark(self) -> pd.DataFrame | None:
        """It is small, so it is read anew wherever its file is at hand."""
        path = self.params.data.benchmark
        if path and not path.exists() and self._is_fresh(layout.INGESTED, {"data.benchmark": file_stamp(path)}):
            return load_benchmark(layout.BENCHMARK)
        return read_benchmark(self.params.data)

    @cached_property
    def _bars(self) -> Stamp:
        return bars_stamp(self.params.data)

    @property
    def _unchecked_bars(self) -> Stamp:
        """The user's suite plays no part until `validate`."""
        return {key: value for key, value in self._bars.items() if key != _SUITE}

    def _is_fresh(self, folder: Path, wanted: Stamp) -> bool:
        if differences(read_stamp(folder), wanted):
            return False
        for key in (key for key, value in wanted.items() if is_absent(value)):
            path = self.params.data.files[key.removeprefix("data.")]
            if key in dotted(self.settings):
                raise InputError(f"--set {key}: there is no {path}")
            logger.warning(f"There is no {path} here, so what the project stored of it is used.")
        return True

    def _require_fresh(self, folder: Path, stage: str, wanted: Stamp) -> Stamp:
        """Returns what the folder's stamp has for the keys of `wanted`."""
        if not folder.exists():
            raise InputError(f"{folder} does not exist: run `alphaloom {stage}` first, or `dvc repro`")
        stored = read_stamp(folder)
        if self._is_fresh(folder, wanted):
            return {key: stored[key] for key in wanted}
        key = differences(stored, wanted)[0]
        cause = f"was made with another {key}" if stored else "doesn't say what it was made from"
        if stored and key.removeprefix("data.") in self.params.data.files:
            cause += ", or before that file changed"
        stages = ["ingest", "validate", "features"] if key.startswith("data.") else ["features"]
        commands = ", ".join(f"`alphaloom {name}`" for name in stages[: stages.index(stage) + 1])
        advice = (
            f"run {commands} with the same --set" if key in dotted(self.settings) else f"run `dvc repro`, or {commands}"
        )
        raise InputError(f"{folder} {cause}: {advice}")


class BarsInUse:
    """The bars of a command that needs no project: those of `--data`, or else the project's, as they are now."""

    def __init__(self, command: str, path: Path | None, members: Path | None, settings: Sequence[str] | None) -> None:
        given = parse_settings(settings or ())
        options = {"data.path": ("--data", path), "data.members": ("--members", members)}
        for key, (option, file) in options.items():
            if file and key in dotted(given):
                raise InputError(f"--set {key} would have no effect beside {option}")
        self._in_project = path is None and layout.PARAMS.is_file()
        if not (self._in_project or path or dotted(given).get("data.path")):
            raise InputError("name the bars with --data, or run this in a project")
        files = {key: file for key, (_, file) in options.items() if file}
        self.params = load_params(layout.PARAMS if self._in_project else None, settings or (), files)
        limit_threads(self.params.threads)
        require_effect(given, command, self.params)

    def panel(self) -> Panel:
        with _without_routine_notes(self.params) if self._in_project else nullcontext():
            return load_panel(self.params.data)


def _without_routine_notes(params: Params) -> AbstractContextManager[None]:
    """What `validate` has said of these bars isn't said again. The demo market is always called synthetic."""
    validated, path = read_stamp(layout.VALIDATED).get("data.path"), params.data.path
    if not (path and validated and Path(validated["name"]).name == path.name and layout.VALIDATION.is_file()):
        return nullcontext()
    return only_new_notes(read_json(layout.VALIDATION, "the output of `alphaloom validate`").get("notes", []))


def models_present(paths: Mapping[str, Path], made_by: str, wanted: str | None = None) -> list[str]:
    """The one name that was asked for, or all whose files exist."""
    if wanted is not None and wanted not in paths:
        raise InputError(f"unknown model {wanted}; the pipeline's models are {', '.join(paths)}")
    names = [wanted] if wanted else [name for name, path in paths.items() if path.exists()]
    if not names:
        raise InputError(f"{next(iter(paths.values())).parent} has nothing to work on: run `alphaloom {made_by}` first")
    return names


def tuning_figures() -> dict[str, Any]:
    """By method; empty before `tune` has run."""
    return read_json(layout.TUNING, "the output of `alphaloom tune`") if layout.TUNING.exists() else {}
