"""The stocks and days on which candidates are measured, laid out so that one costs about a millisecond.

1. The stocks are a random sample, in groups that are small enough to stay in the processor's cache. A race takes a
   few groups first.
2. Each measure is computed once, by the engine. A group holds it bar by bar, with the gaps closed up, so a statistic is
   only a few kernels away.
3. Neighbouring days share most of a label, so only some days' values are kept.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.errors import InputError
from alphaloom.evaluation.styles import without_styles
from alphaloom.formulas import Call, Constant, Engine, Formula
from alphaloom.formulas.engine import NUDGE, Slab
from alphaloom.formulas.gaps import MAX_SKIPPED
from alphaloom.formulas.measures import measures_of
from alphaloom.formulas.program import Program
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import rank, squash, zscore
from alphaloom.methods.searches.common.space import is_unsteady
from alphaloom.methods.searches.evolve.language import factors
from alphaloom.types import Flags, Floats, Integers

_GROUP_STOCKS = 128
_MOST_CELLS = 320_000
_DAYS_IN_A_YEAR = 250
_BATCH = 32  # formulas in one task or program
_STEADY_DAYS = 40
_STEADY_STOCKS = 200


class Sample:
    """Some training days of at most `stocks` stocks. Its arrays are those days x those stocks, group by group.

    `among` flags the cells that have a target, and `targets` has what sectors and styles leave of them, or 0.
    """

    def __init__(self, dataset: Dataset, targets: Floats, stocks: int, max_lookback: int, seed: int) -> None:
        days = dataset.labelled_days("train")
        known = dataset.panel.universe[days] & ~np.isnan(targets[days])
        drawn = np.random.default_rng(seed).permutation(np.flatnonzero(known.any(axis=0)))[:stocks]
        if len(drawn) < 2:
            raise InputError("split.train has no two stocks with labels, so nothing can be ranked")
        self.panel = _of_stocks(dataset.panel, drawn, days.stop)
        self._span = days
        step = max(1, dataset.label.horizon // 4, round(len(known) * len(drawn) / _MOST_CELLS))
        self.days = np.arange(days.stop - 1, days.start - 1, -step)[::-1]
        self.rows_apart = max(1, round(dataset.label.horizon / 2 / step))  # over which turnover is measured
        self.years = max(1, round(len(known) / _DAYS_IN_A_YEAR))
        self.among: Flags = np.ascontiguousarray(known[self.days - days.start][:, drawn])
        neutral = without_styles(targets[days].take(drawn, axis=1), self.panel, days)
        self.targets = zscore(neutral[self.days - days.start], self.among)

        self.max_lookback = max_lookback
        self.measures = measures_of(self.panel, max_lookback // 2)
        edges = np.linspace(0, len(drawn), math.ceil(len(drawn) / _GROUP_STOCKS) + 1).astype(int).tolist()
        first = max(0, days.start - max_lookback - MAX_SKIPPED)
        self.groups = [_Group(self.panel, first, self.days, slice(*bounds)) for bounds in pairwise(edges)]
        engine = Engine(self.panel, max_lookback // 2, slice(first, None), all_stocks=True)
        for measure in self.measures:
            values = engine.values([measure])[0]
            for group in self.groups:
                group.hold(measure, values)
        few = _of_stocks(self.panel, np.flatnonzero(self.among[-1])[:_STEADY_STOCKS], days.stop)
        self._last_days = Slab(few, slice(max(0, days.stop - _STEADY_DAYS), days.stop), max_lookback, all_stocks=False)
        self._steady: dict[Formula, bool] = {}

    def columns(self, groups: slice) -> slice:
        """Where some groups' stocks lie."""
        chosen = self.groups[groups]
        return slice(chosen[0].stocks.start, chosen[-1].stocks.stop)

    def by_engine(self, formulas: Sequence[Formula], out: Floats) -> None:
        """Write the squashed values of any formulas to `out`, which is formulas x days x stocks."""
        engine = Engine(self.panel, max(formula.lookback for formula in formulas), self._span)
        batches = range(0, len(formulas), 2 * _BATCH)
        programs = [engine.program(formulas[first : first + 2 * _BATCH]) for first in batches]

        def fill(slab: Slab) -> None:
            rows = slice(*np.searchsorted(self.days, [slab.days.start, slab.days.stop]))
            days, among = self.days[rows] - slab.days.start, slab.take(self.among[rows])
            out[:, rows] = 0
            for first, program in zip(batches, programs, strict=True):
                for number, values in slab.run(program):
                    out[first + number, rows][:, slab.stocks] = squash(values[days], among)

        parallel_map(fill, engine.slabs)

    def measure(self, formulas: Sequence[Formula], groups: slice, known: Mapping[Formula, Floats], out: Floats) -> None:
        """Write the squashed values of statistics and products to `out`, which is formulas x days x the groups' stocks.

        `known` has those of the model's formulas on all the groups, for the products that are made of them.
        """
        columns = self.columns(groups)
        among = np.ascontiguousarray(self.among[:, columns])
        rows = dict(zip(formulas, out, strict=True))
        pairs = {formula: factors(formula) for formula in formulas}
        missing = list(dict.fromkeys(part for pair in pairs.values() for part in pair if part not in known))
        parts = np.empty((len(missing), *among.shape), np.float32)
        if missing:
            self.measure(missing, groups, known, parts)
        measured = dict(zip(missing, parts, strict=True))

        def centred_rank(factor: Formula) -> Floats:
            values = measured[factor] if factor in measured else known[factor][:, columns]
            return rank(values, values != 0) - np.float32(0.5)  # squashing keeps the order, and makes a missing value 0

        statistics = [formula for formula in formulas if not pairs[formula]]
        for group in self.groups[groups]:
            own = slice(group.stocks.start - columns.start, group.stocks.stop - columns.start)
            for statistic, values in group.sampled(statistics):
                rows[statistic][:, own] = values
        for formula, row in zip(formulas, out, strict=True):
            values = np.multiply(*map(centred_rank, pairs[formula])) if pairs[formula] else rows[formula]
            squash(values, among, row)

    def is_steady(self, formula: Formula) -> bool:
        """Whether its ranks are more than rounding errors, so that any file of the same bars would give them."""
        if pair := factors(formula):
            return all(map(self.is_steady, pair))
        if formula not in self._steady:
            slab = self._last_days
            program = Program([formula])
            plain, nudged = (
                zscore(rank(values, slab.universe), slab.universe).ravel()
                for scale in (1.0, NUDGE)
                for _, values in slab.run(program, price_scale=scale)
            )
            self._steady[formula] = bool(plain.any()) and not is_unsteady(formula, plain, nudged)
        return self._steady[formula]


class _Group:
    """Some stocks' measures from day `first` on, as bars x stocks. A stock's first bar is in the first row."""

    def __init__(self, panel: Panel, first: int, days: Integers, stocks: slice) -> None:
        self.stocks = stocks
        self._traded = np.ascontiguousarray(panel.traded[first:, stocks])
        bars = self._traded.cumsum(axis=0)
        self._shape = (max(1, int(bars.max())), bars.shape[1])
        cells = (bars - 1).clip(0) * bars.shape[1] + np.arange(bars.shape[1])
        self._bar_cells = cells[self._traded]
        self._sampled_cells = cells[days - first]
        self._measures: dict[Formula, Floats] = {}

    def hold(self, measure: Formula, values: Floats) -> None:
        """Keep a measure, from its days x all the sample's stocks."""
        bars = self._measures[measure] = np.full(self._shape, np.nan, np.float32)
        bars.ravel()[self._bar_cells] = values[:, self.stocks][self._traded]

    def sampled(self, statistics: Sequence[Formula]) -> Iterator[tuple[Formula, Floats]]:
        """Each one and its sampled days. It reuses the subformulas that it shares with the one before it."""
        before: dict[Formula, Floats] = {}
        for statistic in statistics:
            made: dict[Formula, Floats] = {}
            with np.errstate(all="ignore"):
                bars = self._bars(statistic, before, made)
            yield statistic, bars.take(self._sampled_cells, mode="clip")
            before = made

    def _bars(self, node: Formula, before: Mapping[Formula, Floats], made: dict[Formula, Floats]) -> Floats:
        if isinstance(node, Constant):
            return np.full((1, self._shape[1]), node.value, np.float32)
        if node in self._measures or not isinstance(node, Call):
            return self._measures[node]
        if node in before:
            made[node] = before[node]
        if node not in made:
            operands = [self._bars(operand, before, made) for operand in node.operands]
            out = made[node] = np.empty(self._shape, np.float32)
            waiting = node.operator.lookback(node.days)
            out[:waiting] = np.nan
            if waiting < len(out):
                node.operator.compute(operands, out[waiting:], node.days)
        return made[node]


def _of_stocks(panel: Panel, stocks: Integers, stop: int) -> Panel:
    """A copy of those stocks, in that order, before day `stop`."""

    def cut(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: array[:stop].take(stocks, axis=1) for name, array in arrays.items()}

    return replace(
        panel,
        dates=panel.dates[:stop],
        symbols=tuple(panel.symbols[stock] for stock in stocks),
        member=panel.member[:stop].take(stocks, axis=1),
        fields=cut(panel.fields),
        quotes=cut(panel.quotes),
        groups=cut(panel.groups),
        derived={},
    )
