"""Formula values on a panel.

1. The days are cut into slabs of about a year. A slab keeps only the stocks that are members
   during it, so it skips the cells that nobody needs and fits in the processor's cache.
2. Formulas become one program, whose steps each compute just the rows that later steps need:
   the slab's days plus the look-back above them. Rows before the data starts are missing.
3. Steps see each stock's bars with its gaps closed up, and results go back on the calendar (see `gaps`).
4. Results go into buffers that each thread reuses, and slabs are spread over the threads.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from alphaloom.formulas.gaps import MAX_SKIPPED, Gaps, gap_days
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
    """Refuse a formula that reads a field which the panel lacks."""
    for formula in formulas:
        if missing := formula.fields - panel.fields.keys():
            name = min(missing)
            known = ", ".join(f"${field}" for field in panel.fields)
            remedy = "Name other columns in data.fields."
            if name == "vwap":
                remedy = "A vwap needs a vwap column, or an amount on the prices' basis."
            raise InputError(f"{formula} needs ${name}, which the data lacks. It has {known}. {remedy}")


class Engine:
    """Evaluates any number of formulas on some days of a panel, gathering each field only once."""

    def __init__(self, panel: Panel, lookback: int, days: slice | None = None, *, all_stocks: bool = False) -> None:
        self.panel = panel
        self.lookback = lookback
        self.days = slice(*(days or slice(None)).indices(len(panel.dates))[:2])
        self.shape = (self.days.stop - self.days.start, len(panel.symbols))
        self.slabs = [
            Slab(panel, slice(start, min(start + SLAB_DAYS, self.days.stop)), lookback, all_stocks)
            for start in range(self.days.start, self.days.stop, SLAB_DAYS)
        ]

    def program(self, formulas: Sequence[Formula]) -> Program:
        """The formulas' steps, for `Slab.run`."""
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
    """Some consecutive days of the stocks that matter on them, ready for formulas that look back `lookback` bars.

    `stocks` are its columns' places in the panel, `universe` flags each day's traded members, and
    `shown` the cells that a caller wants.
    """

    def __init__(self, panel: Panel, days: slice, lookback: int, all_stocks: bool) -> None:
        self.panel = panel
        self.days = days
        self._all_stocks = all_stocks
        self._skipped = self._most_skipped(lookback)
        self._history = lookback + self._skipped
        self.stocks = np.flatnonzero(self._stocks_that_matter(self._history))
        self.shape = (days.stop - days.start, len(self.stocks))
        self.shown = self.take(panel.member[days]) | all_stocks
        self.is_whole = bool(len(self.stocks) == len(panel.symbols) and self.shown.all())
        self._universe = self._gather(panel.universe, False)
        self.universe = self._universe[-self.shape[0] :]
        self._gaps = Gaps(self._gather(panel.traded, False), self.shape[0])
        self._fields: dict[str, Floats] = {}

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
        days, stocks = self.shape
        histories = program.histories(self._skipped)
        if max(histories, default=0) > self._history:
            yield from self._run_further_back(program, price_scale)
            return
        computed: list[Floats] = []
        with np.errstate(all="ignore"):
            for (node, operands, buffer, is_operand, results), history in zip(program.steps, histories, strict=True):
                is_last_use = not (is_operand or isinstance(node, Field))
                waiting = results
                if isinstance(node, Field):
                    out = self._field(node.name)
                    out = out if price_scale == 1 else out * np.float32(price_scale**node.power)
                elif targets is not None and is_last_use:
                    out = targets[results[0]]
                    waiting = results[1:]
                else:
                    out = _buffers.get(buffer, days + history, stocks)
                if isinstance(node, Constant):
                    out.fill(node.value)
                elif isinstance(node, Call):
                    self._apply(node, [computed[operand] for operand in operands], out)
                computed.append(out)
                if results:
                    values = self._on_calendar(node, out[-days:], "result", in_place=is_last_use)
                    for number in waiting:
                        yield number, values

    def _run_further_back(self, program: Program, price_scale: float) -> Iterator[tuple[int, Floats]]:
        """A slab holds enough days for one window over ranks. Each further one can skip as many days again."""
        wider = Slab(self.panel, self.days, max(program.histories(MAX_SKIPPED)), self._all_stocks)
        columns = np.searchsorted(wider.stocks, self.stocks)
        for number, values in wider.run(program, price_scale=price_scale):
            yield number, values.take(columns, axis=1)

    def _apply(self, node: Call, operands: list[Floats], out: Floats) -> None:
        operator = node.operator
        rows = len(out) + operator.lookback(node.days)
        arguments = [values[-rows:] for values in operands]
        if operator.axis == "cell":
            for position, operand in enumerate(node.operands):
                if isinstance(operand, Constant):
                    arguments.insert(position, np.full((1, out.shape[1]), operand.value, np.float32))
            operator.kernel(*arguments, out)
        elif operator.axis == "stocks":
            self._apply_across_stocks(node, arguments, out)
        elif operator.takes_level:
            operator.kernel(*arguments, node.days, node.level, out)
        else:
            operator.kernel(*arguments, node.days, out)

    def _apply_across_stocks(self, node: Call, operands: list[Floats], out: Floats) -> None:
        by_day = [
            self._on_calendar(operand, values, f"operand {position}")
            for position, (operand, values) in enumerate(zip(node.operands, operands, strict=True))
        ]
        result = _buffers.get("across stocks", *out.shape) if self._gaps else out
        node.operator.kernel(*by_day, self._universe[-len(out) :], result)
        if self._gaps:
            self._gaps.close(result, out)

    def _on_calendar(self, node: Formula, values: Floats, buffer: str, *, in_place: bool = False) -> Floats:
        if not self._gaps:
            return values
        out = values if in_place else _buffers.get(buffer, *values.shape)
        self._gaps.open(values, node.lookback, out)
        return out

    def _field(self, name: str) -> Floats:
        if name not in self._fields:
            by_day = self._gather(self.panel.fields[name], np.nan)
            closed_up = by_day
            if self._gaps:
                closed_up = np.empty_like(by_day)
                self._gaps.close(by_day, closed_up)
            self._fields[name] = closed_up
        return self._fields[name]

    def _since(self, history: int) -> slice:
        return slice(max(0, self.days.start - history), self.days.stop)

    def _stocks_that_matter(self, history: int) -> Flags:
        """One that has left still counts in the earlier days' ranks."""
        traded = self.panel.traded[self._since(history)].any(axis=0)
        return traded if self._all_stocks else traded & self.panel.member[self._since(history)].any(axis=0)

    def _most_skipped(self, lookback: int) -> int:
        """The most days that a stock can have skipped on its way back from the slab's first day."""
        before = slice(self._since(lookback + 2 * MAX_SKIPPED).start, self.days.start)
        skipped = gap_days(self.panel.traded[before]).sum(axis=0, dtype=np.int32)
        return min(MAX_SKIPPED, int(skipped[self._stocks_that_matter(lookback + MAX_SKIPPED)].max(initial=0)))

    def _gather(self, source: np.ndarray, before_data: float) -> np.ndarray:
        """Calendar rows, from as far back as the bars that fill the slab's history can lie."""
        depth = self._history + self._skipped
        known = source[self._since(depth)]
        block = np.empty((depth + self.shape[0], self.shape[1]), source.dtype)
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
    """Each thread's scratch grids: a program's by number, and the engine's own by name."""

    def __init__(self) -> None:
        self.flat: dict[int | str, Floats] = {}

    def get(self, key: int | str, rows: int, columns: int) -> Floats:
        if key not in self.flat or self.flat[key].size < rows * columns:
            self.flat[key] = np.empty(rows * columns, np.float32)
        return self.flat[key][: rows * columns].reshape(rows, columns)


_buffers = _Buffers()
