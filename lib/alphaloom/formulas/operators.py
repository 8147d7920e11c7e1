"""The operator table. The parser, printer, engine, search grammar and docs all read it.

To add an operator, add a row here, a kernel, and a plain twin in the tests.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from alphaloom.formulas import cells
from alphaloom.formulas import window_extremes as extremes
from alphaloom.formulas import window_scans as scans
from alphaloom.formulas import window_sums as sums
from alphaloom.formulas.cells import choose, keeping_gaps
from alphaloom.market.cross_section import rank
from alphaloom.runtime.compiled import Floats

# If one stock's prices are multiplied by c and its volume divided by c, a value of power p is
# multiplied by c**p. A rule gives the result's power, or None if it has none.
PowerRule = Callable[..., int | None]
# From which operands can't be negative, whether the result can't be.
SignRule = Callable[[Sequence[bool]], bool]


@dataclass(frozen=True, eq=False)
class Operator:
    """`kernel` takes the operands' values, then any window, level or day's universe, then `out`."""

    name: str
    arity: int
    axis: Literal["cell", "window", "lag", "stocks"]
    power: PowerRule = field(repr=False)
    nonnegative: SignRule = field(repr=False)
    kernel: Callable[..., Any] = field(repr=False)
    meaning: str = field(repr=False)
    commutes: bool = False
    takes_level: bool = False

    @property
    def takes_days(self) -> bool:
        return self.axis in ("window", "lag")

    @property
    def usage(self) -> str:
        operands = ["c", "x", "y"] if self.arity == 3 else ["x", "y"][: self.arity]
        return f"{self.name}({','.join(operands + ['d'] * self.takes_days + ['q'] * self.takes_level)})"

    def lookback(self, days: int) -> int:
        """How many earlier days of its operands one value needs."""
        return days - 1 if self.axis == "window" else days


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


def _compared(left: int, right: int) -> int | None:
    return 0 if left == right else None


def _chosen(condition: int, left: int, right: int) -> int | None:
    return _matched(left, right)


def _erased(*powers: int) -> int:
    return 0


def _needs_none(*powers: int) -> int | None:
    return None if any(powers) else 0


def _always(operands: Sequence[bool]) -> bool:
    return True


def _never(operands: Sequence[bool]) -> bool:
    return False


def _ref(x: Floats, d: int, out: Floats) -> None:
    np.copyto(out, x[: len(out)])


def _delta(x: Floats, d: int, out: Floats) -> None:
    cells.arithmetic(x[d:], x[: len(out)], cells.SUBTRACT, out)


def _mean(x: Floats, d: int, out: Floats) -> None:
    sums.scaled_sum(x, d, 1 / d, out)


def _given(kernel: Callable[..., None], option: Any) -> Callable[..., None]:
    """A kernel that serves several operators, with its switch set."""
    return lambda *arguments: kernel(*arguments[:-1], option, arguments[-1])


_arithmetic = partial(_given, cells.arithmetic)
_UP, _DOWN = np.float32(1), np.float32(-1)

# fmt: off
SEARCHED = [
    Operator("Abs",     1, "cell",   _kept,       _always, np.abs,                                  "Absolute value."),
    Operator("Sign",    1, "cell",   _erased,     all,     np.sign,                                 "-1, 0 or 1."),
    Operator("Log",     1, "cell",   _needs_none, _never,  keeping_gaps(np.log),                    "Natural logarithm."),
    Operator("Add",     2, "cell",   _matched,    all,     _arithmetic(cells.ADD),                  "x + y.", commutes=True),
    Operator("Sub",     2, "cell",   _matched,    _never,  _arithmetic(cells.SUBTRACT),             "x - y."),
    Operator("Mul",     2, "cell",   _added,      all,     _arithmetic(cells.MULTIPLY),             "x * y.", commutes=True),
    Operator("Div",     2, "cell",   _subtracted, all,     _arithmetic(cells.DIVIDE),               "x / y."),
    Operator("Greater", 2, "cell",   _matched,    any,     _arithmetic(cells.LARGER),               "The larger of x and y.", commutes=True),
    Operator("Less",    2, "cell",   _matched,    all,     _arithmetic(cells.SMALLER),              "The smaller of x and y.", commutes=True),
    Operator("Rank",    1, "stocks", _needs_none, _always, rank,                                    "Ascending average rank among the day's traded members, over their count."),
    Operator("Ref",     1, "lag",    _kept,       all,     _ref,                                    "The value d days ago."),
    Operator("Delta",   1, "lag",    _kept,       _never,  _delta,                                  "Today's value less the value d days ago."),
    Operator("Sum",     1, "window", _kept,       all,     _given(sums.scaled_sum, 1.0),            "Sum."),
    Operator("Mean",    1, "window", _kept,       all,     _mean,                                   "Mean."),
    Operator("WMA",     1, "window", _kept,       all,     sums.weighted_mean,                      "Mean with weights 1 to d, newest heaviest."),
    Operator("EMA",     1, "window", _kept,       all,     sums.decayed_mean,                       "Mean with weights that decay by 1-2/(d+1) a day, cut to the window."),
    Operator("Med",     1, "window", _kept,       all,     _given(scans.quantile, 0.5),             "Median; the mean of the middle two for even d."),
    Operator("Max",     1, "window", _kept,       all,     _given(extremes.value, _UP),             "Maximum."),
    Operator("Min",     1, "window", _kept,       all,     _given(extremes.value, _DOWN),           "Minimum."),
    Operator("Std",     1, "window", _kept,       _always, _given(sums.variance, True),             "Standard deviation, dividing by d-1. Exactly 0 on a constant window."),
    Operator("Var",     1, "window", _doubled,    _always, _given(sums.variance, False),            "Variance, likewise."),
    Operator("Mad",     1, "window", _kept,       _always, scans.mean_deviation,                    "Mean absolute deviation about the mean."),
    Operator("TsRank",  1, "window", _erased,     _always, scans.rank_in_window,                    "Today's ascending average rank in the window, over d."),
    Operator("Cov",     2, "window", _added,      _never,  _given(sums.covariance, False),          "Covariance, dividing by d-1.", commutes=True),
    Operator("Corr",    2, "window", _erased,     _never,  _given(sums.covariance, True),           "Correlation. Missing when either side is constant.", commutes=True),
]
_WRITTEN_BY_USERS = [
    Operator("Pow",      2, "cell",   _needs_none, _never,  keeping_gaps(np.power),                  "x to the power y."),
    Operator("Gt",       2, "cell",   _compared,   _always, keeping_gaps(np.greater),                "1 where x > y, else 0."),
    Operator("Ge",       2, "cell",   _compared,   _always, keeping_gaps(np.greater_equal),          "1 where x >= y, else 0."),
    Operator("Lt",       2, "cell",   _compared,   _always, keeping_gaps(np.less),                   "1 where x < y, else 0."),
    Operator("Le",       2, "cell",   _compared,   _always, keeping_gaps(np.less_equal),             "1 where x <= y, else 0."),
    Operator("Eq",       2, "cell",   _compared,   _always, keeping_gaps(np.equal),                  "1 where x == y, else 0.", commutes=True),
    Operator("Ne",       2, "cell",   _compared,   _always, keeping_gaps(np.not_equal),              "1 where x != y, else 0.", commutes=True),
    Operator("And",      2, "cell",   _erased,     _always, keeping_gaps(np.logical_and),            "1 where neither is 0, else 0.", commutes=True),
    Operator("Or",       2, "cell",   _erased,     _always, keeping_gaps(np.logical_or),             "1 where either isn't 0, else 0.", commutes=True),
    Operator("Not",      1, "cell",   _erased,     _always, keeping_gaps(np.logical_not),            "1 where x is 0, else 0."),
    Operator("If",       3, "cell",   _chosen,     all,     choose,                                  "x where c isn't 0, else y."),
    Operator("Slope",    1, "window", _kept,       _never,  _given(sums.trend, sums.SLOPE),          "Slope a day of the least-squares line through the window."),
    Operator("Rsquare",  1, "window", _erased,     _always, _given(sums.trend, sums.RSQUARE),        "That line's R-squared. Missing on a constant window."),
    Operator("Resi",     1, "window", _kept,       _never,  _given(sums.trend, sums.RESIDUAL),       "Today's value less that line's."),
    Operator("Quantile", 1, "window", _kept,       all,     scans.quantile,                          "The q quantile, from 0 to 1, interpolated linearly.", takes_level=True),
    Operator("IdxMax",   1, "window", _erased,     _always, _given(extremes.position, _UP),          "Position of the maximum: 1 is the oldest day, d is today. A tie goes to the older."),
    Operator("IdxMin",   1, "window", _erased,     _always, _given(extremes.position, _DOWN),        "Position of the minimum, likewise."),
    Operator("Skew",     1, "window", _erased,     _never,  _given(sums.tail, False),                "Skewness, corrected for bias. Missing on a constant window."),
    Operator("Kurt",     1, "window", _erased,     _never,  _given(sums.tail, True),                 "Excess kurtosis, likewise."),
]
# fmt: on

OPERATORS: dict[str, Operator] = {operator.name: operator for operator in (*SEARCHED, *_WRITTEN_BY_USERS)}
