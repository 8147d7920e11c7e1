"""Alpha101's speed beside KunQuant's and py-alpha-lib's, on real A-shares with their gaps.

All three compute the 82 formulas that KunQuant has, on the same arrays and cores. Compiling, loading and each peer's
change of layout aren't timed. Our time includes planning the engine's slabs.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from alphaloom.compute.threads import thread_count
from alphaloom.console import print_table
from alphaloom.formulas import Engine
from alphaloom.formulas.published.libraries import alpha101
from alphaloom.market import Panel
from alphaloom.params import build_params
from alphaloom.sources import load_panel
from benchmarks import alpha_lib, kunquant
from benchmarks.markets import real
from benchmarks.timing import race

CACHE = Path(".cache/whole_market")
# Stocks (in whole blocks of KunQuant's), days and timed rounds.
RACES = [(304, 2560, 2), (5000, 512, 1)]


def whole_market(store: Path) -> Panel:
    if not (CACHE / "panel.json").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        load_panel(build_params({"data.path": str(store)}).data).save(CACHE)
    return Panel.load(CACHE)


def sample(market: Panel, stocks: int, days: int) -> Panel:
    """The last days of stocks spread over the longest listed. The store has no amount, so vwap is a typical price."""
    by_age = np.argsort(market.traded.argmax(axis=0), kind="stable")
    old_enough = max(stocks, int(market.traded[:-days].any(axis=0).sum()))
    chosen = np.sort(by_age[np.linspace(0, old_enough - 1, stocks).astype(int)])
    fields, quotes = (
        {name: values[-days:].take(chosen, axis=1) for name, values in arrays.items()}
        for arrays in (market.fields, market.quotes)
    )
    fields["vwap"] = (fields["high"] + fields["low"] + fields["close"]) / 3
    symbols = tuple(market.symbols[stock] for stock in chosen)
    member = np.ones((days, stocks), bool)
    return replace(market, dates=market.dates[-days:], symbols=symbols, member=member, fields=fields, quotes=quotes)


def seconds_on(panel: Panel, rounds: int) -> dict[str, float]:
    library = alpha101()
    formulas = [library[name] for name in kunquant.ALPHA101]
    lookback = max(formula.lookback for formula in formulas)
    out = np.zeros((len(formulas), *panel.member.shape), np.float32)
    functions = alpha_lib.formulas("alpha101")
    context = alpha_lib.context(panel, {})

    def run_alpha_lib() -> None:
        with np.errstate(all="ignore"):
            for name in kunquant.ALPHA101:
                functions[name](context)

    rivals = {
        "ours": lambda: Engine(panel, lookback).values(formulas, out),
        "KunQuant": kunquant.alpha101(panel.fields),
        "py-alpha-lib": run_alpha_lib,
    }
    return race(rivals, rounds)


def main(
    store: Annotated[
        Path | None, typer.Option(help="The whole market's bars. Default: cn/all of the real data.")
    ] = None,
) -> None:
    market = whole_market(store or real("cn/all"))
    rows = []
    for stocks, days, rounds in RACES:
        ours, *peers = seconds_on(sample(market, stocks, days), rounds).values()
        rows.append([stocks, days, *(f"{seconds:.2f}" for seconds in (ours, *peers)), f"{min(peers) / ours:.1f}x"])
    print(f"Seconds for {len(kunquant.ALPHA101)} formulas on {thread_count()} threads.")
    print_table(["stocks", "days", "ours", "KunQuant", "py-alpha-lib", "the faster peer over ours"], rows)


if __name__ == "__main__":
    typer.run(main)
