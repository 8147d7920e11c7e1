"""Formula values on a panel.

1. The days are cut into slabs of up to a year. A slab keeps only the stocks that are members
   during it, so it skips the cells that nobody needs and fits in the processor's cache (`Slab`).
2. Formulas become one program, whose steps each compute just the rows that later steps need:
   the slab's days plus the look-back above them. Rows before the data starts are missing (`Program`).
   A formula that depends on price levels is first restated in each day's quoted terms (`Levels`).
3. Steps see each stock's bars with its gaps closed up, and results go back on the calendar (`Block.run`).
4. Results go into buffers that each thread reuses, and slabs are spread over the threads.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from alphaloom.compute.compiled import kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.formulas.block import Block
from alphaloom.formulas.gaps import MAX_SKIPPED, count_gap_days
from alphaloom.formulas.needs import require_fields
from alphaloom.formulas.program import Program
from alphaloom.formulas.tree import Formula
from alphaloom.market.panel import Panel
from alphaloom.types import Flags, Floats, Integers

SLAB_DAYS = 256  # at most
# A wide panel is cut into this many slabs, for as many threads, as long as each has enough cells to be worth one.
# Neither depends on the machine, so neither do the roundings of sums over slabs.
_SLABS = 16
_LEAST_CELLS = 1 << 18
# As a `price_scale`, this changes every rounding error, and nothing else in a scale-free formula.
NUDGE = 1.0001237


def evaluate(formula: Formula, panel: Panel, days: slice | None = None, *, all_stocks: bool = False) -> Floats:
    """Days x stocks values for each day's members, or with `all_stocks` for the others too."""
    return Engine(panel, formula.lookback, days, all_stocks=all_stocks).values([formula])[0]


def slab_days(panel: Panel, days: slice, lookback: int = 0) -> list[slice]:
    """The days of each slab. Each gathers the look-back again, so none is shorter than half of that."""
    members = int(panel.universe[days][::16].sum(axis=1).max(initial=1))
    length = min(SLAB_DAYS, math.ceil(max((days.stop - days.start) / _SLABS, _LEAST_CELLS / members, lookback / 2)))
    return [slice(start, min(start + length, days.stop)) for start in range(days.start, days.stop, length)]


class Engine:
    """Evaluates any number of formulas on some days of a panel, gathering each field only once."""

    def __init__(self, panel: Panel, lookback: int, days: slice | None = None, *, all_stocks: bool = False) -> None:
        self.panel = panel
        self.lookback = lookback
        self.days = slice(*(days or slice(None)).indices(len(panel.dates))[:2])
        self.shape = (self.days.stop - self.days.start, len(panel.symbols))
        self.slabs = [Slab(panel, part, lookback, all_stocks) for part in slab_days(panel, self.days, lookback)]

    def program(self, formulas: Sequence[Formula]) -> Program:
        """The formulas' steps, for `Slab.run`."""
        require_fields(formulas, self.panel)
        if any(formula.lookback > self.lookback for formula in formulas):
            raise ValueError(f"this engine holds only {self.lookback} days of look-back")
        return Program(formulas)

    def values(self, formulas: Sequence[Formula], out: Floats | None = None) -> Floats:
        """The formulas' values, as formulas x days x stocks."""
        program = self.program(formulas)
        grids = np.empty((len(formulas), *self.shape), np.float32) if out is None else out

        def fill(slab: Slab) -> None:
            targets = grids[:, self.rows(slab)]
            for number, values in slab.run(program, targets if slab.is_whole else None):
                slab.place(values, slab.shown, targets[number])

        parallel_map(fill, self.slabs)
        return grids

    def sweep(self, use: Callable[["Slab"], None]) -> None:
        """Use each slab once, and free its fields for the next."""

        def use_up(slab: Slab) -> None:
            use(slab)
            slab.free_fields()

        parallel_map(use_up, self.slabs)

    def rows(self, slab: "Slab") -> slice:
        """Where a slab's days lie in a grid."""
        return slice(slab.days.start - self.days.start, slab.days.stop - self.days.start)


class Slab:
    """Some consecutive days of the stocks that are members during them, for formulas that look back `lookback` bars.

    `stocks` are its columns' places in the panel, `universe` flags each day's traded members, and
    `shown` the cells that a caller wants.
    """

    def __init__(self, panel: Panel, days: slice, lookback: int, all_stocks: bool) -> None:
        self.panel = panel
        self.days = days
        self._skipped = self._most_skipped(lookback)
        self._history = lookback + self._skipped
        self._wanted = panel.traded[self._since(self._history)].any(axis=0)
        if not all_stocks:
            self._wanted &= panel.member[days].any(axis=0)
        self.stocks = np.flatnonzero(self._wanted)
        self.shape = (days.stop - days.start, len(self.stocks))
        self.universe = self.take(panel.universe[days])
        self.shown = self.take(panel.member[days]) | all_stocks
        self.is_whole = bool(self._wanted.all() and self.shown.all())
        self._has_leavers = bool((self._members(self._history) & ~self._wanted).any())
        self._block = Block(panel, days, self.stocks, lookback if self._has_leavers else self._history, self._skipped)
        self._block_with_leavers: Block | None = None

    def take(self, grid: np.ndarray) -> np.ndarray:
        """This slab's stocks, from rows of all the panel's."""
        return grid.take(self.stocks, axis=1)

    def place(self, values: Floats, shown: Flags, rows: Floats) -> None:
        """The reverse of `take`, with NaN wherever nothing is shown."""
        if not (values.shape == shown.shape == self.shape and rows.shape == (len(values), len(self.panel.symbols))):
            raise ValueError(f"a slab of {self.shape} can't place {values.shape} values in rows of {rows.shape}")
        _scatter(values, shown, self.stocks, rows)

    def run(
        self, program: Program, targets: Floats | None = None, price_scale: float = 1.0
    ) -> Iterator[tuple[int, Floats]]:
        """Each formula's number and values, which the next step may overwrite.

        One that can be computed straight into its row of `targets` may be, and is then not yielded.
        `price_scale` multiplies every price, and divides every volume.
        """
        program = program.restated_for(self.panel)
        holds_enough = not self._has_leavers and program.history(self._skipped) <= self._history
        if holds_enough or not program.uses_earlier_cross_sections:
            yield from self._block.run(program, targets, price_scale)
            return
        # A stock that has left still counts in earlier days' ranks. Only the formulas that use those pay for it.
        (numbers, plain), (other_numbers, others) = program.split
        for position, values in self._block.run(plain, None, price_scale):
            yield numbers[position], values
        block = self._with_leavers(others)
        columns = np.searchsorted(block.stocks, self.stocks)
        for position, values in block.run(others, None, price_scale):
            yield other_numbers[position], values.take(columns, axis=1)

    def free_fields(self) -> None:
        """Free what `run` has gathered. A later one gathers it again."""
        self._block.free_fields()
        self._block_with_leavers = None

    def _with_leavers(self, program: Program) -> Block:
        block = self._block_with_leavers
        skipped = block.skipped if block else self._skipped
        if program.history(skipped) > self._history:
            skipped = MAX_SKIPPED  # windows over ranks of windows over ranks reach past the gaps that were counted
        history = max(self._history, program.history(skipped))
        if block is None or block.history < history:
            stocks = np.flatnonzero(self._wanted | self._members(history))
            block = self._block_with_leavers = Block(self.panel, self.days, stocks, history, skipped)
        return block

    def _since(self, history: int) -> slice:
        return slice(max(0, self.days.start - history), self.days.stop)

    def _members(self, history: int) -> Flags:
        return np.logical_or.reduce(self.panel.universe[self._since(history)])

    def _most_skipped(self, lookback: int) -> int:
        """The most days that a stock can have skipped on its way back from the slab's first day."""
        before = slice(self._since(lookback + 2 * MAX_SKIPPED).start, self.days.start)
        return min(MAX_SKIPPED, int(count_gap_days(self.panel.traded[before]).max(initial=0)))


@kernel
def _scatter(values: Floats, shown: Flags, stocks: Integers, rows: Floats) -> None:
    missing = np.float32(np.nan)
    day = np.empty(len(stocks), values.dtype)
    for t in range(len(rows)):
        if len(stocks) == rows.shape[1]:
            for s in range(len(stocks)):
                rows[t, s] = values[t, s] if shown[t, s] else missing
        else:
            for s in range(len(stocks)):  # apart from the scattering, so that it vectorises
                value = values[t, s]
                day[s] = value if shown[t, s] else missing
            row = rows[t]
            row.fill(missing)
            for s in range(len(stocks)):
                row[np.uint64(stocks[s])] = day[s]
