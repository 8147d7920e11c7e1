"""AlphaPareto at the paper's budget on CSI300, as whole processes."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import typer

from alphaloom.methods import load_model
from alphaloom.runtime.console import print_table
from benchmarks.markets import csi300_settings
from benchmarks.timing import process

STAGES = ("ingest", "validate", "features", "embed", "discover", "predict")
VARIANTS = {"default": {}, "no-encoder": {"discover.encoder": "none"}, "paper": {"preset": "paper"}}


def main(variant: list[str] | None = None, steps: int = 250_000) -> None:
    for name in variant or VARIANTS:
        settings = csi300_settings() | {"discover.steps": steps} | VARIANTS[name]
        options = [word for key, value in settings.items() for word in ("-S", f"{key}={json.dumps(value)}")]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            shutil.copy("params.yaml", folder)
            costs = {
                stage: process(sys.executable, "-m", "alphaloom", stage, *options, folder=folder) for stage in STAGES
            }
            last = pd.read_csv(folder / "metrics/plots/discover.csv").iloc[-1]
            figures = {}
            for file in ("discover.json", "predict/alphapareto.json"):
                figures |= json.loads((folder / "metrics" / file).read_text())
            print(f"\n{name}: last train IC {last['train_ic']:.4f}, {figures['search']}")
            print(load_model(folder / "data/models/pool.json"))
        print_table(["stage", "seconds", "peak GB"], [[stage, *cost] for stage, cost in costs.items()])
        windows = ("train", "valid", "test")
        print_table(["window", *figures["test"]], [[window, *figures[window].values()] for window in windows])


if __name__ == "__main__":
    typer.run(main)
