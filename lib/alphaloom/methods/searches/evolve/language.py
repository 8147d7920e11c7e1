"""The formulas that evolution writes, and how it varies them.

A term is a measure, or a little arithmetic on measures. A statistic sums terms up over a window, as
`Corr(overnight, relative volume, 60)` does. A product multiplies the centred ranks of two statistics or founders.
Every measure is scale-free, so any formula of them is too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from alphaloom.formulas import OPERATORS, Call, Constant, Formula
from alphaloom.formulas.grammar import LONG_WINDOWS

LAGS = (1, 2, 5, 20)
MAX_TOKENS = 8  # measures and operators in a statistic
_SUMMARIES = ("Mean", "Mean", "Mean", "WMA", "Std", "Std", "Max", "Min", "Skew", "Kurt", "Slope")
_RELATIONS = ("Corr", "Corr", "Corr", "Cov", "Beta")
_ARITHMETIC = ("Mul", "Mul", "Sub", "Add", "Div", "Greater", "Less")
_SHORT_WINDOWS = (5, 10, 20)
_ZERO, _HALF = Constant(0.0), Constant(0.5)

Path = tuple[int, ...]  # from the root, the position of each operand on the way to a node


def _call(name: str, *operands: Formula, days: int = 0) -> Call:
    operator = OPERATORS[name]
    return _in_order(Call(operator, operands, days))


def _in_order(call: Call) -> Call:
    """One spelling for a call whose operands commute."""
    if not call.operator.commutes:
        return call
    operands = sorted(call.operands, key=lambda operand: (isinstance(operand, Constant), str(operand)))
    return Call(call.operator, tuple(operands), call.days)


def product(one: Formula, other: Formula) -> Call:
    """Positive where the two agree, so that each can say how much the other counts."""
    return _call("Mul", *(_call("Sub", _call("Rank", factor), _HALF) for factor in (one, other)))


def factors(formula: Formula) -> list[Formula]:
    """The two formulas of a `product`. Anything else has none."""
    if not (isinstance(formula, Call) and formula.operator.name == "Mul"):
        return []
    match formula.operands:
        case Call(operands=(Call(operands=(one,)), _)), Call(operands=(Call(operands=(other,)), _)):
            return [one, other] if product(one, other) == formula else []
    return []


class Language:
    """Draws and varies statistics of some measures. It never looks inside a measure."""

    def __init__(self, measures: Sequence[Formula], max_lookback: int, rng: Random) -> None:
        self._measures = list(measures)
        self._is_measure = frozenset(measures).__contains__
        self._own_measures = frozenset(measure for measure in measures if not _is_shared(measure))
        self._max_lookback = max_lookback
        self._rng = rng
        self._windows = [days for days in LONG_WINDOWS if days <= max_lookback]
        self._added = [operator for operator in OPERATORS.searched("scale_free") if operator.module]
        self._added = [operator for operator in self._added if operator.axis != "stocks"]

    def draw(self) -> Formula:
        """A random statistic."""
        return self._allowed(self._compound)

    def child(self, parent: Formula, mate: Formula) -> Formula:
        """The parent with one change, which may bring in a part of its mate."""
        return self._allowed(lambda: self._varied(parent, mate))

    def _allowed(self, write: Callable[[], Formula]) -> Formula:
        while True:
            formula = write()
            nodes = [node for _, node in self._nodes(formula)]
            is_small = len(nodes) <= MAX_TOKENS and formula.lookback <= self._max_lookback
            if is_small and not self._own_measures.isdisjoint(nodes) and not any(map(_repeats_an_operand, nodes)):
                return formula

    def _compound(self) -> Formula:
        statistic = self._summary(self._term())
        return self._compared(statistic) if self._rng.random() < 0.25 else statistic

    def _summary(self, term: Formula) -> Formula:
        choice = self._rng.choice
        if self._rng.random() < 0.4:
            return _call(choice(_RELATIONS), *self._rng.sample([term, self._term()], 2), days=choice(self._windows))
        return _call(choice(_SUMMARIES), term, days=choice(self._windows))

    def _compared(self, statistic: Formula) -> Formula:
        """The statistic against a near relative, or as it stood some time ago."""
        if self._rng.random() < 0.2:
            return _call("Ref", statistic, days=self._rng.choice(self._windows))
        return _call(self._rng.choice(("Sub", "Div")), statistic, self._varied(statistic, statistic))

    def _term(self) -> Formula:
        measure = self._rng.choice(self._measures)
        return self._wrapped(measure) if self._rng.random() < 0.5 else measure

    def _wrapped(self, term: Formula) -> Formula:
        """The term under one more operator."""
        choice = self._rng.choice
        other = choice(self._measures)
        match self._rng.randrange(9 if self._added else 8):
            case 0:
                return _call(choice(("Abs", "Abs", "Sign")), term)
            case 1:
                return _call(choice(("Greater", "Less")), term, _ZERO)
            case 2:
                return _call("Ref", term, days=choice(LAGS))
            case 3:
                return _call("Delta", term, days=choice(LAGS))
            case 4:
                return self._summary(term) if self._rng.random() < 0.5 else _call("Mean", term, days=5)
            case 8:
                operator = choice(self._added)
                days = choice(_SHORT_WINDOWS) if operator.takes_days else 0
                return Call(operator, (term, *self._rng.choices(self._measures, k=operator.arity - 1)), days)
        return _call(choice(_ARITHMETIC), *self._rng.sample([term, other], 2))

    def _varied(self, parent: Formula, mate: Formula) -> Formula:
        path, node = self._rng.choice(list(self._nodes(parent)))
        chance = self._rng.random()
        if chance < 0.55:
            graft = self._altered(node)
        elif chance < 0.75:
            graft = self._wrapped(node) if path else self._compared(node)
        elif chance < 0.9:
            _, graft = self._rng.choice(list(self._nodes(mate)))
            if not path:
                graft = self._summary(graft)
        else:
            _, graft = self._rng.choice(list(self._nodes(node)))
        return _grafted(parent, path, graft)

    def _altered(self, node: Formula) -> Formula:
        """Another measure, or the same operands with another window or a like operator."""
        choice = self._rng.choice
        if self._is_measure(node) or not isinstance(node, Call):
            return choice(self._measures)
        if node.operator.takes_days and self._rng.random() < 0.5:
            return replace(node, days=choice(LAGS if node.operator.axis == "lag" else self._windows))
        for family in (_SUMMARIES, _RELATIONS, _ARITHMETIC):
            if node.operator.name in family and _ZERO not in node.operands:
                return _call(choice(family), *node.operands, days=node.days)
        return self._wrapped(node.operands[0])

    def _nodes(self, formula: Formula, path: Path = ()) -> Iterator[tuple[Path, Formula]]:
        """Its operators and measures."""
        if isinstance(formula, Constant):
            return
        yield path, formula
        if isinstance(formula, Call) and not self._is_measure(formula):
            for position, operand in enumerate(formula.operands):
                yield from self._nodes(operand, (*path, position))


def _is_shared(measure: Formula) -> bool:
    """Whether a whole market or sector has the same value, so that it says nothing of a stock by itself."""
    return isinstance(measure, Call) and measure.operator.name in ("CsMean", "GroupMean")


def _repeats_an_operand(node: Formula) -> bool:
    return isinstance(node, Call) and len(set(node.operands)) < len(node.operands)


def _grafted(formula: Formula, path: Path, graft: Formula) -> Formula:
    if not (path and isinstance(formula, Call)):
        return graft
    operands = list(formula.operands)
    operands[path[0]] = _grafted(operands[path[0]], path[1:], graft)
    return _in_order(Call(formula.operator, tuple(operands), formula.days))
