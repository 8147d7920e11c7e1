"""Formulas as a list of steps, in which a shared subformula is computed once and buffers are reused."""

from collections.abc import Sequence
from typing import NamedTuple

from alphaloom.formulas.tree import Call, Constant, Field, Formula


class Step(NamedTuple):
    """One node to compute, from the steps at the positions in `operands`. A field has no buffer.

    `results` are the numbers of the formulas that it finishes, and `is_operand` says that a later step reads it.
    """

    node: Formula
    operands: tuple[int, ...]
    buffer: int
    is_operand: bool
    results: list[int]


class Program:
    """The steps that compute some formulas, with every operand before its users."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self._positions: dict[Formula, int] = {}
        self._nodes: list[tuple[Formula, tuple[int, ...]]] = []
        self._histories: dict[int, list[int]] = {}
        roots = [self._add(formula) for formula in formulas]
        last_use = list(range(len(self._nodes)))
        for position, (_, operands) in enumerate(self._nodes):
            for operand in operands:
                last_use[operand] = position

        self.steps: list[Step] = []
        free: list[int] = []
        made = 0
        for position, (node, operands) in enumerate(self._nodes):
            if isinstance(node, Field):
                buffer = -1
            elif free:
                buffer = free.pop()
            else:
                buffer = made
                made += 1
            self.steps.append(Step(node, operands, buffer, last_use[position] > position, []))
            done = [self.steps[used].buffer for used in {*operands, position} if last_use[used] == position]
            free += [buffer for buffer in done if buffer >= 0]
        for number, root in enumerate(roots):
            self.steps[root].results.append(number)

    def histories(self, skipped: int) -> list[int]:
        """How many rows each step needs before the first day, if a stock may have skipped that many days."""
        if skipped not in self._histories:
            history = [0] * len(self.steps)
            for position, (node, operands) in reversed(list(enumerate(self._nodes))):
                if not isinstance(node, Call):
                    continue
                if node.operator.axis == "stocks" and history[position]:
                    history[position] += skipped  # it works on the calendar, where those bars lie further back
                for operand in operands:
                    history[operand] = max(history[operand], history[position] + node.operator.lookback(node.days))
            self._histories[skipped] = history
        return self._histories[skipped]

    def _add(self, node: Formula) -> int:
        if node not in self._positions:
            operands = node.operands if isinstance(node, Call) else ()
            # A cell's kernel takes a constant as one row, so that one needs no step.
            inline = isinstance(node, Call) and node.operator.axis == "cell"
            needed = tuple(self._add(operand) for operand in operands if not (inline and isinstance(operand, Constant)))
            self._positions[node] = len(self._nodes)
            self._nodes.append((node, needed))
        return self._positions[node]
