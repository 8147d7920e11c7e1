"""Formula values on a panel.

1. The days are cut into slabs of about a year. A slab keeps only the stocks that are members
   during it, so it skips the cells that nobody needs and fits in the processor's cache.
2. Formulas become one program, whose steps each compute just the rows that later steps need:
   the slab's days plus the look-back above them. Rows before the data starts are missing.
3. Results go into buffers that each thread reuses, and slabs are spread over the threads.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from alphaloom.formulas.program import Program
from alphaloom.formulas.tree import Call, Constant, Field, Formula
from alphaloom.market.panel import Panel
from alphaloom.runtime.compiled import Flags, Floats, Integers, kernel
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.threads import parallel_map

SLAB_DAYS = 256


def evaluate(formula: Formula, panel: Panel, days: slice | None = None, *, all_stocks: bool = False) -> Floats:
    """Days x stocks values for each day's members, or with `all_stocks` for the others too."""
    return Engine(panel, formula.lookback, days, all_stocks=all_stocks).values([formula])[0]


def require_fields(formulas: Iterable[Formula], panel: Panel) -> None:
    for formula in formulas:
        for name in sorted(formula.fields - panel.fields.keys()):
            known = ", ".join(f"${field}" for field in panel.fields)
            remedy = "Name other columns in data.fields."
            if name == "vwap":
                remedy = "A vwap needs a vwap column, or an amount on the prices' basis."
            raise InputError(f"{formula} needs ${name}, which the data lacks. It has {known}. {remedy}")


class Engine:
    """Evaluates any number of formulas on some days of a panel, gathering each field only once."""

    def __init__(self, panel: Panel, lookback: int, days: slice | None = None, *, all_stocks: bool = False) -> None:
        self.panel, self.lookback = panel, lookback
        self.days = slice(*(days or slice(None)).indices(len(panel.dates))[:2])
        self.shape = (self.days.stop - self.days.start, len(panel.symbols))
        self.slabs = [
            Slab(panel, slice(start, min(start + SLAB_DAYS, self.days.stop)), lookback, all_stocks)
            for start in range(self.days.start, self.days.stop, SLAB_DAYS)
        ]

    def program(self, formulas: Sequence[Formula]) -> Program:
        require_fields(formulas, self.panel)
        if any(formula.lookback > self.lookback for formula in formulas):
            raise ValueError(f"this engine holds only {self.lookback} days of look-back")
        return Program(formulas)

    def values(self, formulas: Sequence[Formula], out: Floats | None = None) -> Floats:
        """Formulas x days x stocks."""
        program = self.program(formulas)
        grids = np.empty((len(formulas), *self.shape), np.float32) if out is None else out

        def fill(slab: Slab) -> None:
            targets = grids[:, self.rows(slab)]
            for number, values in slab.run(program, targets if slab.is_whole else None):
                slab.place(values, slab.shown, targets[number])

        parallel_map(fill, self.slabs)
        return grids

    def rows(self, slab: "Slab") -> slice:
        """Where a slab's days lie in a grid."""
        return slice(slab.days.start - self.days.start, slab.days.stop - self.days.start)


class Slab:
    def __init__(self, panel: Panel, days: slice, lookback: int, all_stocks: bool) -> None:
        self.panel, self.days, self.lookback = panel, days, lookback
        history = slice(max(0, days.start - lookback), days.stop)
        wanted = panel.traded[history].any(axis=0)
        if not all_stocks:
            wanted &= panel.member[history].any(axis=0)  # a leaver still counts in the earlier days' ranks
        self.stocks = np.flatnonzero(wanted)
        self.shape = (days.stop - days.start, len(self.stocks))
        self.shown = self.take(panel.member[days]) | all_stocks
        self.is_whole = bool(wanted.all() and self.shown.all())
        self._universe = self._gather(panel.universe, False)
        self._fields: dict[str, Floats] = {}

    @property
    def universe(self) -> Flags:
        return self._universe[self.lookback :]

    def take(self, grid: np.ndarray) -> np.ndarray:
        """This slab's stocks, from rows of all the panel's."""
        return grid.take(self.stocks, axis=1)

    def place(self, values: Floats, shown: Flags, rows: Floats) -> None:
        """The reverse of `take`, with NaN wherever nothing is shown."""
        _scatter(values, shown, self.stocks, rows)

    def run(
        self, program: Program, targets: Floats | None = None, price_scale: float = 1.0
    ) -> Iterator[tuple[int, Floats]]:
        """Each formula's number and values, which the next step may overwrite.

        One that can be computed straight into its row of `targets` is, and is not yielded.
        """
        (days, stocks), computed = self.shape, list[Floats]()
        with np.errstate(all="ignore"):
            for (node, history, operands, buffer, results), is_operand in zip(
                program.steps, program.is_operand, strict=True
            ):
                if isinstance(node, Field):
                    out = self._field(node.name)
                    out = out if price_scale == 1 else out * np.float32(price_scale**node.power)
                elif targets is not None and not is_operand:
                    out, results = targets[results[0]], results[1:]
                else:
                    out = _buffers.get(buffer, days + history, stocks)
                if isinstance(node, Constant):
                    out.fill(node.value)
                elif isinstance(node, Call):
                    self._apply(node, [computed[operand] for operand in operands], out)
                computed.append(out)
                for number in results:
                    yield number, out[-days:]

    def _apply(self, node: Call, operands: list[Floats], out: Floats) -> None:
        operator = node.operator
        rows = len(out) + operator.lookback(node.days)
        arguments: list[Floats | Flags | float] = [values[-rows:] for values in operands]
        if operator.axis == "cell":
            for position, operand in enumerate(node.operands):
                if isinstance(operand, Constant):
                    arguments.insert(position, np.full((1, out.shape[1]), operand.value, np.float32))
        elif operator.axis == "stocks":
            arguments.append(self._universe[-rows:])
        else:
            arguments += [node.days, node.level] if operator.takes_level else [node.days]
        operator.kernel(*arguments, out)

    def _field(self, name: str) -> Floats:
        if name not in self._fields:
            self._fields[name] = self._gather(self.panel.fields[name], np.nan)
        return self._fields[name]

    def _gather(self, source: np.ndarray, before_data: float) -> np.ndarray:
        known = source[max(0, self.days.start - self.lookback) : self.days.stop]
        block = np.empty((self.lookback + self.shape[0], self.shape[1]), source.dtype)
        block[: -len(known)] = before_data
        known.take(self.stocks, axis=1, out=block[-len(known) :], mode="clip")
        return block


@kernel
def _scatter(values: Floats, shown: Flags, stocks: Integers, rows: Floats) -> None:
    missing = np.float32(np.nan)
    for t in range(len(rows)):
        if len(stocks) == rows.shape[1]:
            for s in range(len(stocks)):
                rows[t, s] = values[t, s] if shown[t, s] else missing
        else:
            rows[t].fill(missing)
            for s in range(len(stocks)):
                rows[t, np.uint64(stocks[s])] = values[t, s] if shown[t, s] else missing


class _Buffers(threading.local):
    def __init__(self) -> None:
        self.flat: dict[int, Floats] = {}

    def get(self, number: int, rows: int, columns: int) -> Floats:
        if number not in self.flat or self.flat[number].size < rows * columns:
            self.flat[number] = np.empty(rows * columns, np.float32)
        return self.flat[number][: rows * columns].reshape(rows, columns)


_buffers = _Buffers()
