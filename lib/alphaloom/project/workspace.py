"""The project in the working directory: its params, and its data as those params and the input files now stand."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from alphaloom.compute.threads import limit_threads, parallel_map
from alphaloom.errors import InputError
from alphaloom.market import Dataset
from alphaloom.params import load_params
from alphaloom.params.loading import dotted, parse_settings
from alphaloom.project import layout
from alphaloom.project.provenance import (
    CUT,
    WHOLE,
    Stamp,
    bars_stamp,
    differences,
    file_stamp,
    is_absent,
    read_stamp,
    windows_stamp,
    write_stamp,
)
from alphaloom.project.scope import Reader, require_effect

logger = logging.getLogger(__name__)

_SUITE = "data.suite"


class Workspace:
    """A project as one command sees it. Stored work is handed out only if it matches the params and input files.

    Making one obeys `threads`, and refuses a setting that the `command` wouldn't read.
    """

    def __init__(self, settings: Sequence[str] | None, command: str | None = None) -> None:
        self.params = load_params(layout.PARAMS, settings or ())
        limit_threads(self.params.threads)
        self.settings = parse_settings(settings or ())
        if command:
            self.require_effect(command)

    def require_effect(self, command: str, methods: Sequence[Reader] = ()) -> None:
        """Refuse a setting that neither the command nor any of the methods that it fits would read."""
        require_effect(self.settings, command, methods)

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

    def store_features(self, dataset: Dataset) -> None:
        """Write the features, whole and cut.

        Only the whole ones are stamped: a hash of test bars in the cut ones would make DVC fit again.
        """
        cut = dataset.without_test()

        def store(part: tuple[Dataset, Path]) -> str:
            features, folder = part
            features.save(folder)
            return features.content_hash()

        parts = [(dataset, layout.WHOLE_FEATURES), (cut, layout.CUT_FEATURES)]
        hashes = dict(zip((WHOLE, CUT), parallel_map(store, parts), strict=True))
        write_stamp(layout.WHOLE_FEATURES, read_stamp(layout.VALIDATED) | windows_stamp(self.params) | hashes)

    def cut_features(self) -> Dataset:
        """The features up to the end of validation: all that a fit may see."""
        self._require_fresh(layout.WHOLE_FEATURES, "features", self._bars | windows_stamp(self.params))
        return Dataset.load(layout.CUT_FEATURES)

    def whole_features(self, whatever: str | None = None) -> Dataset:
        """The features with the test window. They may have been made with another value of the param `whatever`."""
        wanted = {key: value for key, value in (self._bars | windows_stamp(self.params)).items() if key != whatever}
        self._require_fresh(layout.WHOLE_FEATURES, "features", wanted)
        return Dataset.load(layout.WHOLE_FEATURES)

    @cached_property
    def _bars(self) -> Stamp:
        return bars_stamp(self.params.data)

    @property
    def _unchecked_bars(self) -> Stamp:
        """The bars' stamp less the user's suite, which plays no part until `validate`."""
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
        """Refuse a stale folder, and return what its stamp has for the keys of `wanted`."""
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
