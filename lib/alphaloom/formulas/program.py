"""Formulas as a list of steps, in which a shared subformula is computed once and buffers are reused."""

from collections.abc import Sequence
from typing import NamedTuple

from alphaloom.formulas.tree import Call, Constant, Field, Formula


class Step(NamedTuple):
    """`history` is the rows that it must have before the first day, and `results` the formulas that it finishes."""

    node: Formula
    history: int
    operands: tuple[int, ...]
    buffer: int
    results: list[int]


class Program:
    """Steps name their operands by position. Only a field has no buffer."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self._positions: dict[Formula, int] = {}
        self._nodes: list[tuple[Formula, tuple[int, ...]]] = []
        roots = [self._add(formula) for formula in formulas]
        history, last_use = [0] * len(self._nodes), list(range(len(self._nodes)))
        for position, (node, operands) in reversed(list(enumerate(self._nodes))):
            for operand in operands:
                assert isinstance(node, Call)
                history[operand] = max(history[operand], history[position] + node.operator.lookback(node.days))
                last_use[operand] = max(last_use[operand], position)

        self.steps: list[Step] = []
        free, made = list[int](), 0
        for position, (node, operands) in enumerate(self._nodes):
            buffer = -1 if isinstance(node, Field) else free.pop() if free else made
            made = max(made, buffer + 1)
            self.steps.append(Step(node, history[position], operands, buffer, []))
            done = [self.steps[used].buffer for used in {*operands, position} if last_use[used] == position]
            free += [buffer for buffer in done if buffer >= 0]
        for number, root in enumerate(roots):
            self.steps[root].results.append(number)
        self.is_operand = [last > position for position, last in enumerate(last_use)]

    def _add(self, node: Formula) -> int:
        if node not in self._positions:
            operands = node.operands if isinstance(node, Call) else ()
            # A cell's kernel takes a constant as one row, so that one needs no step.
            inline = isinstance(node, Call) and node.operator.axis == "cell"
            needed = tuple(self._add(operand) for operand in operands if not (inline and isinstance(operand, Constant)))
            self._positions[node] = len(self._nodes)
            self._nodes.append((node, needed))
        return self._positions[node]
