"""A day's work through the commands that a scheduler runs: each process's seconds and peak memory.

`python -m benchmarks.daily [--method NAME] [csi500] [all]` times those markets, or both. The day is the eve of a
rebalance, the bars have just been added, and the journal is a year old.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from alphaloom.console import print_table
from alphaloom.live.journal import Journal
from alphaloom.market.period_starts import starts_period
from alphaloom.project import layout
from alphaloom.sources.cache import FOLDER_VARIABLE
from alphaloom.stages.monitor import ALARM
from benchmarks.markets import real
from benchmarks.timing import Cost, process

CAPITAL = 1e9
JOURNAL_DAYS = 250
SPLIT = {"train": ["2020-01-01", "2022-12-31"], "valid": ["2023-01-01", "2023-12-31"]}


class Feed(NamedTuple):
    """A market's `data` params and trading days, and what adds the last day to its bars."""

    data: dict[str, str]
    dates: np.ndarray
    deliver: Callable[[], object]


def csi500() -> Feed:
    """A folder of fifteen years' bars, to which the day comes as a CSV file."""
    with ProcessPoolExecutor(1) as apart:  # a command's peak memory counts from its parent's
        dates = apart.submit(_write_history).result()
    files = {"members": real("cn/csi500_members.csv"), "sectors": real("cn/sectors.csv")}
    data = {"path": "bars"} | {key: str(path) for key, path in files.items()}
    return Feed(data, dates, lambda: shutil.copy("today.txt", f"bars/{dates[-1]}.csv"))


def whole_market() -> Feed:
    """A Qlib store of every A-share, in which the day is appended to each file."""
    shutil.copytree(real("cn/all"), "bars")
    calendar = Path("bars/calendars/day.txt")
    days = calendar.read_text().split()
    calendar.write_text("\n".join(days[:-1]))
    held_back = {calendar: f"\n{days[-1]}".encode()}
    for path in Path("bars/features").glob("*/*.bin"):
        values = np.fromfile(path, "<f4")
        if len(values) > 1 and values[0] + len(values) > len(days):
            held_back[path] = values[-1].tobytes()
            os.truncate(path, values[:-1].nbytes)

    def deliver() -> None:
        for path, tail in held_back.items():
            with path.open("ab") as file:
                file.write(tail)

    return Feed({"path": "bars", "sectors": str(real("cn/sectors.csv"))}, np.array(days, "datetime64[D]"), deliver)


def time_a_day(feed: Feed, method: str) -> None:
    layout.PARAMS.write_text(json.dumps({"models": [method], "data": feed.data, "split": SPLIT}))
    for stage in ("ingest", "validate", "features", layout.ModelFiles(method).stage):
        _run(stage)
    _start_journal(feed.dates[-JOURNAL_DAYS - 1 : -1])
    refit = _run("live")
    feed.deliver()
    costs = {
        "live": _run("live"),
        "score": _run("score", layout.LIVE_MODEL, "--out", "today.csv"),
        "orders": _order(feed.dates[-1], CAPITAL / 100),
        "monitor": _run("monitor"),
    }
    seconds, gigabytes, cpu_seconds = zip(*costs.values(), strict=True)
    costs |= {"the day": Cost(sum(seconds), max(gigabytes), sum(cpu_seconds)), "live, with a refit": refit}
    print_table(["command", "seconds", "peak GB", "CPU seconds"], [[name, *cost] for name, cost in costs.items()])


def _start_journal(dates: np.ndarray) -> None:
    """An account is bought on the first day and rebalanced on the second. Each later entry is a copy of that one."""
    _run("live", "--until", dates[0])
    Path("holdings.csv").write_text("symbol,shares\n")
    _order(dates[0], CAPITAL)
    shutil.copy("orders.csv", "holdings.csv")
    _order(dates[1], CAPITAL / 100)
    last = Journal(layout.JOURNAL).entries()[-1]
    is_eve = np.append(starts_period(dates[2:], "weekly"), False)
    for number, (day, rebalances) in enumerate(zip(dates[2:], is_eve, strict=True), last.number + 1):
        shutil.copytree(last.path, last.path.with_name(f"{number:06d}_{day}_{'rebalance' if rebalances else 'hold'}"))


def _order(day: np.datetime64, cash: float) -> Cost:
    return _run("orders", "--holdings", "holdings.csv", "--cash", cash, "--date", day, "--now", "--out", "orders.csv")


def _run(*words: object) -> Cost:
    """An alarm is no failure here: copied entries are no real account."""
    return process("sh", "-c", f'"$@" || [ $? = {ALARM} ]', "sh", sys.executable, "-m", "alphaloom", *words)


def _write_history() -> np.ndarray:
    bars = pd.read_parquet(real("cn/bars.parquet")).astype({"date": "datetime64[s]"})
    bars = bars[bars["date"] <= "2025-06-27"]
    is_last = bars["date"] == bars["date"].max()
    Path("bars").mkdir()
    bars[~is_last].to_parquet("bars/history.parquet", index=False)
    bars[is_last].to_csv("today.txt", index=False)
    return np.unique(bars["date"]).astype("datetime64[D]")


def main() -> None:
    feeds = {"csi500": csi500, "all": whole_market}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markets", nargs="*", metavar="MARKET")
    parser.add_argument("--method", default="loom")
    arguments = parser.parse_args()
    if not set(arguments.markets) <= set(feeds):
        parser.error(f"the markets are {', '.join(feeds)}")
    os.environ["ALPHALOOM_TEST_DATA"] = str(real(""))
    for name in arguments.markets or feeds:
        print(f"-- {name}, with {arguments.method}", flush=True)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ[FOLDER_VARIABLE] = str(Path(folder, "cache"))
            time_a_day(feeds[name](), arguments.method)


if __name__ == "__main__":
    main()
