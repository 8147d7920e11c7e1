"""Text to formula, by recursive descent. Nothing is ever executed."""

import re
from typing import NamedTuple, NoReturn

import numpy as np

from alphaloom.formulas.dialects import DIALECTS
from alphaloom.formulas.operators import OPERATORS, Operator, operator_named
from alphaloom.formulas.shorthands import sma
from alphaloom.formulas.tree import Call, Constant, Field, Formula, Group
from alphaloom.market.panel import GROUP_LEVELS
from alphaloom.runtime.errors import InputError

MAX_CHARACTERS = 4000
MAX_DEPTH = 64
MAX_LOOKBACK = 1260

_WORD = re.compile(
    r"(?P<field>\$\w+)|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[dD]?)|(?P<name>[A-Za-z_]\w*)|(?P<mark>[<>=!]=|\*\*|\S)",
    re.ASCII,
)
COMPARISONS = {">": "Gt", ">=": "Ge", "<": "Lt", "<=": "Le", "==": "Eq", "!=": "Ne"}
# Each sign's operator and how tightly it binds.
INFIX = {
    sign: (name, tightness)
    for tightness, signs in enumerate(
        [{"|": "Or"}, {"&": "And"}, COMPARISONS, {"+": "Add", "-": "Sub"}, {"*": "Mul", "/": "Div"}]
    )
    for sign, name in signs.items()
}
_CONTEXT_SHOWN = 60


def parse(text: str, dialect: str = "alphaloom") -> Formula:
    """Read a formula such as `Corr($close,Log($volume),20d)`. An error points at its column."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if dialect.lower() not in DIALECTS:
        raise InputError(f"unknown dialect {dialect}; the dialects are {', '.join(DIALECTS)}")
    return _Parser(re.sub(r"\s", " ", text), dialect.lower()).whole()


class _Word(NamedTuple):
    """One token of the text, and the column where it starts."""

    kind: str | None
    text: str
    start: int

    def __str__(self) -> str:
        return repr(self.text) if self.text else "the end"


class _Parser:
    """Reads one formula. Each method consumes the words of one rule, from the end of `unread`."""

    def __init__(self, text: str, dialect: str) -> None:
        self.text = text
        self.dialect_name = dialect
        self.dialect = DIALECTS[dialect]
        words = [_Word(match.lastgroup, match.group(), match.start()) for match in _WORD.finditer(text)]
        self.unread = [_Word("end", "", len(text)), *reversed(words)]
        self.nesting = 0

    def whole(self) -> Formula:
        formula = self.expression()
        if self.next.kind != "end":
            self.fail(self.next, f"expected the end, found {self.next}")
        return formula

    def expression(self, tightness: int = 0) -> Formula:
        formula = self.term()
        compared = False
        while self.next.text in INFIX and INFIX[self.next.text][1] >= tightness:
            sign = self.unread.pop()
            if compared and sign.text in COMPARISONS:
                self.fail(sign, "comparisons can't be chained; join them with &")
            name, own = INFIX[sign.text]
            compared = sign.text in COMPARISONS
            formula = self.checked(sign, Call(OPERATORS[name], (formula, self.expression(own + 1))))
        return formula

    def term(self) -> Formula:
        word = self.unread.pop()
        self.nesting += 1
        if self.nesting > MAX_DEPTH + 2:  # a leaf and its minus sign are levels here, but not in the tree
            self.fail(word, f"it nests more than {MAX_DEPTH} levels deep")
        if word.kind == "field":
            formula: Formula = Field(word.text[1:].lower())
        else:
            formula = self.constant(word) if word.kind == "number" else self.compound(word)
        if self.next.text in ("**", "^"):
            formula = self.checked(self.unread.pop(), Call(OPERATORS["Pow"], (formula, self.term())))
        self.nesting -= 1
        return formula

    def compound(self, word: _Word) -> Formula:
        if word.text == "-":
            operand = self.term()
            if isinstance(operand, Constant):
                return Constant(0.0 - operand.value)
            return self.checked(word, Call(OPERATORS["Mul"], (operand, Constant(-1.0))))
        if word.text == "+":
            return self.term()
        if word.text == "(" or word.text.lower() == "constant":
            if word.text != "(":
                self.expect("(", "as in Constant(0.5)")
            inner = self.expression()
            self.expect(")", f"to close the bracket at column {word.start + 1}")
            return inner
        if word.kind != "name":
            self.fail(word, f"expected a field, number or operator, found {word}")
        name = word.text.lower()
        if name in self.dialect.refusals:
            self.untranslatable(word, self.dialect.refusals[name])
        ours = self.dialect.spellings.get(name, word.text)
        if ours.lower() == "sma" and ours not in OPERATORS:
            return self.recursive_average(word)
        if name in GROUP_LEVELS and self.next.text != "(":
            self.fail(word, f"{name} can only end a call such as GroupRank(x,{name})")
        if ours not in OPERATORS and self.next.text != "(":
            self.fail(word, f"a field starts with $, as in ${word.text.lower()}; in a shell, use single quotes")
        try:
            operator = operator_named(ours)
        except InputError as error:
            self.fail(word, str(error))
        return self.call(word, operator)

    def call(self, name: _Word, operator: Operator) -> Formula:
        usage = f"as in {operator.usage}"
        operands = []
        for opener in "(,,"[: operator.arity]:
            self.expect(opener, usage)
            is_group = operator.takes_group and len(operands) == operator.arity - 1
            operands.append(self.group() if is_group else self.expression())
        while self.next.text == "," and len(operands) < operator.arity + operator.extra_operands:
            self.unread.pop()
            operands.append(self.expression())
        days = 0
        level = 0.0
        if operator.takes_days:
            self.expect(",", usage)
            days = self.days(operator)
        if operator.takes_level:
            self.expect(",", usage)
            level = self.level()
        if operator.name == "Rank":
            usage += "; a rank over time is TsRank here, or name the dialect"
        self.expect(")", usage)
        translation = self.dialect.translations.get(name.text.lower())
        call = translation(operands[0], days) if translation else Call(operator, tuple(operands), days, level)
        return self.untranslatable(name, call) if isinstance(call, str) else self.checked(name, call)

    def group(self) -> Formula:
        if self.next.text.lower() in GROUP_LEVELS:
            return Group(self.unread.pop().text.lower())
        if self.next.kind == "name" and self.unread[-2].text != "(":
            self.fail(self.next, f"expected one of {', '.join(GROUP_LEVELS)}, or a formula, found {self.next}")
        return self.expression()

    def recursive_average(self, name: _Word) -> Formula:
        usage = "as in SMA(x,n,m); a simple average is Mean(x,d)"
        self.expect("(", usage)
        x = self.expression()
        numbers = []
        for _ in "nm":
            self.expect(",", usage)
            if self.next.kind != "number":
                self.fail(self.next, f"expected a number {usage}, found {self.next}")
            numbers.append(float(self.unread.pop().text.rstrip("dD")))
        self.expect(")", usage)
        try:
            call = sma(x, *numbers)
        except InputError as error:
            self.fail(name, str(error))
        return self.checked(name, call)

    def level(self) -> float:
        word = self.unread.pop()
        if word.kind != "number" or (level := self.constant(word).value) > 1:
            self.fail(word, f"expected a quantile from 0 to 1, found {word}")
        return level

    def untranslatable(self, word: _Word, reason: str) -> NoReturn:
        self.fail(word, f"{self.dialect_name}'s {word.text} can't be translated: {reason}")

    def days(self, operator: Operator) -> int:
        word = self.unread.pop()
        if word.text == "-":
            self.fail(word, "a negative number of days would look ahead into the future")
        if not re.fullmatch(r"[0-9]+(\.0*)?[dD]?", word.text):
            self.fail(word, f"expected a whole number of days, such as 20d, found {word}")
        days = int(word.text.rstrip("dD").partition(".")[0])
        if operator.lookback(days) < 0:
            self.fail(word, "a window holds at least 1 day")
        return days

    def constant(self, word: _Word) -> Constant:
        if word.text[-1] in "dD":
            self.fail(word, f"{word.text} is a window, but a value belongs here")
        if float(word.text) > float(np.finfo(np.float32).max):
            self.fail(word, "the number is too large for float32")
        return Constant(float(word.text))

    def checked(self, word: _Word, call: Formula) -> Formula:
        if call.depth > MAX_DEPTH:
            self.fail(word, f"it nests more than {MAX_DEPTH} levels deep")
        if len(str(call)) > MAX_CHARACTERS:  # or it could be saved, but not read again
            self.fail(word, f"in full it has over {MAX_CHARACTERS:,} characters, which is the limit")
        if call.lookback > MAX_LOOKBACK:
            self.fail(word, f"its look-back is {call.lookback:,} days, and the limit is {MAX_LOOKBACK:,}")
        return call

    @property
    def next(self) -> _Word:
        return self.unread[-1]

    def expect(self, mark: str, reason: str) -> None:
        if self.next.text != mark:
            self.fail(self.next, f"expected {mark!r} {reason}, found {self.next}")
        self.unread.pop()

    def fail(self, word: _Word, problem: str) -> NoReturn:
        start = max(0, word.start - _CONTEXT_SHOWN)
        excerpt = self.text[start : word.start + _CONTEXT_SHOWN]
        pointer = " " * (word.start - start) + "^"
        raise InputError(f"bad formula at column {word.start + 1}: {problem}\n  {excerpt}\n  {pointer}")
