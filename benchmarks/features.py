"""What each feature costs through the Python API, on three years of a synthetic index and of a whole market."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from alphaloom import api
from alphaloom.console import print_table
from alphaloom.sources.demo import demo_bars
from benchmarks.timing import peak_gigabytes

DAYS = 750
WINDOWS = ["Mean($close,60d)/$close", "Corr($close,$volume,20d)", "TsRank($volume,20d)"]
FUNDAMENTAL = ["$eps/$close", "Delta($eps,60d)/$close"]
GROUPED = ["GroupDemean($close/Ref($close,20d),sector)", "GroupRank($close/Ref($close,20d),industry)"]
_WARM_UP_STOCKS = 60
_QUARTER = 63
_SECTORS, _INDUSTRIES = 25, 100
_LOST_ROWS, _SPIKES = 0.02, 1e-4

Work = Callable[[], object]


def with_faults(bars: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The bars shuffled, with rows lost and repeated, spikes, and some stocks' splits missing from their factor."""
    bars = bars[rng.random(len(bars)) > _LOST_ROWS].copy()
    bars.loc[rng.random(len(bars)) < _SPIKES, ["high", "close"]] *= 10
    bars.loc[bars["symbol"].cat.codes % 100 == 0, "adj_factor"] = 1.0
    return pd.concat([bars, bars.sample(100, random_state=rng)]).sample(frac=1, random_state=rng)


def write_reference(folder: Path, bars: pd.DataFrame, rng: np.random.Generator) -> dict[str, Path]:
    """Quarterly figures, and two levels of groups."""
    symbols = bars["symbol"].cat.categories
    industry = rng.integers(_INDUSTRIES, size=len(symbols))
    sectors = pd.DataFrame({"symbol": symbols, "sector": industry % _SECTORS, "industry": industry})
    quarters = np.sort(bars["date"].unique())[::_QUARTER]
    figures = pd.MultiIndex.from_product([symbols, quarters], names=["symbol", "announced"]).to_frame()
    figures["eps"] = rng.normal(0.5, 0.3, len(figures))
    figures["net_income"] = rng.normal(1e8, 1e8, len(figures))
    sectors.to_csv(folder / "sectors.csv", index=False)
    figures.to_csv(folder / "figures.csv", index=False)
    return {"sectors": folder / "sectors.csv", "fundamentals": folder / "figures.csv"}


def features(stocks: int, folder: Path) -> Iterator[tuple[str, Work]]:
    """Each feature's name, and a call that uses it."""
    rng = np.random.default_rng(0)
    bars = demo_bars(stocks, DAYS)
    faulty = with_faults(bars, rng)
    reference = write_reference(folder, bars, rng)
    yield "load sound bars", partial(api.load_bars, bars)
    yield "load and repair faulty ones", partial(api.load_bars, faulty)
    yield "load with fundamentals and sectors", partial(api.load_bars, bars, **reference)

    panel = api.load_bars(bars, **reference)
    yield "evaluate three windows", partial(api.evaluate, WINDOWS, panel)
    yield "the same with 2% of rows lost", partial(api.evaluate, WINDOWS, api.load_bars(faulty))
    yield "evaluate two fundamentals", partial(api.evaluate, FUNDAMENTAL, panel)
    yield "evaluate two grouped formulas", partial(api.evaluate, GROUPED, panel)
    for library in ("alpha101", "alpha191"):
        yield f"evaluate {library}", partial(api.evaluate, library, panel)
    yield "analyze a formula alone", partial(api.analyze, WINDOWS[1], panel, against=[])
    yield "analyze it against every library", partial(api.analyze, WINDOWS[1], panel)

    fits = []
    yield "fit alpha158", lambda: fits.append(api.fit("alpha158", panel))
    yield "refit it", partial(api.refit, fits[0].model, panel)
    yield "backtest it: top 50", partial(api.backtest, fits[0].signal, panel, top_k=50)
    yield "backtest it: optimised", partial(api.backtest, fits[0].signal, panel)


def timed(stocks: int) -> dict[str, tuple[float, float]]:
    """Each feature's seconds and CPU seconds."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, work in features(stocks, Path(folder)):
            started = time.perf_counter()
            cpu_started = time.process_time()
            work()
            costs[name] = (time.perf_counter() - started, time.process_time() - cpu_started)
    return costs


def main(stocks: list[int] | None = None) -> None:
    logging.disable(logging.WARNING)  # the notes on the faults
    timed(_WARM_UP_STOCKS)  # loads the kernels
    by_size = {count: timed(count) for count in stocks or [300, 5000]}
    names = next(iter(by_size.values()))
    headings = [f"{unit}, {count:,} stocks" for count in by_size for unit in ("seconds", "CPU")]
    rows = [[name, *(figure for costs in by_size.values() for figure in costs[name])] for name in names]
    print_table(["feature", *headings], rows)
    print(f"The peak was {peak_gigabytes():.1f} GB.")


if __name__ == "__main__":
    typer.run(main)
