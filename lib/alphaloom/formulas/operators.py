"""The operator table. The parser, printer, engine, search grammar and docs all read it.

To add an operator, add a row here, a kernel, and a plain twin in the tests.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from alphaloom.formulas import window_scans as scans
from alphaloom.formulas import window_sums as sums
from alphaloom.market.cross_section import rank
from alphaloom.runtime.compiled import Floats

# If one stock's prices are multiplied by c and its volume divided by c, a value of power p is
# multiplied by c**p. A rule gives the result's power, or None if it has none.
PowerRule = Callable[..., int | None]
# From which operands can't be negative, whether the result can't be.
SignRule = Callable[[Sequence[bool]], bool]


@dataclass(frozen=True, eq=False)
class Operator:
    """`kernel` takes the operands' values, then the window or the day's universe if it needs one, then `out`."""

    name: str
    arity: int
    axis: Literal["cell", "window", "lag", "stocks"]
    power: PowerRule = field(repr=False)
    nonnegative: SignRule = field(repr=False)
    kernel: Callable[..., Any] = field(repr=False)
    meaning: str = field(repr=False)
    commutes: bool = False

    @property
    def takes_days(self) -> bool:
        return self.axis in ("window", "lag")

    @property
    def usage(self) -> str:
        return f"{self.name}({','.join(['x', 'y'][: self.arity] + ['d'] * self.takes_days)})"

    def lookback(self, days: int) -> int:
        """How many earlier days of its operands one value needs."""
        return days - 1 if self.axis == "window" else days

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)  # kernels stay behind when a formula goes to another process


def _named(name: str) -> Operator:
    return OPERATORS[name]


def _kept(power: int) -> int:
    return power


def _doubled(power: int) -> int:
    return 2 * power


def _added(left: int, right: int) -> int:
    return left + right


def _subtracted(left: int, right: int) -> int:
    return left - right


def _matched(left: int, right: int) -> int | None:
    return left if left == right else None


def _erased(*powers: int) -> int:
    return 0


def _needs_none(power: int) -> int | None:
    return 0 if power == 0 else None


def _always(operands: Sequence[bool]) -> bool:
    return True


def _never(operands: Sequence[bool]) -> bool:
    return False


def _finite(ufunc: np.ufunc) -> Callable[..., None]:
    def apply(*arrays: Floats) -> None:
        ufunc(*arrays)
        sums.blank_infinite(arrays[-1])

    return apply


def _greater(x: Floats, y: Floats, out: Floats) -> None:
    np.maximum(x, y, out=out)


def _less(x: Floats, y: Floats, out: Floats) -> None:
    np.minimum(x, y, out=out)


def _ref(x: Floats, d: int, out: Floats) -> None:
    np.copyto(out, x[: len(out)])


def _delta(x: Floats, d: int, out: Floats) -> None:
    _finite(np.subtract)(x[d:], x[: len(out)], out)


def _sum(x: Floats, d: int, out: Floats) -> None:
    sums.decayed_sum(x, d, 1.0, 1.0, out)


def _mean(x: Floats, d: int, out: Floats) -> None:
    sums.decayed_sum(x, d, 1.0, 1 / d, out)


def _ema(x: Floats, d: int, out: Floats) -> None:
    decay = 1 - 2 / (d + 1)
    sums.decayed_sum(x, d, decay, (1 - decay) / (1 - decay**d), out)


def _given(kernel: Callable[..., None], option: Any) -> Callable[..., None]:
    """A kernel that serves two operators, with its switch set."""
    return lambda *arguments: kernel(*arguments[:-1], option, arguments[-1])


_UP, _DOWN = np.float32(1), np.float32(-1)

# fmt: off
_TABLE = [
    Operator("Abs",     1, "cell",   _kept,       _always, np.abs,                         "Absolute value."),
    Operator("Sign",    1, "cell",   _erased,     all,     np.sign,                        "-1, 0 or 1."),
    Operator("Log",     1, "cell",   _needs_none, _never,  _finite(np.log),                "Natural logarithm."),
    Operator("Add",     2, "cell",   _matched,    all,     _finite(np.add),                "x + y.", commutes=True),
    Operator("Sub",     2, "cell",   _matched,    _never,  _finite(np.subtract),           "x - y."),
    Operator("Mul",     2, "cell",   _added,      all,     _finite(np.multiply),           "x * y.", commutes=True),
    Operator("Div",     2, "cell",   _subtracted, all,     _finite(np.divide),             "x / y."),
    Operator("Greater", 2, "cell",   _matched,    any,     _greater,                       "The larger of x and y.", commutes=True),
    Operator("Less",    2, "cell",   _matched,    all,     _less,                          "The smaller of x and y.", commutes=True),
    Operator("Rank",    1, "stocks", _needs_none, _always, rank,                           "Ascending average rank among the day's traded members, over their count."),
    Operator("Ref",     1, "lag",    _kept,       all,     _ref,                           "The value d days ago."),
    Operator("Delta",   1, "lag",    _kept,       _never,  _delta,                         "Today's value less the value d days ago."),
    Operator("Sum",     1, "window", _kept,       all,     _sum,                           "Sum."),
    Operator("Mean",    1, "window", _kept,       all,     _mean,                          "Mean."),
    Operator("WMA",     1, "window", _kept,       all,     sums.weighted_mean,             "Mean with weights 1 to d, newest heaviest."),
    Operator("EMA",     1, "window", _kept,       all,     _ema,                           "Mean with weights that decay by 1-2/(d+1) a day, cut to the window."),
    Operator("Med",     1, "window", _kept,       all,     scans.median,                   "Median; the mean of the middle two for even d."),
    Operator("Max",     1, "window", _kept,       all,     _given(sums.extreme, _UP),      "Maximum."),
    Operator("Min",     1, "window", _kept,       all,     _given(sums.extreme, _DOWN),    "Minimum."),
    Operator("Std",     1, "window", _kept,       _always, _given(sums.variance, True),    "Standard deviation, dividing by d-1. Exactly 0 on a constant window."),
    Operator("Var",     1, "window", _doubled,    _always, _given(sums.variance, False),   "Variance, likewise."),
    Operator("Mad",     1, "window", _kept,       _always, scans.mean_deviation,           "Mean absolute deviation about the mean."),
    Operator("TsRank",  1, "window", _erased,     _always, scans.rank_in_window,           "Today's ascending average rank in the window, over d."),
    Operator("Cov",     2, "window", _added,      _never,  _given(sums.covariance, False), "Covariance, dividing by d-1.", commutes=True),
    Operator("Corr",    2, "window", _erased,     _never,  _given(sums.covariance, True),  "Correlation. Missing when either side is constant.", commutes=True),
]
# fmt: on

OPERATORS: dict[str, Operator] = {operator.name: operator for operator in _TABLE}
