"""The syntax that every dialect shares: numbers, signs and brackets, with the limits and the error messages."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

import numpy as np

from alphaloom.errors import InputError
from alphaloom.formulas.operators import OPERATORS
from alphaloom.formulas.tree import Call, Constant, Field, Formula

MAX_CHARACTERS = 4000
MAX_DEPTH = 64
MAX_LOOKBACK = 1260
LARGEST_NUMBER = float(np.finfo(np.float32).max)

COMPARISONS = {">": "Gt", ">=": "Ge", "<": "Lt", "<=": "Le", "==": "Eq", "!=": "Ne"}
# Each sign's operator and how tightly it binds.
INFIX = {
    sign: (name, tightness)
    for tightness, signs in enumerate(
        [{"|": "Or"}, {"&": "And"}, COMPARISONS, {"+": "Add", "-": "Sub"}, {"*": "Mul", "/": "Div"}]
    )
    for sign, name in signs.items()
}
_WORD = re.compile(
    r"""(?P<field>\$\w+)
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[dD]?)
    |(?P<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)?)
    |(?P<quoted>"[^"]*"|'[^']*')
    |(?P<mark>[<>=!]=|\*\*|\|\||&&|\.[*/^]|\S)""",
    re.ASCII | re.VERBOSE,
)
_CONTEXT_SHOWN = 60


class Word(NamedTuple):
    """One token of the text, and the column where it starts."""

    kind: str | None
    text: str
    start: int

    def __str__(self) -> str:
        return repr(self.text) if self.text else "the end"


class Reader(ABC):
    """Reads one formula by recursive descent. Each method consumes the words of one rule, from the end of `unread`.

    A subclass says what names mean. `synonyms` map its dialect's signs, in lower case, to the ones in `INFIX`.
    """

    def __init__(self, text: str, dialect_name: str, synonyms: Mapping[str, str]) -> None:
        self.text = re.sub(r"\s", " ", text)
        self.dialect_name = dialect_name
        self.synonyms = synonyms
        words = [Word(match.lastgroup, match.group(), match.start()) for match in _WORD.finditer(self.text)]
        self.unread = [Word("end", "", len(text)), *reversed(words)]
        self.nesting = 0

    @abstractmethod
    def named(self, word: Word) -> Formula:
        """The term that starts with a name."""

    def whole(self) -> Formula:
        formula = self.expression()
        self.expect_end()
        return formula

    def expression(self) -> Formula:
        return self.chain(0)

    def chain(self, tightness: int) -> Formula:
        """Terms joined by signs that bind at least this tightly."""
        formula = self.term()
        compared = False
        while (sign := self.next_sign) in INFIX and INFIX[sign][1] >= tightness:
            word = self.unread.pop()
            if compared and sign in COMPARISONS:
                self.fail(word, "comparisons can't be chained; join them with &")
            name, own = INFIX[sign]
            compared = sign in COMPARISONS
            formula = self.joined(word, name, formula, self.chain(own + 1))
        return formula

    def term(self) -> Formula:
        word = self.unread.pop()
        with self.nested(word):
            formula = self.base(word)
            if self.next_sign in ("**", "^"):
                formula = self.joined(self.unread.pop(), "Pow", formula, self.term())
        return formula

    def base(self, word: Word) -> Formula:
        """A term, without any exponent."""
        if word.kind == "field":
            return Field(word.text[1:].lower())
        if word.kind == "number":
            return self.constant(word)
        if word.kind == "name":
            return self.named(word)
        if word.text == "-":
            operand = self.term()
            if isinstance(operand, Constant):
                return Constant(0.0 - operand.value)
            return self.joined(word, "Mul", operand, Constant(-1.0))
        if word.text == "+":
            return self.term()
        if word.text != "(":
            self.fail(word, f"expected a field, number or operator, found {word}")
        inner = self.expression()
        self.expect(")", f"to close the bracket at column {word.start + 1}")
        return inner

    def joined(self, sign: Word, operator: str, left: Formula, right: Formula) -> Formula:
        return self.checked(sign, Call(OPERATORS[operator], (left, right)))

    def constant(self, word: Word) -> Constant:
        if word.text[-1] in "dD":
            self.fail(word, f"{word.text} is a window, but a value belongs here")
        if float(word.text) > LARGEST_NUMBER:
            self.fail(word, "the number is too large for float32")
        return Constant(float(word.text))

    def checked(self, word: Word, formula: Formula) -> Formula:
        if formula.depth > MAX_DEPTH:
            self.fail(word, f"it nests more than {MAX_DEPTH} levels deep")
        if len(str(formula)) > MAX_CHARACTERS:  # or it could be saved, but not read again
            self.fail(word, f"in full it has over {MAX_CHARACTERS:,} characters, which is the limit")
        if formula.lookback > MAX_LOOKBACK:
            self.fail(word, f"its look-back is {formula.lookback:,} days, and the limit is {MAX_LOOKBACK:,}")
        return formula

    @contextmanager
    def nested(self, word: Word) -> Iterator[None]:
        self.nesting += 1
        if self.nesting > MAX_DEPTH + 2:  # a leaf and its minus sign are levels here, but not in the tree
            self.fail(word, f"it nests more than {MAX_DEPTH} levels deep")
        yield
        self.nesting -= 1

    @property
    def next(self) -> Word:
        return self.unread[-1]

    @property
    def next_sign(self) -> str:
        return self.synonyms.get(self.next.text.lower(), self.next.text)

    def accept(self, mark: str) -> bool:
        """Consume the mark if it comes next."""
        if self.next.text != mark:
            return False
        self.unread.pop()
        return True

    def expect(self, mark: str, reason: str) -> None:
        if not self.accept(mark):
            self.fail(self.next, f"expected {mark!r} {reason}, found {self.next}")

    def expect_end(self) -> None:
        if self.next.kind != "end":
            self.fail(self.next, f"expected the end, found {self.next}")

    def untranslatable(self, word: Word, reason: str) -> NoReturn:
        self.fail(word, f"{self.dialect_name}'s {word.text} can't be translated: {reason}")

    def fail(self, word: Word, problem: str) -> NoReturn:
        start = max(0, word.start - _CONTEXT_SHOWN)
        excerpt = self.text[start : word.start + _CONTEXT_SHOWN]
        pointer = " " * (word.start - start) + "^"
        raise InputError(f"bad formula at column {word.start + 1}: {problem}\n  {excerpt}\n  {pointer}")
