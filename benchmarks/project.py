"""Commands as whole processes, in a project that is thrown away."""

import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alphaloom.console import print_table
from alphaloom.params.loading import nested
from benchmarks.timing import COST_HEADINGS, Cost, process


@dataclass(frozen=True)
class Project:
    folder: Path

    def run(self, *words: object) -> Cost:
        return process(sys.executable, "-m", "alphaloom", *words, folder=self.folder)

    def read(self, name: str) -> dict[str, Any]:
        return json.loads((self.folder / name).read_text())


@contextmanager
def scratch_project(settings: Mapping[str, Any]) -> Iterator[Project]:
    """A project with these settings in its params, since a stage refuses a `--set` that it doesn't read."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "params.yaml").write_text(json.dumps(nested(settings)))
        yield Project(Path(folder))


def options(settings: Mapping[str, Any]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-S", f"{key}={json.dumps(value)}")]


def print_costs(costs: Mapping[str, Cost]) -> None:
    print_table(["command", *COST_HEADINGS], [[name, *cost] for name, cost in costs.items()])


def print_results(costs: Mapping[str, Cost], figures: Mapping[str, Any]) -> None:
    print_costs(costs)
    windows = ("train", "valid", "test")
    print_table(["window", *figures["test"]], [[window, *figures[window].values()] for window in windows])
