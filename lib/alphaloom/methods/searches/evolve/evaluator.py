"""Candidates' values on the sample, several times as fast as the engine would give them.

1. The sample's stocks are cut into groups that stay in the processor's cache. A heat takes only a few groups.
2. Each measure is computed once, by the engine. A group holds it bar by bar, with the gaps closed up, so a statistic is
   only a few kernels away.
3. Only the sampled days go back on the calendar, and products are made from those alone.

Unlike the engine, it gives a value however long a suspension lies in its window.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.formulas import Call, Constant, Engine, Formula
from alphaloom.formulas.gaps import MAX_SKIPPED
from alphaloom.formulas.measures import measures_of
from alphaloom.market.cross_section import rank, squash
from alphaloom.methods.searches.evolve.language import factors
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.types import Floats

_GROUP_STOCKS = 128
_BATCH = 16  # formulas in one task

Known = Mapping[Formula, Floats]


class Evaluator:
    """Evaluates the statistics and products of the sample's `measures` on any run of its `groups` of stocks."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self.measures = measures_of(sample.panel, sample.max_lookback // 2)
        stocks = len(sample.panel.symbols)
        edges = np.linspace(0, stocks, math.ceil(stocks / _GROUP_STOCKS) + 1).astype(int).tolist()
        first = max(0, sample.span.start - sample.max_lookback - MAX_SKIPPED)
        self.groups = [_Group(sample, first, slice(*bounds)) for bounds in pairwise(edges)]
        engine = Engine(sample.panel, sample.max_lookback // 2, slice(first, None), all_stocks=True)
        values = np.empty((1, *engine.shape), np.float32)
        for measure in self.measures:
            engine.values([measure], values)
            for group in self.groups:
                group.hold(measure, values[0])

    def columns(self, groups: slice) -> slice:
        """Where some groups' stocks lie in the sample."""
        chosen = self.groups[groups]
        return slice(chosen[0].stocks.start, chosen[-1].stocks.stop)

    def on_all(self, formulas: Sequence[Formula], known: Known, out: Floats) -> None:
        """As `on_groups`, for the whole sample and over the threads."""
        batches = [slice(first, first + _BATCH) for first in range(0, len(formulas), _BATCH)]
        parallel_map(lambda batch: self.on_groups(formulas[batch], slice(None), known, out[batch]), batches)

    def on_groups(self, formulas: Sequence[Formula], groups: slice, known: Known, out: Floats) -> None:
        """Write the squashed values to `out`, which is formulas x days x the groups' stocks.

        `known` has the whole sample's values of the model's formulas, for the products that are made of them.
        """
        columns = self.columns(groups)
        among = np.ascontiguousarray(self._sample.among[:, columns])
        pairs = [factors(formula) for formula in formulas]
        parts = dict.fromkeys(part for pair in pairs for part in pair)
        values_of = {part: known[part][:, columns] for part in parts if part in known}
        if missing := [part for part in parts if part not in known]:
            values = np.empty((len(missing), *among.shape), np.float32)
            self.on_groups(missing, groups, known, values)
            values_of |= zip(missing, values, strict=True)
        # Squashing keeps the order, and makes a missing value 0.
        ranks = {part: rank(values, values != 0) - np.float32(0.5) for part, values in values_of.items()}

        statistics = [number for number, pair in enumerate(pairs) if not pair]
        for group in self.groups[groups]:
            own = slice(group.stocks.start - columns.start, group.stocks.stop - columns.start)
            for number, values in zip(statistics, group.sampled([formulas[n] for n in statistics]), strict=True):
                out[number, :, own] = values
        for pair, row in zip(pairs, out, strict=True):
            squash(ranks[pair[0]] * ranks[pair[1]] if pair else row, among, row)


class _Group:
    """Some stocks' measures from day `first` on, as bars x stocks. A stock's first bar is in the first row."""

    def __init__(self, sample: Sample, first: int, stocks: slice) -> None:
        self.stocks = stocks
        self._traded = np.ascontiguousarray(sample.panel.traded[first:, stocks])
        bars = self._traded.cumsum(axis=0)
        width = bars.shape[1]
        self._shape = (int(bars.max()), width)
        cells = (bars - 1).clip(0) * width + np.arange(width)
        self._bar_cells = cells[self._traded].astype(np.int32)
        self._sampled_cells = cells[sample.days - first]
        self._measures: dict[Formula, Floats] = {}

    def hold(self, measure: Formula, values: Floats) -> None:
        """Keep a measure, from its days x all the sample's stocks."""
        bars = self._measures[measure] = np.full(self._shape, np.nan, np.float32)
        bars.ravel()[self._bar_cells] = values[:, self.stocks][self._traded]

    def sampled(self, statistics: Sequence[Formula]) -> Iterator[Floats]:
        """Each one's sampled days. It reuses the subformulas that it shares with the one before it."""
        before: dict[Formula, Floats] = {}
        for statistic in statistics:
            made: dict[Formula, Floats] = {}
            with np.errstate(all="ignore"):
                bars = self._bars(statistic, before, made)
            yield bars.take(self._sampled_cells, mode="clip")
            before = made

    def _bars(self, node: Formula, before: Known, made: dict[Formula, Floats]) -> Floats:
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
