"""A tear sheet beside alphalens-reloaded's, and the four libraries ranked, on CSI500.

alphalens runs in an environment of its own, which `make bench` makes, or the one that ALPHALOOM_ALPHALENS_PYTHON names.
Both sides get the same Series of scores, and neither's time includes reading files or drawing. alphalens works out its
own forward returns, from the next day's closes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom import api
from alphaloom.analysis import Analysis
from alphaloom.formulas import evaluate, parse
from alphaloom.formulas.lists import LIBRARIES
from alphaloom.market import Panel, forward_returns
from alphaloom.params import LabelParams
from benchmarks.markets import real
from benchmarks.timing import process

FORMULA = "-Corr($close,Log($volume),15) * Std($close / Ref($close,1),20)"
YEARS = ("2014-07-01", "2019-06-30")


def main(folder: Path, alphalens_python: str) -> None:
    files = [folder / name for name in ("bars.parquet", "csi500_members.csv", "sectors.csv")]
    panel = api.load_bars(files[0], files[1], sectors=files[2])
    rows = factor_rows(panel)
    with tempfile.TemporaryDirectory() as scratch:
        theirs, their_daily = run_alphalens(alphalens_python, rows, panel, Path(scratch))
        print(f"{len(rows):,} scores, {YEARS[0]} to {YEARS[1]}")
        print(f"alphalens: {theirs['seconds']:.2f} s ({theirs['cpu_seconds']:.2f} s of CPU)")
        for title, against in (("the same figures and more", []), ("compared with the libraries too", None)):
            seconds, cpu_seconds, ours = best_of_three(lambda a=against: api.analyze(rows["score"], panel, against=a))
            ratios = f"{theirs['seconds'] / seconds:.0f}x, and {theirs['cpu_seconds'] / cpu_seconds:.0f}x by CPU"
            print(f"Alphaloom, {title}: {seconds:.2f} s ({cpu_seconds:.2f} s of CPU): {ratios}")
        print(agreement(ours, theirs, their_daily, plain_days(rows, panel)).to_string(float_format="{:.6f}".format))

        data = ["--data", files[0], "--members", files[1], "--set", f"data.sectors={files[2]}"]
        out = Path(scratch, "libraries")
        seconds, gigabytes, _ = process(sys.executable, "-m", "alphaloom", "analyze", *LIBRARIES, *data, "--out", out)
        metrics = json.loads((out / "metrics.json").read_text())
        print(
            f"The whole command for {len(metrics['factors'])} formulas, {metrics['first']} to {metrics['last']}: "
            f"{seconds:.1f} s, {gigabytes:.1f} GB, a page of {(out / 'report.html').stat().st_size / 1e6:.1f} MB"
        )


def factor_rows(panel: Panel) -> pd.DataFrame:
    """The score and sector of each member that can be bought, since alphalens knows no price limits."""
    days = panel.days_between(*YEARS)
    scores = evaluate(parse(FORMULA), panel)[days]
    sectors = panel.groups["sector"][days]
    row, stock = np.nonzero(~np.isnan(scores + forward_returns(panel, LabelParams())[days]))
    dates, symbols = panel.dates[days].astype("datetime64[ns]"), np.array(panel.symbols)
    index = pd.MultiIndex.from_arrays([dates[row], symbols[stock]], names=["date", "asset"])
    names = np.array([*panel.group_names["sector"], "none"])
    return pd.DataFrame({"score": scores[row, stock].astype(float), "sector": names[sectors[row, stock]]}, index)


def run_alphalens(python: str, rows: pd.DataFrame, panel: Panel, folder: Path) -> tuple[dict, pd.DataFrame]:
    closes = pd.DataFrame(panel.fields["close"], panel.dates.astype("datetime64[ns]"), list(panel.symbols), float)
    closes.ffill().shift(-1).loc[YEARS[0] :].to_parquet(folder / "prices.parquet")
    rows.to_parquet(folder / "factor.parquet")
    script = Path(__file__).with_name("alphalens_side.py")
    subprocess.run([python, "-I", "-W", "ignore", script, folder], check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "figures.json").read_text()), pd.read_parquet(folder / "daily.parquet")


def best_of_three(work: Callable[[], Analysis]) -> tuple[float, float, Analysis]:
    """The least seconds, the least CPU seconds and the result."""
    times = []
    for _ in range(3):
        started = np.array([time.perf_counter(), time.process_time()])
        result = work()
        times.append([time.perf_counter(), time.process_time()] - started)
    seconds, cpu_seconds = np.min(times, axis=0)
    return seconds, cpu_seconds, result


def plain_days(rows: pd.DataFrame, panel: Panel) -> pd.Series:
    """Whether each day's labelled stocks all have a score, and fall into five equal parts.

    On other days the two may differ by design. alphalens drops a stock with no score, where we count it as the mean,
    and a stock on the edge between two quantiles may go to either.
    """
    scored = rows.groupby("date").size()
    labelled = pd.Series((~np.isnan(forward_returns(panel, LabelParams()))).sum(axis=1), panel.dates)
    return (scored == labelled[scored.index]) & (scored % 5 == 0)


def agreement(ours: Analysis, theirs: dict, their_daily: pd.DataFrame, is_plain: pd.Series) -> pd.DataFrame:
    """For each figure that both give: each side's mean, and the largest difference between any two values."""
    daily = ours.daily.loc["score"]
    sectors = ours.by_sector.set_index("sector")["rank_ic"]
    pairs = {f"daily {name}": (daily[name], their_daily[name].reindex(daily.index)) for name in their_daily}
    pairs |= {
        "rank IC by horizon": (ours.by_horizon["rank_ic"], theirs["by_horizon"]),
        "return by quantile": (ours.by_quantile["excess_return"], theirs["by_quantile"]),
        "rank IC by sector": (sectors, pd.Series(theirs["by_sector"])[sectors.index]),
    }
    rows = {}
    for name, pair in pairs.items():
        both = np.array(pair, float)
        rows[name] = [*np.nanmean(both, axis=1), np.nanmax(np.abs(both[0] - both[1]))]
    table = pd.DataFrame(rows, index=["Alphaloom", "alphalens", "largest difference"]).T
    both_ends_plain = is_plain & is_plain.shift(LabelParams().horizon, fill_value=False)
    for name in their_daily:
        days = both_ends_plain if "turnover" in name else is_plain
        table.loc[f"daily {name}", "on plain days"] = (daily[name] - their_daily[name])[days.index[days]].abs().max()
    return table


if __name__ == "__main__":
    main(real("cn"), os.environ.get("ALPHALOOM_ALPHALENS_PYTHON", ".cache/alphalens/bin/python"))
