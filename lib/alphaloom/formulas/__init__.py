"""Formulaic alphas: their trees, text, tokens, values and search grammar."""

from alphaloom.formulas.engine import Engine, evaluate, require_fields
from alphaloom.formulas.grammar import Grammar
from alphaloom.formulas.operators import OPERATORS
from alphaloom.formulas.parser import parse
from alphaloom.formulas.tokens import from_tokens, to_tokens
from alphaloom.formulas.tree import Call, Constant, Field, Formula

__all__ = [
    "OPERATORS",
    "Call",
    "Constant",
    "Engine",
    "Field",
    "Formula",
    "Grammar",
    "evaluate",
    "from_tokens",
    "parse",
    "require_fields",
    "to_tokens",
]
