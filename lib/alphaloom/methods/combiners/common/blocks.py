"""Many formulas' values, a row for each traded member on each day, in blocks that bound the memory."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.console import progress
from alphaloom.evaluation.signal import row_edges
from alphaloom.formulas import Formula, require_fields
from alphaloom.formulas.engine import SLAB_DAYS, Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.market.cross_section import squash
from alphaloom.types import Floats

Result = TypeVar("Result")
_BLOCK_BYTES = 1 << 28


def map_blocks(
    formulas: Sequence[Formula], panel: Panel, days: slice, use: Callable[[slice, Floats], Result]
) -> list[Result]:
    """`use(rows, values)` for each block: which of the rows of `days` it has, and their rows x formulas values."""
    require_fields(formulas, panel)
    program = Program(formulas)
    lookback = max(formula.lookback for formula in formulas)
    wanted = range(*days.indices(len(panel.dates)))
    edges = row_edges(panel.universe[days])
    day_bytes = 4 * len(formulas) * np.diff(edges).max(initial=1)
    span = int(max(1, min(_BLOCK_BYTES // day_bytes, SLAB_DAYS // wanted.step)))

    def work(first: int) -> Result:
        part = wanted[first : first + span]
        slab = Slab(panel, slice(part[0], part[-1] + 1), lookback, all_stocks=False)
        values = squashed(slab, program, len(formulas), wanted.step)
        return use(slice(edges[first], edges[first + len(part)]), values.T)

    return parallel_map(work, range(0, len(wanted), span))


def map_days(
    formulas: Sequence[Formula], panel: Panel, days: slice, use: Callable[[int, Floats], Result]
) -> dict[int, Result]:
    """`use(day, its stocks x formulas values)`, for each day that has stocks, in order."""
    edges = row_edges(panel.universe[days])

    def each_day(rows: slice, values: Floats) -> list[tuple[int, Result]]:
        inside = (edges[:-1] >= rows.start) & (edges[1:] <= rows.stop) & (edges[1:] > edges[:-1])
        found = []
        for number in np.flatnonzero(inside).tolist():
            day = days.start + number
            own_rows = slice(*edges[number : number + 2] - rows.start)
            found.append((day, use(day, np.ascontiguousarray(values[own_rows]))))
        done.append(len(values))
        show(sum(done), "")
        return found

    done: list[int] = []
    with progress("scoring", edges[-1]) as show:
        return dict(chain.from_iterable(map_blocks(formulas, panel, days, each_day)))


def scores_by_day(
    formulas: Sequence[Formula], panel: Panel, days: slice, score: Callable[[int, Floats], Floats]
) -> Floats:
    """Days x stocks, from `score(day, its stocks x formulas values)`."""
    scores = np.full(panel.universe[days].shape, np.nan, np.float32)
    for day, own in map_days(formulas, panel, days, score).items():
        scores[day - days.start, panel.universe[day]] = own
    return scores


def unless_blank(scores: Floats, values: Floats) -> Floats:
    """One day's scores, with NaN for each stock that has none of the stocks x formulas `values`."""
    return np.where(values.any(axis=1), scores, np.float32(np.nan))


def squashed(slab: Slab, program: Program, count: int, every: int = 1, price_scale: float = 1.0) -> Floats:
    """Formulas x rows. A missing value is 0, the day's mean."""
    universe = np.ascontiguousarray(slab.universe[::every])
    cells = np.flatnonzero(universe)
    out = np.empty((count, len(cells)), np.float32)
    for number, values in slab.run(program, price_scale=price_scale):
        squash(values[::every], universe).take(cells, out=out[number], mode="clip")
    return out
