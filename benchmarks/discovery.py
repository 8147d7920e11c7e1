"""AlphaPareto at the paper's budget on CSI300, as whole processes."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import typer

from alphaloom.params import DiscoverParams
from alphaloom.runtime.console import print_table
from benchmarks.markets import csi300_settings
from benchmarks.timing import process


def main(encoder: list[str] | None = None, steps: int = 250_000) -> None:
    rows = []
    for name in encoder or [DiscoverParams().encoder, "none"]:
        settings = csi300_settings() | {"discover.steps": steps, "discover.encoder": name}
        options = [word for key, value in settings.items() for word in ("-S", f"{key}={json.dumps(value)}")]
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy("params.yaml", folder)
            costs = [
                process(sys.executable, "-m", "alphaloom", stage, *options, folder=Path(folder))
                for stage in ("ingest", "validate", "features", "embed", "discover")
            ]
            last = pd.read_csv(Path(folder, "metrics/plots/discover.csv")).iloc[-1]
        seconds, gigabytes = zip(*costs, strict=True)
        rows.append([name, seconds[-1], sum(seconds), max(gigabytes), int(last["formulas"]), last["train_ic"]])
    print_table(["encoder", "discover s", "all five stages s", "peak GB", "formulas", "last train IC"], rows)


if __name__ == "__main__":
    typer.run(main)
