"""The syntax that the published dialects add to ours: bare fields, `?:`, keyword arguments and statements."""

import math
import operator
import re

from alphaloom.errors import InputError, did_you_mean
from alphaloom.formulas.dialects import call
from alphaloom.formulas.operators import OPERATORS, Operator
from alphaloom.formulas.published.arguments import Argument, apply
from alphaloom.formulas.published.pasting import plain
from alphaloom.formulas.published.vocabulary import (
    Function,
    Untranslatable,
    Vocabulary,
    of_one,
    of_two,
    of_two_over_window,
    over_window,
)
from alphaloom.formulas.syntax import LARGEST_NUMBER, Reader, Word
from alphaloom.formulas.tree import Constant, Field, Formula, subformulas
from alphaloom.market.panel import GROUP_LEVELS

MAX_ARGUMENTS = 32
_SIGNS = {"||": "|", "or": "|", "&&": "&", "and": "&", ".*": "*", "./": "/", ".^": "^"}
_ARITHMETIC = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul, "Div": operator.truediv, "Pow": math.pow}


class PublishedReader(Reader):
    """Reads a formula in a vocabulary's words, after any label such as `Alpha#1:`."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        text = re.sub(rf"(?i)^\s*(?:{vocabulary.label})", lambda label: " " * len(label[0]), plain(text))
        super().__init__(vocabulary.prepare(text), vocabulary.name, _SIGNS | dict(vocabulary.signs))
        self.vocabulary = vocabulary
        self.words = self.unread[::-1]
        self.variables: dict[str, Formula] = {}

    def whole(self) -> Formula:
        """The last statement's value. Every one before it gives a value a name."""
        while True:
            name = self.assigned_name()
            formula = self.expression()
            if not (self.accept(";") and name and self.next.kind != "end"):
                break
            self.variables[name] = formula
        self.expect_end()
        for level in GROUP_LEVELS:
            if Field(level) in subformulas(formula):
                word = next(word for word in self.words if word.text.lower().endswith(level))
                self.fail(word, f"{level} is a group, but it is used as a number")
        return self.vocabulary.finish(formula)

    def assigned_name(self) -> str:
        """The name in a `name =` that comes next, if one does."""
        if not (self.vocabulary.has_assignments and self.next.kind == "name" and self.unread[-2].text == "="):
            return ""
        name = self.unread.pop().text.lower()
        self.unread.pop()
        return name

    def expression(self) -> Formula:
        condition = self.chain(0)
        mark = self.next
        if not self.accept("?"):
            return condition
        with self.nested(mark):
            when_true = self.expression()
            self.expect(":", f"to go with the ? at column {mark.start + 1}")
            return self.checked(mark, call("If", condition, when_true, self.expression()))

    def base(self, word: Word) -> Formula:
        return self.checked(word, call("Not", self.term())) if word.text == "!" else super().base(word)

    def joined(self, sign: Word, operator: str, left: Formula, right: Formula) -> Formula:
        if isinstance(left, Constant) and isinstance(right, Constant) and operator in _ARITHMETIC:
            # Worked out at once, so that a window or an exponent may be written as 20 - 1 or 1 / 2.
            try:
                value = _ARITHMETIC[operator](left.value, right.value)
            except (ArithmeticError, ValueError):
                value = math.inf
            if abs(value) <= LARGEST_NUMBER:
                return Constant(value + 0.0)
        return super().joined(sign, operator, left, right)

    def named(self, word: Word) -> Formula:
        name = word.text.lower()
        if name in self.variables and self.next.text != "(":
            return self.variables[name]
        if name in self.vocabulary.refusals:
            self.untranslatable(word, self.vocabulary.refusals[name])
        if name in self.vocabulary.helpers:
            self.untranslatable(word, "it can only be a whole argument of a regression")
        if self.next.text == "(":
            return self.checked(word, self.call(word, self.function(word)))
        try:
            formula = self.vocabulary.variable(name)
        except InputError as error:
            self.fail(word, str(error))
        return self.checked(word, formula)

    def function(self, word: Word) -> Function:
        name = word.text.lower()
        if name in self.vocabulary.functions:
            return self.vocabulary.functions[name]
        if name in OPERATORS and OPERATORS[name].module:
            return _users_function(OPERATORS[name])
        self.fail(
            word, f"{self.dialect_name} has no function {word.text}{did_you_mean(name, self.vocabulary.functions)}"
        )

    def call(self, word: Word, function: Function) -> Formula:
        positional, keywords = self.arguments(word) if self.accept("(") else ([], {})
        if word.text.lower() in self.vocabulary.over_days and len(positional) == 2 and self.ended_with_days():
            function = self.extreme_over_days(word)
        try:
            return apply(word.text, function, positional, keywords)
        except Untranslatable as reason:
            self.untranslatable(word, str(reason))
        except InputError as error:
            self.fail(word, str(error))

    def arguments(self, function: Word) -> tuple[list[Argument], dict[str, Argument]]:
        positional: list[Argument] = []
        keywords: dict[str, Argument] = {}
        while True:
            start = self.next
            if len(positional) == MAX_ARGUMENTS:
                self.fail(start, f"a call has a limit of {MAX_ARGUMENTS} arguments")
            keyword = self.assigned_name()
            if keyword in keywords:
                self.fail(start, f"{keyword} is given twice")
            if keyword:
                keywords[keyword] = self.argument()
            elif keywords:
                self.fail(start, "an argument without a name can't follow one with a name")
            else:
                positional.append(self.argument())
            if not self.accept(","):
                self.expect(")", f"to close {function.text} at column {function.start + 1}")
                return positional, keywords

    def argument(self) -> Argument:
        if self.next.kind == "quoted":
            return self.unread.pop().text[1:-1]
        if helper := self.vocabulary.helpers.get(self.next.text.lower()):
            with self.nested(self.next):
                return self.call(self.unread.pop(), helper)
        return self.expression()

    def ended_with_days(self) -> bool:
        """Whether the last argument of the call just read is a whole number over 1, written without a point."""
        comma, last, _ = self.words[-len(self.unread) - 3 : -len(self.unread)]
        return comma.text == "," and last.kind == "number" and last.text.isdigit() and int(last.text) > 1

    def extreme_over_days(self, word: Word) -> Function:
        name = self.vocabulary.over_days[word.text.lower()]
        if any(other.text.lower() in self.vocabulary.later_names for other in self.words):
            self.untranslatable(
                word,
                "a whole number there is a window in Alpha101, and a bound in BRAIN. "
                f"Write {name}(x, 3) for a window, or {word.text}(x, 3.0) for a bound",
            )
        return self.vocabulary.functions[name]


def _users_function(registered: Operator) -> Function:
    name = registered.name
    by_arity: list[Function]
    if registered.takes_days:
        by_arity = [over_window(name), of_two_over_window(name), lambda x, y, z, d: call(name, x, y, z, days=d)]
    else:
        by_arity = [of_one(name), of_two(name), lambda x, y, z: call(name, x, y, z)]
    return by_arity[registered.arity - 1]
