"""A folder with a CSV file for each stock, through `ingest`, `validate` and `features`."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import typer

from alphaloom.console import print_table
from benchmarks.markets import random_bars
from benchmarks.project import scratch_project
from benchmarks.timing import COST_HEADINGS


def write_files(folder: Path, stocks: int, days: int) -> None:
    folder.mkdir()
    for first in range(0, stocks, 500):
        bars = random_bars(days, min(500, stocks - first), seed=first)
        table = pa.Table.from_pandas(
            bars.drop(columns="symbol").assign(date=bars["date"].dt.date), preserve_index=False
        )
        for stock in range(len(bars) // days):
            pyarrow.csv.write_csv(table.slice(stock * days, days), folder / f"S{first + stock:04d}.csv")


def main(stocks: list[int] | None = None, days: int = 3000, discover: int = 4000) -> None:
    """That many steps of discovery follow, at a pool size of 20 and with the encoder on."""
    rows = []
    for count in stocks or [500, 5000]:
        settings = {"data.path": "bars", "discover.steps": discover or 1, "discover.pool_size": 20}
        with scratch_project(settings) as project:
            write_files(project.folder / "bars", count, days)
            for stage in ("ingest", "validate", "features", *(["discover"] if discover else [])):
                rows.append([count, stage, *project.run(stage)])
    print_table(["files", "stage", *COST_HEADINGS], rows)


if __name__ == "__main__":
    typer.run(main)
