"""Other tools' formulas in our terms. The same text can mean something else there.

A translation takes a call's operands and window. It gives an equal formula, or a reason why there is none.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import sqrt

from alphaloom.formulas.operators import OPERATORS
from alphaloom.formulas.tree import Call, Constant, Formula

Translation = Callable[[Formula, int], Formula | str]


@dataclass(frozen=True)
class Dialect:
    """Another tool's operator names, in lower case, and what each means here.

    `spellings` map its names to ours, which have the same arguments. `refusals` say why a name has no equal.
    """

    spellings: Mapping[str, str] = field(default_factory=dict)
    translations: Mapping[str, Translation] = field(default_factory=dict)
    refusals: Mapping[str, str] = field(default_factory=dict)


def call(name: str, *operands: Formula | float, days: int = 0, level: float = 0.0) -> Call:
    """A call of the named operator, with any number as a constant."""
    trees = tuple(Constant(float(operand)) if isinstance(operand, float | int) else operand for operand in operands)
    return Call(OPERATORS[name], trees, days, level)


def _rank_from_zero(x: Formula, d: int) -> Formula:
    """Ours less 1/n. Where all n values tie, ours is (n + 1) / 2n."""
    return call("Sub", call("Rank", x), call("Sub", call("Mul", call("Rank", call("Mul", call("Sign", x), 0)), 2), 1))


def _population_kurtosis(x: Formula, d: int) -> Formula | str:
    """The fourth moment over the squared sample variance, less 3."""
    if d < 4:
        return "it needs a window of at least 4 days here"
    shrink = ((d - 1) / d) ** 2
    slope = shrink * (d - 2) * (d - 3) / ((d - 1) * (d + 1))
    return call("Add", call("Mul", call("Kurt", x, days=d), slope), shrink * (3 - 6 / (d + 1)) - 3)


DIALECTS = {
    "alphaloom": Dialect(),
    "qlib": Dialect(
        spellings={"rank": "TsRank", "power": "Pow"},
        translations={
            "wma": lambda x, d: call("Div", call("WMA", x, days=d), d),
            "ref": lambda x, d: call("Ref", x, days=d) if d else "over 0 days it is the first value that was loaded",
            "delta": lambda x, d: call("Delta", x, days=d) if d else "over 0 days it is from the first value loaded",
        },
        refusals={
            "ema": "it weighs all the history that happened to be loaded. Alphaloom's EMA is cut to its window",
            "count": "it counts the values that aren't missing, and here a window always holds d of them",
            "mask": "it reads another instrument",
            "changeinstrument": "it reads another instrument",
        },
    ),
    "alphagen": Dialect(
        spellings={"csrank": "Rank", "rank": "TsRank"},
        translations={
            "csrank": _rank_from_zero,
            "rank": lambda x, d: call("Sub", (d + 1) / d, call("TsRank", x, days=d)),
            "wma": lambda x, d: call("WMA", x, days=d - 1) if d > 1 else "over 1 day it has no value",
            "med": lambda x, d: (
                call("Med", x, days=d) if d % 2 else call("Quantile", x, days=d, level=(d / 2 - 1) / (d - 1))
            ),
            "skew": lambda x, d: (
                call("Mul", call("Skew", x, days=d), (d - 2) / sqrt(d * (d - 1)))
                if d > 2
                else "it needs a window of at least 3 days here"
            ),
            "kurt": _population_kurtosis,
        },
    ),
}
