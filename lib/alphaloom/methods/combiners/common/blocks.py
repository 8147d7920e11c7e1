"""Many formulas' values, a row for each traded member on each day, in blocks that bound the memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from alphaloom.compute.threads import parallel_map
from alphaloom.console import progress
from alphaloom.evaluation.signal import row_edges
from alphaloom.formulas import Formula, require_fields
from alphaloom.formulas.engine import SLAB_DAYS, Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.market.cross_section import squash
from alphaloom.types import Flags, Floats, Integers

Result = TypeVar("Result")
_BLOCK_BYTES = 1 << 28
_SLAB_CELLS = 1 << 19
# Formulas in one program. A larger one holds many more subformulas for later, and saves few steps.
_BATCH = 64
_ROWS_IN_CACHE = 4096


class Columns:
    """The columns that a combiner reads: each formula's values, squashed across the day's members.

    With a `projection`, of columns x formulas, they are weighted sums of those, and the formulas' own values are
    never all held at once. Then a block can be many days long, and spends less on its look-back.
    """

    def __init__(self, formulas: Sequence[Formula], projection: Floats | None = None) -> None:
        self.formulas = formulas
        self.needs = tuple(formulas)  # all that it evaluates
        self.lookback = max(formula.lookback for formula in formulas)
        self._projection = projection
        self._batches = [slice(first, first + _BATCH) for first in range(0, len(formulas), _BATCH)]

    @cached_property
    def _programs(self) -> list[Program]:
        return [Program(self.formulas[batch]) for batch in self._batches]

    @property
    def width(self) -> int:
        return len(self.formulas if self._projection is None else self._projection)

    @property
    def row_bytes(self) -> int:
        """The memory that a row takes while it is made."""
        return 4 * (self.width + (0 if self._projection is None else _BATCH))

    def of(self, slab: Slab, every: int = 1, kept: Flags | None = None, price_scale: float = 1.0) -> Floats:
        """The `wanted` rows x columns. A missing value is 0, the day's mean."""
        universe = np.ascontiguousarray(slab.universe[::every])
        cells = np.flatnonzero(self.wanted(slab, every, kept))
        if self._projection is not None:
            return self._projected(self._projection, slab, every, price_scale).take(cells, axis=1).T
        columns = np.empty((len(self.formulas), len(cells)), np.float32)
        for batch, program in zip(self._batches, self._programs, strict=True):
            for number, values in slab.run(program, price_scale=price_scale):
                squash(values[::every], universe).take(cells, out=columns[batch.start + number], mode="clip")
        return columns.T

    @staticmethod
    def wanted(slab: Slab, every: int, kept: Flags | None) -> Flags:
        """The traded members on `every` so many of the slab's days, or those that are `kept` of the panel's stocks."""
        return slab.universe[::every] if kept is None else slab.take(kept)

    def _projected(self, projection: Floats, slab: Slab, every: int, price_scale: float) -> Floats:
        """Columns x all the cells of those days."""
        universe = np.ascontiguousarray(slab.universe[::every])
        columns = np.zeros((len(projection), universe.size), np.float32)
        squashed = np.empty((_BATCH, *universe.shape), np.float32)
        for batch, program in zip(self._batches, self._programs, strict=True):
            for number, values in slab.run(program, price_scale=price_scale):
                squash(values[::every], universe, squashed[number])
            _add_product(columns, projection[:, batch], squashed.reshape(_BATCH, -1))
        return columns


def map_blocks(
    columns: Columns, panel: Panel, days: slice, use: Callable[[slice, Floats], Result], kept: Flags | None = None
) -> list[Result]:
    """`use(rows, values)` for each block: which of the rows of `days` it has, and their rows x columns values.

    The rows are the traded members, or the `kept` among them.
    """
    require_fields(columns.needs, panel)
    wanted = range(*days.indices(len(panel.dates)))
    universe = panel.universe[days]
    kept = universe if kept is None else kept
    edges = row_edges(kept)

    def work(block: slice) -> Result:
        part = wanted[block]
        slab = Slab(panel, slice(part[0], part[-1] + 1), columns.lookback, all_stocks=False)
        return use(slice(edges[block.start], edges[block.stop]), columns.of(slab, wanted.step, kept[block]))

    blocks = list(_blocks(columns.row_bytes * edges, wanted.step * row_edges(universe), SLAB_DAYS // wanted.step))
    with threadpool_limits(1, user_api="blas"):  # the blocks fill the threads
        return parallel_map(work, blocks)


def map_days(columns: Columns, panel: Panel, days: slice, use: Callable[[int, Floats], Result]) -> dict[int, Result]:
    """`use(day, its stocks x columns)` for each day that has stocks, in order."""
    edges = row_edges(panel.universe[days])

    def each_day(rows: slice, values: Floats) -> list[tuple[int, Result]]:
        inside = (edges[:-1] >= rows.start) & (edges[1:] <= rows.stop) & (edges[1:] > edges[:-1])
        found = []
        for number in np.flatnonzero(inside).tolist():
            day = days.start + number
            own_rows = slice(*edges[number : number + 2] - rows.start)
            found.append((day, use(day, values[own_rows].copy(order="F"))))
        done.append(len(values))
        show(sum(done), "")
        return found

    done: list[int] = []
    with progress("scoring", edges[-1]) as show:
        return dict(chain.from_iterable(map_blocks(columns, panel, days, each_day)))


def scores_by_day(columns: Columns, panel: Panel, days: slice, score: Callable[[int, Floats], Floats]) -> Floats:
    """Days x stocks, from `score(day, its stocks x columns)`."""
    scores = np.full(panel.universe[days].shape, np.nan, np.float32)

    def write(day: int, values: Floats) -> None:
        scores[day - days.start, panel.universe[day]] = score(day, values)

    map_days(columns, panel, days, write)
    return scores


def unless_blank(scores: Floats, values: Floats) -> Floats:
    """One day's scores, with NaN for each stock that has none of the stocks x formulas `values`."""
    return np.where(values.any(axis=1), scores, np.float32(np.nan))


def _blocks(bytes_before: Integers, cells_before: Integers, most_days: int) -> Iterator[slice]:
    """Runs of days that are as long as the bounds allow, from the running totals of their rows' bytes and cells."""
    start = 0
    while start < len(bytes_before) - 1:
        stop = min(
            start + most_days,
            int(np.searchsorted(bytes_before, bytes_before[start] + _BLOCK_BYTES, side="right")) - 1,
            int(np.searchsorted(cells_before, cells_before[start] + _SLAB_CELLS, side="right")) - 1,
        )
        stop = max(stop, start + 1)
        yield slice(start, stop)
        start = stop


def _add_product(total: Floats, weights: Floats, values: Floats) -> None:
    """Add `weights` times as many rows of `values`, in parts that stay in the processor's cache."""
    for first in range(0, total.shape[1], _ROWS_IN_CACHE):
        part = slice(first, first + _ROWS_IN_CACHE)
        total[:, part] += weights @ values[: weights.shape[1], part]
