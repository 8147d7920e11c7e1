"""Formula values on a panel.

1. The days are cut into slabs of about a year. A slab keeps only the stocks that are members
   during it, so it skips the cells that nobody needs and fits in the processor's cache.
2. Each node is computed for just the rows its parent needs: the slab's days plus the look-back
   above it. Rows before the data starts are missing.
3. Results go into buffers that each thread reuses, and slabs are spread over the threads.
"""

import threading
from collections.abc import Iterable, Sequence

import numpy as np

from alphaloom.formulas.tree import Constant, Field, Formula
from alphaloom.market.panel import Panel
from alphaloom.runtime.compiled import Flags, Floats
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.threads import parallel_map

SLAB_DAYS = 256


def evaluate(formula: Formula, panel: Panel, days: slice | None = None, *, all_stocks: bool = False) -> Floats:
    """Days x stocks values for each day's members, or with `all_stocks` for the others too."""
    return Engine(panel, formula.lookback, days, all_stocks=all_stocks).values(formula)


def require_fields(formulas: Iterable[Formula], panel: Panel) -> None:
    for formula in formulas:
        for name in sorted(formula.fields - panel.fields.keys()):
            known = ", ".join(f"${field}" for field in panel.fields)
            remedy = " A vwap needs a vwap column, or an amount on the prices' basis." if name == "vwap" else ""
            raise InputError(f"{formula} needs ${name}, which the data lacks. It has {known}.{remedy}")


class Engine:
    """Evaluates any number of formulas on some days of a panel, gathering each field only once."""

    def __init__(self, panel: Panel, lookback: int, days: slice | None = None, *, all_stocks: bool = False) -> None:
        self.panel, self.lookback, self.all_stocks = panel, lookback, all_stocks
        self.days = slice(*(days or slice(None)).indices(len(panel.dates))[:2])
        self.slabs = [
            Slab(panel, slice(start, min(start + SLAB_DAYS, self.days.stop)), lookback, all_stocks)
            for start in range(self.days.start, self.days.stop, SLAB_DAYS)
        ]

    def check(self, formulas: Sequence[Formula]) -> None:
        require_fields(formulas, self.panel)
        if any(formula.lookback > self.lookback for formula in formulas):
            raise ValueError(f"this engine holds only {self.lookback} days of look-back")

    def values(self, formula: Formula) -> Floats:
        self.check([formula])
        grid = self.blank_grid()
        parallel_map(lambda slab: self.place(slab, slab.values(formula), grid), self.slabs)
        if not self.all_stocks:
            np.copyto(grid, np.nan, where=~self.panel.member[self.days])
        return grid

    def blank_grid(self) -> Floats:
        return np.full((self.days.stop - self.days.start, len(self.panel.symbols)), np.nan, np.float32)

    def rows(self, slab: "Slab") -> slice:
        """Where a slab's days lie in a grid."""
        return slice(slab.days.start - self.days.start, slab.days.stop - self.days.start)

    def place(self, slab: "Slab", values: Floats, grid: Floats) -> None:
        grid[self.rows(slab), slab.columns] = values


class Slab:
    def __init__(self, panel: Panel, days: slice, lookback: int, all_stocks: bool) -> None:
        self.panel, self.days, self.lookback = panel, days, lookback
        history = slice(max(0, days.start - lookback), days.stop)
        wanted = panel.traded[history].any(axis=0)
        if not all_stocks:
            wanted &= panel.member[history].any(axis=0)  # a leaver still counts in the earlier days' ranks
        stocks = np.flatnonzero(wanted)
        self.columns = slice(None) if wanted.all() else stocks  # a slice copies several times faster
        self.shape = (days.stop - days.start, len(stocks))
        self._universe = self._gather(panel.universe, False)
        self._fields: dict[str, Floats] = {}

    @property
    def universe(self) -> Flags:
        return self._universe[self.lookback :]

    def values(self, formula: Formula, price_scale: float = 1.0) -> Floats:
        """The formula on this slab, in a buffer that the thread's next call overwrites."""
        with np.errstate(all="ignore"):
            return self._compute(formula, self.shape[0], 0, price_scale)

    def _compute(self, node: Formula, rows: int, buffer: int, price_scale: float) -> Floats:
        """The node's last `rows` rows. It may overwrite the buffers from `buffer` up."""
        if isinstance(node, Field):
            values = self._field(node.name)[-rows:]
            return values if price_scale == 1 else values * np.float32(price_scale**node.power)
        out = _buffers.get(buffer, rows, self.shape[1])
        if isinstance(node, Constant):
            out.fill(node.value)
            return out
        operator = node.operator
        operand_rows = rows + operator.lookback(node.days)
        arguments: list[Floats | Flags | int] = [
            self._compute(operand, operand_rows, buffer + 1 + position, price_scale)
            for position, operand in enumerate(node.operands)
        ]
        if operator.takes_days:
            arguments.append(node.days)
        elif operator.axis == "stocks":
            arguments.append(self._universe[-rows:])
        operator.kernel(*arguments, out)
        return out

    def _field(self, name: str) -> Floats:
        if name not in self._fields:
            self._fields[name] = self._gather(self.panel.fields[name], np.nan)
        return self._fields[name]

    def _gather(self, source: np.ndarray, before_data: float) -> np.ndarray:
        known = source[max(0, self.days.start - self.lookback) : self.days.stop, self.columns]
        block = np.full((self.lookback + self.shape[0], self.shape[1]), before_data, source.dtype)
        block[-len(known) :] = known
        return block


class _Buffers(threading.local):
    def __init__(self) -> None:
        self.flat: dict[int, Floats] = {}

    def get(self, number: int, rows: int, columns: int) -> Floats:
        if number not in self.flat or self.flat[number].size < rows * columns:
            self.flat[number] = np.empty(rows * columns, np.float32)
        return self.flat[number][: rows * columns].reshape(rows, columns)


_buffers = _Buffers()
