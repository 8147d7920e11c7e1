"""The project in the working directory: its params, and its features as those params ask."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alphaloom.market import Dataset, Panel
from alphaloom.params import LabelParams, Params, SplitParams, load_params
from alphaloom.params.loading import parse_settings
from alphaloom.params.schema import PRESETS
from alphaloom.runtime import layout
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.files import read_json
from alphaloom.sources import Market, build_dataset, load_market, load_panel
from alphaloom.sources.benchmark import load_benchmark, read_benchmark


class Workspace:
    def __init__(self, settings: Sequence[str] | None) -> None:
        self.params = load_params(layout.PARAMS, settings or ())
        self.settings = parse_settings(settings or ())
        self._overridden = set(self.settings)
        if "preset" in self._overridden:
            self._overridden |= PRESETS[self.params.preset].keys()

    def cut_features(self) -> Dataset:
        return self._cached(layout.CUT_FEATURES)

    def whole_features(self) -> Dataset:
        return self._cached(layout.WHOLE_FEATURES)

    def dataset(self) -> Dataset:
        """The whole features, rebuilt in memory if they are missing or `--set` asks for others."""
        params = self.params
        if self._needs_source_files or self._overrides("data").keys() - {"benchmark", "market"}:
            return build_dataset(load_market(params.data), params.split, params.label)
        cached = Dataset.load(layout.WHOLE_FEATURES)
        if not self._conflicts(cached):
            return cached
        split = SplitParams(**cached.split.windows | self._overrides("split"))
        label = LabelParams(**cached.label.model_dump() | self._overrides("label"))
        return build_dataset(Market.load(layout.VALIDATED, "validate"), split, label)

    def panel(self) -> Panel:
        """The whole panel, which needs no split or label."""
        return load_panel(self.params.data) if self._needs_source_files else Panel.load(layout.WHOLE_FEATURES)

    def benchmark(self) -> pd.DataFrame | None:
        if self._needs_source_files or "benchmark" in self._overrides("data"):
            return read_benchmark(self.params.data)
        return load_benchmark(layout.BENCHMARK)

    @property
    def _needs_source_files(self) -> bool:
        return not layout.WHOLE_FEATURES.exists() or bool(
            {"path", "members", "sectors"} & self._overrides("data").keys()
        )

    def _cached(self, folder: Path) -> Dataset:
        dataset = Dataset.load(folder)
        for key in self._conflicts(dataset):
            raise InputError(f"the features were built with another {key}: give `alphaloom features` the same --set")
        return dataset

    def _conflicts(self, dataset: Dataset) -> list[str]:
        keys = [
            f"label.{key}" for key, value in self._overrides("label").items() if getattr(dataset.label, key) != value
        ]
        for name, window in self._overrides("split").items():
            if window and name in dataset.split.windows and dataset.panel.days_between(*window) != dataset.days(name):
                keys.append(f"split.{name}")
        return keys

    def _overrides(self, section: str) -> dict[str, Any]:
        values = dict(getattr(self.params, section))
        return {key: value for key, value in values.items() if {section, f"{section}.{key}"} & self._overridden}


def params_for(bars: Path | None, settings: Sequence[str] | None) -> Params:
    """For a command that needs no project. It reads the project's params only if it is given no bars."""
    if bars is None and not layout.PARAMS.is_file():
        raise InputError("name the bars with --data, or run this in a project")
    return load_params(None if bars else layout.PARAMS, settings or ())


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
