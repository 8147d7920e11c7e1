"""Each operator, and all of Alpha158, beside KunQuant, bottleneck and polars on the same threads.

Every side starts from its own favourite layout, and writes to memory that it has used before where it can.
"""

import statistics
from collections.abc import Callable
from functools import partial

import bottleneck
import numpy as np
import polars as pl
import typer

from alphaloom.compute.threads import parallel_map, thread_count
from alphaloom.console import print_table
from alphaloom.formulas import Engine, parse
from alphaloom.formulas.alpha158 import alpha158
from alphaloom.market import Panel
from alphaloom.types import Floats
from benchmarks import kunquant
from benchmarks.markets import random_panel
from benchmarks.timing import race

BOTTLENECK = {
    "Mean": bottleneck.move_mean,
    "Std": partial(bottleneck.move_std, ddof=1),
    "Max": bottleneck.move_max,
    "Med": bottleneck.move_median,
    "TsRank": bottleneck.move_rank,
}
POLARS = {
    "Mean": lambda x, y, d: x.rolling_mean(d),
    "Std": lambda x, y, d: x.rolling_std(d),
    "Max": lambda x, y, d: x.rolling_max(d),
    "Med": lambda x, y, d: x.rolling_median(d),
    "WMA": lambda x, y, d: x.rolling_mean(d, weights=list(np.arange(1, d + 1) / (d * (d + 1) / 2))),
    "Corr": lambda x, y, d: pl.rolling_corr(x, y, window_size=d),
}
# Each peer is something to time, and a way to turn what it returns into days x stocks values.
Peer = tuple[Callable[[], object], Callable[..., Floats]]


def peers_of(name: str, days: int, panel: Panel) -> dict[str, Peer]:
    """The other libraries that have this operator."""
    close, volume = panel.fields["close"], panel.fields["volume"]
    peers: dict[str, Peer] = {
        "KunQuant": (kunquant.operator(name, days, panel.fields), lambda out: kunquant.as_grid(out["out"]))
    }
    by_stock, by_day = (np.array_split(np.ascontiguousarray(values), thread_count()) for values in (close.T, close))
    if name in BOTTLENECK:
        rescale = (lambda r: ((r + 1) * (days - 1) / 2 + 1) / days) if name == "TsRank" else (lambda r: r)
        work = partial(parallel_map, partial(BOTTLENECK[name], window=days), by_stock)
        peers["bottleneck"] = (work, lambda parts: rescale(np.vstack(parts).T))
    if name == "Rank":
        work = partial(parallel_map, partial(bottleneck.nanrankdata, axis=1), by_day)
        peers["bottleneck"] = (work, lambda parts: np.vstack(parts) / close.shape[1])
    if name in POLARS:
        frame = pl.DataFrame(
            {f"{key}{s}": values[:, s] for key, values in (("x", close), ("y", volume)) for s in range(close.shape[1])}
        )
        columns = [POLARS[name](pl.col(f"x{s}"), pl.col(f"y{s}"), days).alias(str(s)) for s in range(close.shape[1])]
        peers["polars"] = (partial(frame.select, columns), pl.DataFrame.to_numpy)
    return peers


def copy_seconds(panel: Panel) -> float:
    """The time to read one field and write one result: the least that any operator could take."""
    source = np.array_split(panel.fields["close"], thread_count())
    pairs = [(np.array(part), part) for part in source]
    return race({"copy": lambda: parallel_map(lambda pair: np.copyto(*pair), pairs)})["copy"]


def race_operators(panel: Panel, days: int, rounds: int) -> None:
    """Print each operator's time beside its peers'."""
    engine = Engine(panel, days)
    out = np.zeros((1, *panel.member.shape), np.float32)
    rows = []
    floor = copy_seconds(panel)
    for name in kunquant.OPERATORS:
        formula = parse(
            {"Rank": "Rank($close)", "Corr": f"Corr($close,$volume,{days})"}.get(name, f"{name}($close,{days})")
        )
        peers = peers_of(name, days, panel)
        seconds = race(
            {"ours": partial(engine.values, [formula], out)} | {peer: work for peer, (work, _) in peers.items()}, rounds
        )
        ours = seconds.pop("ours")
        fastest = min(seconds, key=seconds.__getitem__)
        work, as_grid = peers[fastest]
        gap = np.nanmax(np.abs(as_grid(work()) - out[0])[days:]) / np.nanmean(np.abs(out[0]))
        times = [1e3 * seconds.get(peer, np.nan) for peer in ("KunQuant", "bottleneck", "polars")]
        rows.append(
            [
                name,
                1e3 * ours,
                *times,
                seconds[fastest] / ours,
                ours / floor / (1.5 if name == "Corr" else 1),
                f"{gap:.0e}",
            ]
        )
    print_table(["operator", "ours ms", "KunQuant", "bottleneck", "polars", "ratio", "x a copy", "gap"], rows)
    print(
        f"Geometric mean {statistics.geometric_mean(row[5] for row in rows):.2f}x. A copy takes {1e3 * floor:.2f} ms."
    )


def race_alpha158(panel: Panel, rounds: int) -> None:
    """Print the whole library's time beside KunQuant's, and the features on which they differ."""
    library = alpha158()
    theirs = kunquant.alpha158(panel.fields)
    engine = Engine(panel, 60)
    out = np.zeros((len(library), *panel.member.shape), np.float32)
    seconds = race({"ours": partial(engine.values, list(library.values()), out), "KunQuant": theirs}, rounds)
    values = {name: kunquant.as_grid(blocked) for name, blocked in theirs().items()}
    apart = [
        name
        for name, ours in zip(library, out, strict=True)
        if np.isclose(ours[60:], values[name][60:], 1e-2, 1e-3).mean() < 0.999
    ]
    ratio = seconds["KunQuant"] / seconds["ours"]
    print(f"Alpha158: ours {1e3 * seconds['ours']:.0f} ms, KunQuant {1e3 * seconds['KunQuant']:.0f} ms, {ratio:.2f}x.")
    print(f"Features that differ: {' '.join(apart) or 'none'}.")


def main(stocks: list[int] | None = None, days: int = 2560, window: int = 30, rounds: int = 3) -> None:
    for count in stocks or [304, 800, 5000]:  # multiples of KunQuant's block
        print(f"\n{days:,} days x {count:,} stocks, window {window}")
        race_operators(random_panel(days, count), window, rounds)
        race_alpha158(random_panel(min(days, 2_100_000 // count), count), min(rounds, 2))


if __name__ == "__main__":
    typer.run(main)
