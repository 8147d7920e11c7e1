"""The stocks and days on which an evolution judges formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.evaluation.styles import without_styles
from alphaloom.formulas import Engine, Formula
from alphaloom.formulas.engine import NUDGE, Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Dataset, Panel
from alphaloom.market.cross_section import rank, squash, zscore
from alphaloom.market.labels import rankable_days
from alphaloom.methods.searches.common.space import is_unsteady
from alphaloom.methods.searches.evolve.language import factors
from alphaloom.types import Flags, Floats, Integers

_CELLS_PER_STOCK = 160  # that is asked for, so a smaller market has more days
_DAYS_IN_A_YEAR = 250
_BATCH = 64  # formulas in one program
_STEADY_DAYS = 40
_STEADY_STOCKS = 200


class Sample:
    """A random few of the stocks, on some of the training days: neighbouring days share most of a label.

    `panel` has just those stocks, and `days` are its sampled rows. The arrays are those days x those stocks: `among`
    flags the cells that have a target, and `targets` has z-scores of what sectors and styles leave of them, or 0.
    """

    def __init__(self, dataset: Dataset, targets: Floats, stocks: int, max_lookback: int, seed: int) -> None:
        self.span = dataset.labelled_days("train")
        self.max_lookback = max_lookback
        targets = np.where(dataset.panel.universe[self.span], targets[self.span], np.float32(np.nan))
        rankable_days(targets, "train")
        known = ~np.isnan(targets)
        drawn = np.random.default_rng(seed).permutation(np.flatnonzero(known.any(axis=0)))[:stocks]
        self.panel = _of_stocks(dataset.panel, drawn, self.span.stop)

        horizon = dataset.label.horizon
        step = max(1, horizon // 4, round(len(known) * len(drawn) / (_CELLS_PER_STOCK * stocks)))
        rows = np.flatnonzero(known[:, drawn].any(axis=1))[::-step][::-1]
        self.days = self.span.start + rows
        self.rows_apart = max(1, round(horizon / 2 / step))  # over which turnover is measured
        self.years = round(len(rows) * step / _DAYS_IN_A_YEAR)
        self.among: Flags = known[rows].take(drawn, axis=1)
        neutral = without_styles(targets.take(drawn, axis=1), self.panel, self.span)
        self.targets = zscore(neutral[rows], self.among)

        stop = int(self.days[-1]) + 1
        few = _of_stocks(self.panel, np.flatnonzero(self.among[-1])[:_STEADY_STOCKS], stop)
        self._last_days = Slab(few, slice(max(0, stop - _STEADY_DAYS), stop), max_lookback, all_stocks=False)
        self._steady: dict[Formula, bool] = {}

    def evaluate(self, formulas: Sequence[Formula], out: Floats) -> None:
        """Write the squashed values of any formulas to `out`, which is formulas x days x stocks."""
        engine = Engine(self.panel, max(formula.lookback for formula in formulas), self.span)
        programs = {
            first: engine.program(formulas[first : first + _BATCH]) for first in range(0, len(formulas), _BATCH)
        }

        def fill(slab: Slab) -> None:
            rows = slice(*np.searchsorted(self.days, [slab.days.start, slab.days.stop]))
            days = self.days[rows] - slab.days.start
            among = slab.take(self.among[rows])
            out[:, rows] = 0
            if not among.any():
                return
            for first, program in programs.items():
                for number, values in slab.run(program):
                    out[first + number, rows][:, slab.stocks] = squash(values[days], among)

        parallel_map(fill, engine.slabs)

    def is_steady(self, formula: Formula) -> bool:
        """Whether its ranks are more than rounding errors, so that any file of the same bars would give them."""
        if pair := factors(formula):
            return all(map(self.is_steady, pair))
        if formula not in self._steady:
            program = Program([formula])
            plain = self._last_ranks(program, price_scale=1.0)
            nudged = self._last_ranks(program, price_scale=NUDGE)
            self._steady[formula] = bool(plain.any()) and not is_unsteady(formula, plain, nudged)
        return self._steady[formula]

    def _last_ranks(self, program: Program, price_scale: float) -> Floats:
        slab = self._last_days
        [(_, values)] = slab.run(program, price_scale=price_scale)
        return zscore(rank(values, slab.universe), slab.universe).ravel()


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
