"""Price levels: a formula as written, restated over adjusted fields so that it means what a researcher means.

Windows need adjusted series, or a split would look like a crash. But an adjusted level is arbitrary: it depends on
where the file starts. So a value stays adjusted while only its scale is arbitrary, and is turned into that day's quoted
terms where its level first matters: under `Rank`, beside a constant or another unit, or as the result.

    Rank(Mean($close,20))  ->  Rank(Mean($close,20) * raw close / adjusted close)

Prices and volume are adjusted for splits and dividends. Per-share figures and share counts are adjusted for splits
alone, so there are two bases.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from alphaloom.formulas.operators import OPERATORS
from alphaloom.formulas.powers import compared, erased
from alphaloom.formulas.tree import Call, Constant, Field, Formula, Group, call_power
from alphaloom.market.units import UNIT_POWERS, as_quoted

# What turns each day's adjusted price, or adjusted per-share figure, into the quoted one. No text can name them.
PRICE_BASIS = Field(as_quoted("price.basis"))
SHARE_BASIS = Field(as_quoted("share.basis"))

# The logarithm of an adjusted value is off by a constant for each stock. These operators pass that on, or ignore it.
_KEEP_SHIFT = {"Ref", "Mean", "WMA", "EMA", "Decay", "Med", "Quantile", "Max", "Min", "Backfill", "Greater", "Less"}
_IGNORE_SHIFT = {
    *("Delta", "Std", "Var", "Mad", "Skew", "Kurt", "TsRank", "IdxMax", "IdxMin", "Slope", "Rsquare", "Resi"),
    *("Cov", "Corr", "CorrOrZero", "Beta", "RegResi", "IsNan"),
}


def _call(name: str, *operands: Formula) -> Call:
    return Call(OPERATORS[name], operands)


_VOLUME = Field("volume")
# Alpha158 adds one share lest the volume be 0, which on a bar it never is.
_GUARDED_VOLUMES = (_call("Add", _VOLUME, Constant(1.0)), _call("Add", Constant(1.0), _VOLUME))


class _Term(NamedTuple):
    """A formula over adjusted fields. It is in quoted terms times `basis ** power`, or if `is_log`, plus that's log."""

    formula: Formula
    power: float = 0
    basis: Field = PRICE_BASIS
    is_log: bool = False

    def times_basis(self) -> Formula:
        if self.is_log:
            return _call("Add", self.formula, _call("Mul", _call("Log", self.basis), Constant(self.power)))
        size = self.basis if abs(self.power) == 1 else _call("Pow", self.basis, Constant(abs(self.power)))
        return _call("Mul" if self.power > 0 else "Div", self.formula, size)


class Levels:
    """Restates formulas for data whose extra fields have these `units`. A scale-free one is left as it is."""

    def __init__(self, units: Mapping[str, str]) -> None:
        self._units = units
        self._terms: dict[Formula, _Term] = {}

    def quoted(self, node: Formula) -> Formula:
        """The formula that gives the node's value in each day's quoted terms."""
        term = self._term(node)
        if not term.power:
            return term.formula
        if isinstance(node, Field):
            return Field(as_quoted(node.name))
        if isinstance(node, Call) and not node.lookback:  # from the quotes themselves, so that equal prices tie
            return self._on_quoted_operands(node)
        return term.times_basis()

    def matter_to(self, formula: Formula) -> bool:
        """Whether its value depends on the level of a stock's price or share count, or on which steps were splits."""
        if any(UNIT_POWERS[self._units.get(name, "ratio")] for name in formula.fields):
            return True
        if formula.power == 0:
            return False
        return any(name.startswith(as_quoted("")) for name in self.quoted(formula).fields)

    def _term(self, node: Formula) -> _Term:
        if isinstance(node, Call):
            if node not in self._terms:
                self._terms[node] = self._call_term(node)
            return self._terms[node]
        if isinstance(node, Field) and not isinstance(node, Group) and node.name in self._units:
            return _Term(node, UNIT_POWERS[self._units[node.name]], SHARE_BASIS)
        return _Term(node, node.power)

    def _call_term(self, node: Call) -> _Term:
        operator = node.operator
        if operator.name == "Log" and node.operands[0] in _GUARDED_VOLUMES:
            return _Term(_call("Log", _VOLUME), _VOLUME.power, is_log=True)
        terms = [self._term(operand) for operand in node.operands]
        has_two_bases = len({term.basis for term in terms if term.power}) > 1
        if has_two_bases and operator.power is not erased:
            terms = [self._on_price_basis(operand) for operand in node.operands]

        if any(term.is_log for term in terms):
            if operator.name in _IGNORE_SHIFT:
                terms = [_Term(term.formula) if term.is_log else term for term in terms]
            elif (shift := _shift(node, terms)) is not None:
                return _Term(_with_operands(node, terms), shift, _basis(terms), is_log=bool(shift))
            else:
                pairs = zip(node.operands, terms, strict=True)
                terms = [_Term(self.quoted(operand)) if term.is_log else term for operand, term in pairs]

        if operator.name == "Log" and terms[0].power:
            return _Term(_with_operands(node, terms), terms[0].power, terms[0].basis, is_log=True)
        if operator.name == "Pow" and isinstance(node.operands[1], Constant):
            return _Term(_with_operands(node, terms), terms[0].power * node.operands[1].value, terms[0].basis)
        power = call_power(node, [term.power for term in terms])
        if power is None or (has_two_bases and not power and operator.axis == "cell"):
            return _Term(self._on_quoted_operands(node))
        return _Term(_with_operands(node, terms), power, _basis(terms))

    def _on_quoted_operands(self, node: Call) -> Call:
        return replace(node, operands=tuple(map(self.quoted, node.operands)))

    def _on_price_basis(self, node: Formula) -> _Term:
        term = self._term(node)
        if term.basis == PRICE_BASIS or not term.power:
            return term
        adjusted = _Term(self.quoted(node), -term.power, PRICE_BASIS, term.is_log).times_basis()
        return _Term(adjusted, term.power, PRICE_BASIS, term.is_log)


def _basis(terms: list[_Term]) -> Field:
    return next((term.basis for term in terms if term.power), PRICE_BASIS)


def _with_operands(node: Call, terms: list[_Term]) -> Call:
    return replace(node, operands=tuple(term.formula for term in terms))


def _shift(node: Call, terms: list[_Term]) -> float | None:
    """The power of a call on logarithms, if it is itself the logarithm of something. 0 if their levels cancel."""
    if any(term.power and not term.is_log for term in terms):
        return None
    name, powers = node.operator.name, [term.power for term in terms]
    factor = next((operand.value for operand in node.operands if isinstance(operand, Constant)), None)
    if name == "Add":
        return powers[0] + powers[1]
    if name == "Sub":
        return powers[0] - powers[1]
    if name == "Sum":
        return powers[0] * node.days
    if name == "Mul" and factor is not None:
        return sum(powers) * factor
    if name == "Div" and factor and powers[0]:
        return powers[0] / factor
    if len(set(powers)) > 1:
        return None
    if node.operator.power is compared:
        return 0
    return powers[0] if name in _KEEP_SHIFT else None
