"""Formulaic alphas: their trees, text, tokens, values and search grammar."""

from alphaloom.formulas.custom import operators_fingerprint, pack_operators, register_operator, unpack_operators
from alphaloom.formulas.engine import Engine, evaluate
from alphaloom.formulas.grammar import Grammar
from alphaloom.formulas.needs import extra_inputs, lacking, require_fields
from alphaloom.formulas.operators import OPERATORS, Operator
from alphaloom.formulas.parser import parse
from alphaloom.formulas.tokens import from_tokens, to_tokens
from alphaloom.formulas.tree import Call, Constant, Field, Formula, Group

__all__ = [
    "OPERATORS",
    "Call",
    "Constant",
    "Engine",
    "Field",
    "Formula",
    "Grammar",
    "Group",
    "Operator",
    "evaluate",
    "extra_inputs",
    "from_tokens",
    "lacking",
    "operators_fingerprint",
    "pack_operators",
    "parse",
    "register_operator",
    "require_fields",
    "to_tokens",
    "unpack_operators",
]
