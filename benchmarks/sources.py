"""The same bars in each shape that can be read, and a download's own share of the time."""

import logging
import tempfile
from datetime import date
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import typer

from alphaloom import api
from alphaloom.console import print_table
from alphaloom.download import folder as downloads
from benchmarks.ingest import write_files
from benchmarks.markets import random_bars, random_panel
from benchmarks.qlib_store import write_store
from benchmarks.timing import race


class InstantService:
    """Stands in for a vendor, with no network."""

    def __init__(self, bars: pd.DataFrame) -> None:
        self.by_symbol = dict(iter(bars.astype({"date": str}).groupby("symbol", observed=True)))

    def bars(self, symbol: str, first: date, last: date) -> pd.DataFrame:
        bars = self.by_symbol[symbol]
        return bars[bars["date"].between(str(first), str(last))]

    def close(self) -> None:
        """Nothing is held open."""


def race_shapes(folder: Path, stocks: int, days: int) -> None:
    """Ours also adjusts, checks and pivots. pandas only reads."""
    bars, panel = random_bars(days, stocks), random_panel(days, stocks)
    bars.to_parquet(folder / "bars.parquet")
    bars.to_csv(folder / "bars.csv", index=False)
    bars.to_csv(folder / "commas.csv", index=False, sep=";", decimal=",")
    bars[: 20 * days].to_excel(folder / "20 stocks.xlsx", index=False)
    write_files(folder / "a CSV for each stock", stocks, days)
    write_store(folder / "a Qlib store", panel, panel.fields)
    read_csv = partial(pd.read_csv, parse_dates=["date"])
    peers = {
        "bars.parquet": pd.read_parquet,
        "bars.csv": read_csv,
        "commas.csv": partial(read_csv, sep=";", decimal=","),
        "20 stocks.xlsx": pd.read_excel,
        "a CSV for each stock": lambda path: pd.concat(map(read_csv, path.iterdir())),
        "a Qlib store": lambda path: None,
    }
    rows = []
    for name, peer in peers.items():
        seconds = race({"ours": partial(api.load_bars, folder / name), "pandas": partial(peer, folder / name)}, 2)
        rows.append([name, seconds["ours"], None if "Qlib" in name else seconds["pandas"]])
    print_table([f"{stocks:,} stocks x {days:,} days", "s to a checked panel", "s for pandas to read it"], rows)


def time_downloads(folder: Path, stocks: int, days: int) -> None:
    service = InstantService(random_bars(days, stocks))

    def download(into: Path) -> None:
        downloads.download("yahoo", into, list(service.by_symbol), None, None, date(2100, 1, 1))

    with patch.dict(downloads.SERVICES, yahoo=lambda: service):
        jobs = {"afresh": lambda: download(Path(tempfile.mkdtemp(dir=folder))), "update": partial(download, folder)}
        rows = [[job, 1e3 * seconds / stocks] for job, seconds in race(jobs, 1).items()]
    print_table(["download", "ms a stock"], rows)


def main(stocks: int = 300, days: int = 2000) -> None:
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        race_shapes(Path(name), stocks, days)
        time_downloads(Path(name), 20, days)


if __name__ == "__main__":
    typer.run(main)
