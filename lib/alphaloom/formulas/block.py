"""Running a program's steps on some days and stocks, under the gap rule."""

import threading
from collections.abc import Iterator

import numpy as np

from alphaloom.formulas.fields import read_field
from alphaloom.formulas.gaps import Gaps
from alphaloom.formulas.program import Program
from alphaloom.formulas.tree import Call, Constant, Field, Formula
from alphaloom.market.panel import Panel
from alphaloom.market.units import as_quoted
from alphaloom.types import Floats, Integers


class Block:
    """Some stocks' fields with their gaps closed up: their bars on `days`, and `history` earlier ones.

    `skipped` is the most untraded days that can lie among those earlier bars.
    """

    def __init__(self, panel: Panel, days: slice, stocks: Integers, history: int, skipped: int) -> None:
        self.stocks = stocks
        self.history = history
        self._panel = panel
        self._days = days
        self._day_count = days.stop - days.start
        self.skipped = skipped
        self._universe = self._gather(panel.universe, False)
        self._gaps = Gaps(self._gather(panel.traded, False), self._day_count)
        self._fields: dict[Field, Floats] = {}

    def run(self, program: Program, targets: Floats | None, price_scale: float) -> Iterator[tuple[int, Floats]]:
        """As `Slab.run`, for this block's stocks."""
        days = self._day_count
        computed: list[Floats] = []
        with np.errstate(all="ignore"):
            for step, history in zip(program.steps, program.histories(self.skipped), strict=True):
                node, operands, buffer, is_operand, results = step
                to_yield = results
                if isinstance(node, Field):
                    out = self._field(node)
                    out = out if price_scale == 1 else out * np.float32(price_scale ** _price_power(node))
                elif targets is not None and not is_operand:
                    out = targets[results[0]]
                    to_yield = results[1:]
                else:
                    out = _buffers.get(buffer, days + history, len(self.stocks))
                if isinstance(node, Call):
                    self._apply(node, [computed[operand] for operand in operands], out)
                elif isinstance(node, Constant):
                    out.fill(node.value)
                computed.append(out)
                if results:
                    is_spare = not (is_operand or isinstance(node, Field))
                    values = self._on_calendar(node, out[-days:], "result", in_place=is_spare)
                    for number in to_yield:
                        yield number, values

    def free_fields(self) -> None:
        self._fields.clear()

    def _apply(self, node: Call, operands: list[Floats], out: Floats) -> None:
        operator = node.operator
        rows = len(out) + operator.lookback(node.days)
        operands = [values[-rows:] for values in operands]
        if operator.axis == "stocks":
            self._apply_across_stocks(node, operands, out)
            return
        if len(operands) < operator.arity:  # constants, which have no step
            for position, operand in enumerate(node.operands):
                if isinstance(operand, Constant):
                    operands.insert(position, np.full((1, out.shape[1]), operand.value, np.float32))
        operator.compute(operands, out, node.days, node.level)
        if operator.fills_missing:  # it waits for its look-back too, or a longer file could give another value
            close = self._field(Field("close"))
            out[np.isnan(close[: len(close) - node.lookback][-len(out) :])] = np.nan

    def _apply_across_stocks(self, node: Call, operands: list[Floats], out: Floats) -> None:
        by_day = [
            self._on_calendar(operand, values, f"operand {position}")
            for position, (operand, values) in enumerate(zip(node.operands, operands, strict=True))
        ]
        result = _buffers.get("across stocks", *out.shape) if self._gaps.are_any else out
        node.operator.compute(by_day, result, among=self._universe[-len(out) :])
        if self._gaps.are_any:
            self._gaps.close(result, out)

    def _on_calendar(self, node: Formula, values: Floats, buffer: str, *, in_place: bool = False) -> Floats:
        if not self._gaps.are_any:
            return values
        out = values if in_place else _buffers.get(buffer, *values.shape)
        self._gaps.open(values, node.lookback, out)
        return out

    def _field(self, field: Field) -> Floats:
        if field not in self._fields:
            values = read_field(field, self._panel, self._gather)
            if self._gaps.are_any:
                closed_up = _buffers.get("field", *values.shape)
                self._gaps.close(values, closed_up)
                values = closed_up[self.skipped :].copy()
            self._fields[field] = values
        return self._fields[field]

    def _gather(self, source: np.ndarray, before_data: float) -> np.ndarray:
        """Calendar rows, from as far back as the earlier bars can lie."""
        depth = self.history + self.skipped
        known = source[max(0, self._days.start - depth) : self._days.stop]
        rows = np.empty((depth + self._day_count, len(self.stocks)), source.dtype)
        rows[: -len(known)] = before_data
        known.take(self.stocks, axis=1, out=rows[-len(known) :], mode="clip")
        return rows


def _price_power(field: Field) -> int:
    return Field(field.name.removeprefix(as_quoted(""))).power


class _Buffers(threading.local):
    """Each thread's scratch grids: a program's by number, and a block's own by name."""

    def __init__(self) -> None:
        self.flat: dict[int | str, Floats] = {}

    def get(self, key: int | str, rows: int, columns: int) -> Floats:
        if key not in self.flat or self.flat[key].size < rows * columns:
            self.flat[key] = np.empty(rows * columns, np.float32)
        return self.flat[key][: rows * columns].reshape(rows, columns)


_buffers = _Buffers()
