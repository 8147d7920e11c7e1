"""Loom's defaults on one fold of CSI300, as whole processes: the fit, and today's list."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from alphaloom.runtime.console import print_table
from benchmarks.markets import csi300_settings
from benchmarks.timing import process


def main() -> None:
    settings = csi300_settings()
    options = [word for key, value in settings.items() for word in ("-S", f"{key}={json.dumps(value)}")]
    bars = ["--data", settings["data.path"], "--members", settings["data.members"]]
    commands = {
        "fit loom": ["fit", "loom", "--out", "run", *options],
        "score": ["score", "run", *bars, "--out", "today.csv"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy("params.yaml", folder)
        costs = [
            [name, *process(sys.executable, "-m", "alphaloom", *words, folder=folder)]
            for name, words in commands.items()
        ]
        figures = json.loads((folder / "run/metrics.json").read_text())
        print(figures["search"], json.loads((folder / ".cache/timings/loom.json").read_text()))
    print_table(["command", "seconds", "peak GB"], costs)
    windows = ("train", "valid", "test")
    print_table(["window", *figures["test"]], [[window, *figures[window].values()] for window in windows])


if __name__ == "__main__":
    main()
