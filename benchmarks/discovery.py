"""AlphaPareto at the paper's budget on CSI300, as whole processes."""

import pandas as pd
import typer

from alphaloom.methods import load_model
from benchmarks.markets import csi300_settings
from benchmarks.project import print_results, scratch_project

STAGES = ("ingest", "validate", "features", "embed", "discover", "predict")
VARIANTS = {"default": {}, "no-encoder": {"discover.encoder": "none"}, "paper": {"preset": "paper"}}


def main(variant: list[str] | None = None, steps: int = 250_000) -> None:
    for name in variant or VARIANTS:
        with scratch_project(csi300_settings() | {"discover.steps": steps} | VARIANTS[name]) as project:
            costs = {stage: project.run(stage) for stage in STAGES}
            last = pd.read_csv(project.folder / "metrics/plots/discover.csv").iloc[-1]
            figures = project.read("metrics/discover.json") | project.read("metrics/predict/alphapareto.json")
            print(f"\n{name}: last train IC {last['train_ic']:.4f}, {figures['search']}")
            print(load_model(project.folder / "data/models/pool.json"))
        print_results(costs, figures)


if __name__ == "__main__":
    typer.run(main)
