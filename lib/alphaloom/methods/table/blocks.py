"""Many formulas' values, a row for each traded member on each day, in blocks that bound the memory."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from alphaloom.formulas import Formula, require_fields
from alphaloom.formulas.engine import SLAB_DAYS, Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.market.cross_section import squash
from alphaloom.runtime.compiled import Floats, Integers
from alphaloom.runtime.threads import parallel_map

Result = TypeVar("Result")
_BLOCK_BYTES = 1 << 28


def row_edges(panel: Panel, days: slice) -> Integers:
    """Where each day's rows start, and the last one's end."""
    return np.append(0, panel.universe[days].sum(axis=1).cumsum())


def map_blocks(
    formulas: Sequence[Formula], panel: Panel, days: slice, use: Callable[[slice, Floats], Result]
) -> list[Result]:
    """`use(rows, values)` for each block: which of the rows of `days` it has, and their rows x formulas values."""
    require_fields(formulas, panel)
    program, lookback = Program(formulas), max(formula.lookback for formula in formulas)
    wanted, edges = range(*days.indices(len(panel.dates))), row_edges(panel, days)
    day_bytes = 4 * len(formulas) * np.diff(edges).max(initial=1)
    span = int(max(1, min(_BLOCK_BYTES // day_bytes, SLAB_DAYS // wanted.step)))

    def work(first: int) -> Result:
        part = wanted[first : first + span]
        slab = Slab(panel, slice(part[0], part[-1] + 1), lookback, all_stocks=False)
        values = squashed(slab, program, len(formulas), wanted.step)
        return use(slice(edges[first], edges[first + len(part)]), values.T)

    return parallel_map(work, range(0, len(wanted), span))


def squashed(slab: Slab, program: Program, count: int, every: int = 1, price_scale: float = 1.0) -> Floats:
    """Formulas x rows. A missing value is 0, the day's mean."""
    universe = np.ascontiguousarray(slab.universe[::every])
    cells = np.flatnonzero(universe)
    out = np.empty((count, len(cells)), np.float32)
    for number, values in slab.run(program, price_scale=price_scale):
        squash(values[::every], universe).take(cells, out=out[number], mode="clip")
    return out
