"""Formulas as a list of steps, in which a shared subformula is computed once and buffers are reused."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from alphaloom.formulas.fields import expanded
from alphaloom.formulas.levels import Levels
from alphaloom.formulas.needs import require_fields
from alphaloom.formulas.tree import Call, Constant, Field, Formula
from alphaloom.market.panel import FIELD_POWERS, Panel

_Nodes = dict[Formula, tuple[int, tuple[int, ...]]]  # each node's position, and its operands'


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
    """Some formulas, and the plan for computing them together."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self._formulas = list(formulas)
        self._histories: dict[int, list[int]] = {}
        self._restated: dict[object, Program] = {}

    def restated_for(self, panel: Panel) -> "Program":
        """The program that gives these formulas' values on that panel, with their levels as they were quoted."""
        if self._is_scale_free:
            return self
        key = (tuple(panel.fields), tuple(panel.units.items()), panel.has_levels, panel.keeps_own_levels)
        if key not in self._restated:
            require_fields(self._formulas, panel)
            formulas = [expanded(formula, panel.fields) for formula in self._formulas]
            if not panel.keeps_own_levels:
                formulas = list(map(Levels(panel.units).quoted, formulas))
            self._restated[key] = Program(formulas)
        return self._restated[key]

    @cached_property
    def _is_scale_free(self) -> bool:
        """Whether its formulas read only the bars, and ignore their levels."""
        return all(formula.power == 0 and formula.fields <= FIELD_POWERS.keys() for formula in self._formulas)

    @cached_property
    def steps(self) -> list[Step]:
        """Every operand comes before its users."""
        nodes: _Nodes = {}
        roots = [_add(formula, nodes) for formula in self._formulas]
        last_use = list(range(len(nodes)))
        for position, operands in nodes.values():
            for operand in operands:
                last_use[operand] = position

        steps: list[Step] = []
        free: list[int] = []
        made = 0
        for node, (position, operands) in nodes.items():
            if isinstance(node, Field):
                buffer = -1
            elif free:
                buffer = free.pop()
            else:
                buffer = made
                made += 1
            steps.append(Step(node, operands, buffer, last_use[position] > position, []))
            done = [steps[used].buffer for used in {*operands, position} if last_use[used] == position]
            free += [buffer for buffer in done if buffer >= 0]
        for number, root in enumerate(roots):
            steps[root].results.append(number)
        return steps

    @cached_property
    def uses_earlier_cross_sections(self) -> bool:
        """Whether a window or lag lies over an operator across stocks, as in `Mean(Rank(x),20d)`."""
        return any(map(_uses_earlier_cross_sections, self._formulas))

    @cached_property
    def split(self) -> list[tuple[list[int], "Program"]]:
        """The numbers and program of the formulas that use no earlier cross-section, and of those that do."""
        parts: tuple[list[int], list[int]] = ([], [])
        for number, formula in enumerate(self._formulas):
            parts[_uses_earlier_cross_sections(formula)].append(number)
        return [(numbers, Program([self._formulas[number] for number in numbers])) for numbers in parts]

    def history(self, skipped: int) -> int:
        """The longest of the `histories`."""
        return max(self.histories(skipped), default=0)

    def histories(self, skipped: int) -> list[int]:
        """How many rows each step needs before the first day, if a stock may have skipped that many days."""
        if skipped not in self._histories:
            history = [0] * len(self.steps)
            for position, (node, operands, *_) in reversed(list(enumerate(self.steps))):
                if not isinstance(node, Call):
                    continue
                if node.operator.axis == "stocks" and history[position]:
                    history[position] += skipped  # it works on the calendar, where those bars lie further back
                needed = history[position] + node.operator.lookback(node.days)
                for operand in operands:
                    history[operand] = max(history[operand], needed)
            self._histories[skipped] = history
        return self._histories[skipped]


def _add(node: Formula, nodes: _Nodes) -> int:
    """The node's position, once it and its operands are among the nodes."""
    if known := nodes.get(node):
        return known[0]
    operands = node.operands if isinstance(node, Call) else ()
    # A cell's kernel takes a constant as one row, so that one needs no step.
    inline = isinstance(node, Call) and node.operator.axis == "cell"
    needed = tuple(_add(operand, nodes) for operand in operands if not (inline and isinstance(operand, Constant)))
    nodes[node] = (len(nodes), needed)
    return len(nodes) - 1


def _uses_earlier_cross_sections(formula: Formula, under_window: bool = False) -> bool:
    if not isinstance(formula, Call):
        return False
    if under_window and formula.operator.axis == "stocks":
        return True
    under_window = under_window or formula.operator.takes_days
    return any(_uses_earlier_cross_sections(operand, under_window) for operand in formula.operands)
