"""What `evolve` finds among all A-shares, as the neutral IC of the walk-forward study's six test years.

`python -m benchmarks.evolve [PART] [--seeds N...] [--design]`, where the part is one of:

- `ridge`, the default: the ridge of `libraries`, and what evolution and random draws add to it in the same CPU time.
- `long`: the same for an evolution of 100,000 candidates.
- `pool`: the method `evolve`, fitted afresh for each fold.

`--design` takes the three years before July 2019 instead, on which the search was designed.
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from alphaloom.console import print_table
from alphaloom.evaluation import daily_ic
from alphaloom.evaluation.intervals import margin_of_mean
from alphaloom.evaluation.styles import without_styles
from alphaloom.formulas import Formula
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.labels import realised_returns
from alphaloom.market.splits import resolve_split
from alphaloom.methods import Run, fit_method
from alphaloom.methods.combiners.common.blocks import Columns
from alphaloom.methods.combiners.common.linear import PENALTIES
from alphaloom.methods.combiners.common.matrix import Moments
from alphaloom.methods.combiners.common.targets import targets, train_targets
from alphaloom.methods.combiners.libraries import Libraries
from alphaloom.methods.searches.evolve.method import Evolve
from alphaloom.methods.searches.evolve.search import evolved
from alphaloom.params import DataParams, LabelParams, Params, SplitParams
from alphaloom.params.evolve import EvolutionParams
from alphaloom.sources import load_panel
from alphaloom.studies.walk_forward import WalkForward
from alphaloom.types import Floats
from benchmarks.markets import real
from benchmarks.timing import peak_gigabytes

TEST_YEARS = WalkForward(train_from=date(2013, 7, 1), test_from=date(2019, 7, 1), count=6)
DESIGN_YEARS = WalkForward(train_from=date(2011, 7, 1), test_from=date(2016, 7, 1), count=3)
LABEL = LabelParams()
PEER = Libraries()
EVERY = 5  # the ridges learn from, and all are judged on, one day in this many


@dataclass(frozen=True)
class Market:
    """All A-shares, and the folds."""

    panel: Panel
    walk: WalkForward

    @property
    def folds(self) -> list[SplitParams]:
        return list(self.walk.splits().values())

    @cached_property
    def founders(self) -> list[Formula]:
        return formulas_of(PEER.library_names(), self.panel)

    def dataset(self, fold: SplitParams) -> Dataset:
        return Dataset.labelled(self.panel, resolve_split(fold, self.panel, LABEL), LABEL, None)

    def years(self) -> list[slice]:
        """From the first training year to the last test year."""
        years = range(self.walk.train_from.year, self.walk.test_from.year + self.walk.count)
        return [self.panel.days_between(date(year, 7, 1), date(year + 1, 6, 30)) for year in years]

    def neutral_ics(self, scores: Floats, days: slice) -> Floats:
        """Those of the scores of every fifth of those days."""
        grid = np.full(self.panel.member[days].shape, np.nan, np.float32)
        grid[::EVERY] = scores
        labels = realised_returns(self.panel, LABEL, days)
        return daily_ic(without_styles(grid, self.panel, days)[::EVERY], labels[::EVERY])


def search(market: Market, name: str, settings: EvolutionParams, seed: int) -> list[Formula]:
    """One search, on the first fold's training days. Its formulas then serve every fold."""
    dataset = market.dataset(market.folds[0]).without_test()
    wanted = train_targets(dataset, PEER)
    started = time.process_time()
    found = evolved(dataset, market.founders, wanted, settings, Run(seed), at_random=name == "random")
    seconds, gigabytes = time.process_time() - started, peak_gigabytes()
    print(f"{name}, seed {seed}: {len(found)} formulas in {seconds:.0f} CPU seconds; {gigabytes:.1f} GB", flush=True)
    return found


class Ridges:
    """For each set of formulas, a ridge on the libraries and that set, walked forward in one pass over the bars.

    As in `libraries`, the last year chooses the penalty, and the weights are then fitted through it. A year's labels
    stay inside it.
    """

    def __init__(self, market: Market, sets: Sequence[Sequence[Formula]]) -> None:
        self._market = market
        formulas = list(dict.fromkeys([*market.founders, *(formula for added in sets for formula in added)]))
        self._columns = Columns(formulas)
        self._places = [[formulas.index(formula) for formula in (*market.founders, *added)] for added in sets]
        self._grams = [np.zeros((len(places),) * 2) for places in self._places]
        self._with_targets = [np.zeros(len(places)) for places in self._places]
        self._rows = 0

    def walk(self) -> list[list[Floats]]:
        """For each test year and set, the neutral ICs."""
        market, years = self._market, self._market.years()
        tested = []
        chosen: list[int] = []
        for number, days in enumerate(years, -len(years) + len(market.folds)):
            wanted = self._targets(days)
            scores = self._learn(days, wanted, is_scored=number >= -1)
            if number >= 0:
                tested.append([market.neutral_ics(own[best], days) for own, best in zip(scores, chosen, strict=True)])
            chosen = [int(np.argmax([np.nanmean(daily_ic(one, wanted)) for one in own])) for own in scores]
        return tested

    def _targets(self, days: slice) -> Floats:
        panel = self._market.panel
        split = Split({"train": (panel.dates[days.start].item(), panel.dates[days.stop - 1].item())})
        known = targets(Dataset.labelled(panel, split, LABEL, None), "train", PEER)
        wanted = np.full(panel.member[days].shape, np.nan, np.float32)
        wanted[: len(known)] = known
        return wanted[::EVERY]

    def _learn(self, days: slice, wanted: Floats, is_scored: bool) -> list[Floats]:
        """Add a year to the sums. Returns each set's penalties x days x stocks scores, by the years before it."""
        panel = self._market.panel
        values = self._columns.of(Slab(panel, days, self._columns.lookback, all_stocks=False), EVERY).T
        universe = panel.universe[days][::EVERY]
        known = ~np.isnan(wanted[universe])
        scores = []
        for number, places in enumerate(self._places):
            own = values[places]
            if is_scored:
                scores.append(np.full((len(PENALTIES), *universe.shape), np.nan, np.float32))
                scores[-1][:, universe] = self._weights(number) @ own
            own *= known
            self._grams[number] += own @ own.T
            self._with_targets[number] += own @ np.nan_to_num(wanted[universe])
        self._rows += int(known.sum())
        return scores

    def _weights(self, number: int) -> Floats:
        moments = Moments(self._grams[number] / self._rows, self._with_targets[number] / self._rows)
        return np.array([moments.ridge(penalty) for penalty in PENALTIES])


def additions(market: Market, searches: Mapping[str, EvolutionParams], seeds: Sequence[int]) -> None:
    """What each search adds to the ridge, for each seed and on average."""
    runs = [(name, seed) for name in searches for seed in seeds]
    sets = [search(market, name, searches[name], seed) for name, seed in runs]
    alone, *others = zip(*Ridges(market, [[], *sets]).walk(), strict=True)
    gains = {run: [a - b for a, b in zip(ics, alone, strict=True)] for run, ics in zip(runs, others, strict=True)}
    rows = {"libraries": alone} | {f"+ {name}, seed {seed}": ics for (name, seed), ics in gains.items()}
    means = {name: _mean_by_year([gains[name, seed] for seed in seeds]) for name in searches}
    rows |= {f"+ {name}": ics for name, ics in means.items()}
    if "random" in means:
        rows["evolve - 2 x random"] = [a - 2 * b for a, b in zip(means["evolve"], means["random"], strict=True)]
    _print(market, rows)


def pool(market: Market, seeds: Sequence[int]) -> None:
    """The pool of the method `evolve`."""
    rows: dict[str, list[Floats]] = {f"pool, seed {seed}": [] for seed in seeds}
    for fold in market.folds:
        dataset = market.dataset(fold)
        days = dataset.days("test")
        for seed, ics in zip(seeds, rows.values(), strict=True):
            started = time.process_time()
            model = fit_method(Evolve(), dataset, Params(seed=seed)).model
            seconds = time.process_time() - started
            ics.append(market.neutral_ics(model.score(market.panel, days).grid(market.panel, days)[::EVERY], days))
            print(f"{dataset.split}, seed {seed}: {np.nanmean(ics[-1]):.4f}, {seconds:.0f} CPU s\n{model}", flush=True)
    _print(market, rows | {"pool": _mean_by_year(list(rows.values()))})


def _mean_by_year(runs: Sequence[Sequence[Floats]]) -> list[Floats]:
    return [np.mean(year, axis=0) for year in zip(*runs, strict=True)]


def _print(market: Market, rows: Mapping[str, Sequence[Floats]]) -> None:
    def figures(years: Sequence[Floats]) -> list[float]:
        daily = np.concatenate(years)
        margin = margin_of_mean(daily, LABEL.horizon // EVERY)
        return [float(figure) for figure in (np.nanmean(daily), margin, *map(np.nanmean, years))]

    heading = ["neutral IC", "mean", "margin", *market.walk.splits()]
    print_table(heading, [[name, *figures(ics)] for name, ics in rows.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["ridge", "long", "pool"], default="ridge")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--design", action="store_true")
    options = parser.parse_args()
    panel = load_panel(DataParams(path=real("cn/all"), sectors=real("cn/sectors.csv")))
    market = Market(panel, DESIGN_YEARS if options.design else TEST_YEARS)
    if options.part == "ridge":
        additions(market, dict.fromkeys(["evolve", "random"], EvolutionParams()), options.seeds)
    elif options.part == "long":
        additions(market, {"evolve": EvolutionParams(candidates=100_000)}, options.seeds)
    else:
        pool(market, options.seeds)


if __name__ == "__main__":
    main()
