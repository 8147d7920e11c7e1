"""The report on every A-share, with the paper's split and three models: its seconds, memory and size.

`python -m benchmarks.report [FOLDER]`. A folder keeps the project, so that a second run only writes the page.
The methods are the quickest to fit of each kind that has formulas, which are what the page spends most on.
"""

import json
import sys
import tempfile
from pathlib import Path

from alphaloom.console import print_table
from alphaloom.params.loading import nested
from alphaloom.project import layout
from benchmarks.markets import PAPER_SPLIT, real
from benchmarks.project import Project

SETTINGS = {
    "models": ["libraries", "alpha158", "random"],
    "discover.formulas": 50,
    "libraries.refit": False,
    "alpha158.refit": False,
    "backtest.capacity": [1e8],  # each other capital is a backtest more, and only a row more on the page
    **PAPER_SPLIT,
}


def measure(folder: Path) -> None:
    project = Project(folder)
    if not (folder / layout.BACKTEST_METRICS).exists():
        folder.mkdir(parents=True, exist_ok=True)
        data = {"data.path": str(real("cn/all")), "data.sectors": str(real("cn/sectors.csv"))}
        (folder / layout.PARAMS).write_text(json.dumps(nested(SETTINGS | data)))
        for stage in ("ingest", "validate", "features", "others", "predict", "backtest"):
            project.run(stage)
    cost = project.run("report")
    megabytes = (folder / layout.REPORT).stat().st_size / 1e6
    print_table(["seconds", "peak GB", "CPU seconds", "page MB"], [[*cost, megabytes]])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch))


if __name__ == "__main__":
    main()
