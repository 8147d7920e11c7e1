"""Text to formula, in any dialect. Nothing is ever executed."""

import re

from alphaloom.errors import InputError
from alphaloom.formulas.dialects import DIALECTS
from alphaloom.formulas.operators import OPERATORS, Operator, operator_named
from alphaloom.formulas.published import VOCABULARIES, PublishedReader
from alphaloom.formulas.shorthands import sma
from alphaloom.formulas.syntax import MAX_CHARACTERS, Reader, Word
from alphaloom.formulas.tree import Call, Field, Formula, Group
from alphaloom.market.panel import GROUP_LEVELS

DIALECT_NAMES = (*DIALECTS, *VOCABULARIES)


def parse(text: str, dialect: str = "alphaloom") -> Formula:
    """Read a formula such as `Corr($close,Log($volume),20d)`. An error points at its column.

    `dialect` says whose spelling it is in: `alphaloom`, `wq`, `gtja`, `qlib` or `alphagen`.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if dialect.lower() not in DIALECT_NAMES:
        raise InputError(f"unknown dialect {dialect}; the dialects are {', '.join(DIALECT_NAMES)}")
    try:
        return _read(text, dialect.lower())
    except InputError as error:
        others = [other for other in DIALECT_NAMES if _is_written_in(text, other)]
        if not others:
            raise
        problem, _, excerpt = str(error).partition("\n")
        raise InputError(f"{problem}. It parses in the dialect {' or '.join(others)}\n{excerpt}") from None


def _read(text: str, dialect: str) -> Formula:
    if dialect in VOCABULARIES:
        return PublishedReader(text, VOCABULARIES[dialect]).whole()
    return _OperatorReader(text, dialect).whole()


def _is_written_in(text: str, dialect: str) -> bool:
    if dialect in VOCABULARIES and "$" in text:  # those accept our fields, but nobody prints them so
        return False
    try:
        return not isinstance(_read(text, dialect), Field)  # any lone word would be a field
    except InputError:
        return False


class _OperatorReader(Reader):
    """Reads our own dialect, and those that call operators as ours does."""

    def __init__(self, text: str, dialect: str) -> None:
        super().__init__(text, dialect, {})
        self.dialect = DIALECTS[dialect]

    def named(self, word: Word) -> Formula:
        name = word.text.lower()
        if name == "constant":
            self.expect("(", "as in Constant(0.5)")
            inner = self.expression()
            self.expect(")", "as in Constant(0.5)")
            return inner
        if name == "sma" and name not in OPERATORS:  # a user's own operator of that name comes first
            return self.recursive_mean(word)
        if name in self.dialect.refusals:
            self.untranslatable(word, self.dialect.refusals[name])
        ours = self.dialect.spellings.get(name, word.text)
        if ours not in OPERATORS and self.next.text != "(":
            if name in GROUP_LEVELS:
                self.fail(word, f"{name} can only end a call such as GroupRank(x,{name})")
            self.fail(word, f"a field starts with $, as in ${name}; in a shell, use single quotes")
        try:
            operator = operator_named(ours)
        except InputError as error:
            self.fail(word, str(error))
        return self.call(word, operator)

    def call(self, name: Word, operator: Operator) -> Formula:
        usage = f"as in {operator.usage}"
        operands = self.operands(operator, usage)
        days = 0
        level = 0.0
        if operator.takes_days:
            self.expect(",", usage)
            days = self.days(operator)
        if operator.takes_level:
            self.expect(",", usage)
            level = self.level()
        if operator.name == "Rank":
            usage += "; a rank over time is TsRank here"
        self.expect(")", usage)
        translation = self.dialect.translations.get(name.text.lower())
        call = translation(operands[0], days) if translation else Call(operator, tuple(operands), days, level)
        return self.untranslatable(name, call) if isinstance(call, str) else self.checked(name, call)

    def operands(self, operator: Operator, usage: str) -> list[Formula]:
        operands: list[Formula] = []
        for position in range(operator.arity):
            self.expect("," if position else "(", usage)
            is_group = operator.takes_group and position == operator.arity - 1
            operands.append(self.group() if is_group else self.expression())
        while len(operands) < operator.arity + operator.extra_operands and self.accept(","):
            operands.append(self.expression())
        return operands

    def group(self) -> Formula:
        if self.next.text.lower() in GROUP_LEVELS:
            return Group(self.unread.pop().text.lower())
        if self.next.kind == "name" and self.unread[-2].text != "(":
            self.fail(self.next, f"expected one of {', '.join(GROUP_LEVELS)}, or a formula, found {self.next}")
        return self.expression()

    def recursive_mean(self, name: Word) -> Formula:
        usage = "as in SMA(x,n,m); a simple average is Mean(x,d)"
        self.expect("(", usage)
        operand = self.expression()
        self.expect(",", usage)
        span = self.days(OPERATORS["Decay"])
        self.expect(",", usage)
        weight = self.number(f"a number {usage}")
        self.expect(")", usage)
        try:
            mean = sma(operand, span, weight)
        except InputError as error:
            self.fail(name, str(error))
        return self.checked(name, mean)

    def number(self, what: str, largest: float = float("inf")) -> float:
        word = self.unread.pop()
        if word.kind != "number" or (value := self.constant(word).value) > largest:
            self.fail(word, f"expected {what}, found {word}")
        return value

    def level(self) -> float:
        return self.number("a number from 0 to 1", largest=1)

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
