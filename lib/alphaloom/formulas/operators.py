"""The operator table. The parser, printer, engine, search grammar and docs all read it.

To add a built-in operator, add a row here, a kernel, and a plain twin in the tests. Users add theirs through `custom`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import metadata
from types import ModuleType
from typing import Any, Literal

import numpy as np

from alphaloom.errors import InputError, did_you_mean, first_line
from alphaloom.formulas.kernels import across_stocks as across
from alphaloom.formulas.kernels import groups
from alphaloom.formulas.kernels import window_extremes as extremes
from alphaloom.formulas.kernels import window_recurrences as recurrences
from alphaloom.formulas.kernels import window_scans as scans
from alphaloom.formulas.kernels import window_sums as sums
from alphaloom.formulas.kernels.elementwise import (
    ADD,
    DIVIDE,
    LARGER,
    MULTIPLY,
    SMALLER,
    SUBTRACT,
    arithmetic,
    choose,
    is_missing,
    keeping_missing,
    normal_quantile,
)
from alphaloom.formulas.powers import (
    PowerRule,
    added,
    chosen,
    compared,
    doubled,
    erased,
    first,
    kept,
    second,
    subtracted,
    unitless,
)
from alphaloom.market.cross_section import rank
from alphaloom.types import Flags, Floats

ENTRY_POINT_GROUP = "alphaloom.operators"
GRAMMARS = ("scale_free", "paper")

# From which operands can't be negative, whether the result can't be.
SignRule = Callable[[Sequence[bool]], bool]


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    """A function that formulas can call, and every fact about it that other code needs.

    Its `axis` says what one value is made from: the same cell of each operand, a window of a stock's
    bars, one earlier bar, or a day's stocks. `kernel` takes the operands' values, then any window,
    level or day's universe, then `out`.
    """

    name: str
    arity: int
    axis: Literal["cell", "window", "lag", "stocks"]
    power: PowerRule
    nonnegative: SignRule
    kernel: Callable[..., Any]
    meaning: str
    commutes: bool = False
    takes_level: bool = False
    takes_group: bool = False  # its last operand's equal values make the groups
    extra_operands: int = 0  # how many a call may give beyond `arity`
    operand_names: str = "xyz"
    spreads_missing: bool = True  # any missing input makes the value missing
    fills_missing: bool = False  # so it could give a value where the data has no bars yet
    grammars: tuple[str, ...] = GRAMMARS  # the searches that may write it
    needs_signed_operand: bool = False  # it is pointless on what can't be negative
    constant_on_equal_operands: bool = False
    exponents: tuple[int, ...] = ()  # if it is the product of its operands to these powers
    module: str = field(default="", kw_only=True)  # where a user registered it; empty for ours

    def __repr__(self) -> str:
        return f"<operator {self.usage}>"

    def __reduce__(self) -> tuple[Callable[[str], "Operator"], tuple[str]]:
        """It pickles by name, so a formula from another process equals the same formula here."""
        return operator_named, (self.name,)

    @property
    def takes_days(self) -> bool:
        """Whether a call gives it a window or a lag."""
        return self.axis in ("window", "lag")

    @property
    def usage(self) -> str:
        """How it is called, such as `Corr(x,y,d)`."""
        arguments = list(self.operand_names[: self.arity])
        if self.extra_operands:
            arguments.append("...")
        if self.takes_days:
            arguments.append("d")
        if self.takes_level:
            arguments.append("q")
        return f"{self.name}({','.join(arguments)})"

    def lookback(self, days: int) -> int:
        """How many earlier bars of its operands one value needs."""
        return days - 1 if self.axis == "window" else days

    def compute(
        self, operands: Sequence[Floats], out: Floats, days: int = 0, level: float = 0.0, among: Flags | None = None
    ) -> None:
        """Fill `out` from float32 operands with `lookback(days)` more rows. `among` flags each day's stocks.

        Kernels don't check their indices, so arguments that would take one outside its arrays stop here.
        """
        rows, stocks = out.shape
        history = self.lookback(days)
        if not 0 <= len(operands) - self.arity <= self.extra_operands or history < 0 or not 0 <= level <= 1:
            raise ValueError(f"{self.usage} can't take {len(operands)} operands, {days} days and a level of {level}")
        for values in operands:
            is_constant = self.axis == "cell" and values.shape == (1, stocks)
            if values.shape != (rows + history, stocks) and not is_constant:
                raise ValueError(f"{self.name} needs operands of {(rows + history, stocks)}, not {values.shape}")
        if self.axis == "cell":
            self.kernel(*operands, out)
        elif self.axis == "stocks":
            self.kernel(*operands, among, out)
        elif self.takes_level:
            self.kernel(*operands, days, level, out)
        else:
            self.kernel(*operands, days, out)


class OperatorTable(Mapping[str, Operator]):
    """Every operator by name, in any letter case: ours in their fixed order, then users' by name.

    Installed packages add theirs when the table is first listed, or asked for a name that it lacks.
    """

    def __init__(self, built_in: Iterable[Operator]) -> None:
        self._built_in = {operator.name.lower(): operator for operator in built_in}
        self._custom: dict[str, Operator] = {}
        self._has_packages = False

    def __getitem__(self, name: str) -> Operator:
        if name.lower() in self._built_in:
            return self._built_in[name.lower()]
        self._load_packages()
        return self._custom[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return (operator.name for operator in (*self._built_in.values(), *self.custom()))

    def __len__(self) -> int:
        return len(self._built_in) + len(self.custom())

    def custom(self) -> list[Operator]:
        """Users' own operators."""
        self._load_packages()
        return [self._custom[name] for name in sorted(self._custom)]

    def searched(self, grammar: str) -> list[Operator]:
        """The operators that a search in this grammar may write."""
        return [operator for operator in self.values() if grammar in operator.grammars]

    def put(self, operator: Operator) -> None:
        """Add a user's operator, in place of any of theirs with that name."""
        self._load_packages()
        self._custom[operator.name.lower()] = operator

    def _load_packages(self) -> None:
        if self._has_packages:
            return
        self._has_packages = True  # first, since a package looks names up as it registers them
        for entry in metadata.entry_points(group=ENTRY_POINT_GROUP):
            try:
                if not isinstance(entry.load(), ModuleType | Operator):
                    raise TypeError("it should name a module that calls register_operator")
            except Exception as error:
                self._has_packages = False
                raise InputError(
                    f"the entry point {entry.name} = {entry.value} of {ENTRY_POINT_GROUP} failed: {first_line(error)}. "
                    "Mend or uninstall its package"
                ) from error


def operator_named(name: str) -> Operator:
    """The table's operator, or an error that says how to get it."""
    if name not in OPERATORS:
        raise InputError(
            f"unknown operator {name}{did_you_mean(name, OPERATORS)}; "
            "one that isn't built in needs its package installed, or its call to register_operator"
        )
    return OPERATORS[name]


def _always(operands: Sequence[bool]) -> bool:
    return True


def _never(operands: Sequence[bool]) -> bool:
    return False


def _ref(x: Floats, d: int, out: Floats) -> None:
    np.copyto(out, x[: len(out)])


def _delta(x: Floats, d: int, out: Floats) -> None:
    arithmetic(x[d:], x[: len(out)], SUBTRACT, out)


def _mean(x: Floats, d: int, out: Floats) -> None:
    sums.scaled_sum(x, d, 1 / d, out)


def _given(kernel: Callable[..., None], option: Any) -> Callable[..., None]:
    """A kernel that serves several operators, with its switch set."""
    return lambda *arguments: kernel(*arguments[:-1], option, arguments[-1])


_arithmetic = partial(_given, arithmetic)
_UP, _DOWN = np.float32(1), np.float32(-1)

# fmt: off
_SEARCHED = [
    Operator("Abs",     1, "cell",   kept,       _always, np.abs,                                  "Absolute value.", needs_signed_operand=True),
    Operator("Sign",    1, "cell",   erased,     all,     np.sign,                                 "-1, 0 or 1.", needs_signed_operand=True),
    Operator("Log",     1, "cell",   unitless,   _never,  keeping_missing(np.log),                 "Natural logarithm."),
    Operator("Add",     2, "cell",   kept,       all,     _arithmetic(ADD),                        "x + y.", commutes=True),
    Operator("Sub",     2, "cell",   kept,       _never,  _arithmetic(SUBTRACT),                   "x - y.", constant_on_equal_operands=True),
    Operator("Mul",     2, "cell",   added,      all,     _arithmetic(MULTIPLY),                   "x * y.", commutes=True, exponents=(1, 1)),
    Operator("Div",     2, "cell",   subtracted, all,     _arithmetic(DIVIDE),                     "x / y.", exponents=(1, -1), constant_on_equal_operands=True),
    Operator("Greater", 2, "cell",   kept,       any,     _arithmetic(LARGER),                     "The larger of x and y.", commutes=True),
    Operator("Less",    2, "cell",   kept,       all,     _arithmetic(SMALLER),                    "The smaller of x and y.", commutes=True),
    Operator("Rank",    1, "stocks", unitless,   _always, rank,                                    "Ascending average rank among the day's traded members, over their count."),
    Operator("Ref",     1, "lag",    kept,       all,     _ref,                                    "The value d bars ago.", spreads_missing=False),
    Operator("Delta",   1, "lag",    kept,       _never,  _delta,                                  "Today's value less the value d bars ago.", grammars=("scale_free",)),
    Operator("Sum",     1, "window", kept,       all,     _given(sums.scaled_sum, 1.0),            "Sum."),
    Operator("Mean",    1, "window", kept,       all,     _mean,                                   "Mean."),
    Operator("WMA",     1, "window", kept,       all,     sums.weighted_mean,                      "Mean with weights 1 to d, newest heaviest."),
    Operator("EMA",     1, "window", kept,       all,     sums.decayed_mean,                       "Mean with weights that decay by 1-2/(d+1) a day, cut to the window."),
    Operator("Med",     1, "window", kept,       all,     _given(scans.quantile, 0.5),             "Median; the mean of the middle two for even d."),
    Operator("Max",     1, "window", kept,       all,     _given(extremes.value, _UP),             "Maximum."),
    Operator("Min",     1, "window", kept,       all,     _given(extremes.value, _DOWN),           "Minimum."),
    Operator("Std",     1, "window", kept,       _always, _given(sums.variance, True),             "Standard deviation, dividing by d-1. Exactly 0 on a constant window."),
    Operator("Var",     1, "window", doubled,    _always, _given(sums.variance, False),            "Variance, likewise."),
    Operator("Mad",     1, "window", kept,       _always, scans.mean_deviation,                    "Mean absolute deviation about the mean.", grammars=("scale_free",)),
    Operator("TsRank",  1, "window", erased,     _always, scans.rank_in_window,                    "Today's ascending average rank in the window, over d."),
    Operator("Cov",     2, "window", added,      _never,  _given(sums.covariance, False),          "Covariance, dividing by d-1.", commutes=True),
    Operator("Corr",    2, "window", erased,     _never,  _given(sums.covariance, True),           "Correlation. Missing when either side is constant.", commutes=True, constant_on_equal_operands=True),
]
_WRITTEN_BY_USERS = [
    Operator("Pow",      2, "cell",   unitless,   _never,  keeping_missing(np.power),               "x to the power y."),
    Operator("Gt",       2, "cell",   compared,   _always, keeping_missing(np.greater),             "1 where x > y, else 0."),
    Operator("Ge",       2, "cell",   compared,   _always, keeping_missing(np.greater_equal),       "1 where x >= y, else 0."),
    Operator("Lt",       2, "cell",   compared,   _always, keeping_missing(np.less),                "1 where x < y, else 0."),
    Operator("Le",       2, "cell",   compared,   _always, keeping_missing(np.less_equal),          "1 where x <= y, else 0."),
    Operator("Eq",       2, "cell",   compared,   _always, keeping_missing(np.equal),               "1 where x == y, else 0.", commutes=True),
    Operator("Ne",       2, "cell",   compared,   _always, keeping_missing(np.not_equal),           "1 where x != y, else 0.", commutes=True),
    Operator("And",      2, "cell",   erased,     _always, keeping_missing(np.logical_and),         "1 where neither is 0, else 0.", commutes=True),
    Operator("Or",       2, "cell",   erased,     _always, keeping_missing(np.logical_or),          "1 where either isn't 0, else 0.", commutes=True),
    Operator("Not",      1, "cell",   erased,     _always, keeping_missing(np.logical_not),         "1 where x is 0, else 0."),
    Operator("If",       3, "cell",   chosen,     all,     choose,                                  "x where c isn't 0, else y.", spreads_missing=False, operand_names="cxy"),
    Operator("Slope",    1, "window", kept,       _never,  _given(sums.trend, sums.SLOPE),          "Slope a day of the least-squares line through the window."),
    Operator("Rsquare",  1, "window", erased,     _always, _given(sums.trend, sums.RSQUARE),        "That line's R-squared. Missing on a constant window."),
    Operator("Resi",     1, "window", kept,       _never,  _given(sums.trend, sums.RESIDUAL),       "Today's value less that line's."),
    Operator("Quantile", 1, "window", kept,       all,     scans.quantile,                          "The q quantile, from 0 to 1, interpolated linearly.", takes_level=True),
    Operator("IdxMax",   1, "window", erased,     _always, _given(extremes.position, _UP),          "Position of the maximum: 1 is the oldest day, d is today. A tie goes to the older."),
    Operator("IdxMin",   1, "window", erased,     _always, _given(extremes.position, _DOWN),        "Position of the minimum, likewise."),
    Operator("Skew",     1, "window", erased,     _never,  _given(sums.tail, False),                "Skewness, corrected for bias. Missing on a constant window."),
    Operator("Kurt",     1, "window", erased,     _never,  _given(sums.tail, True),                 "Excess kurtosis, likewise."),
    Operator("Floor",    1, "cell",   unitless,   all,     np.floor,                                "The whole number at or below x."),
    Operator("NormInv",  1, "cell",   unitless,   _never,  normal_quantile,                         "The standard normal's quantile. Missing unless 0 < x < 1."),
    Operator("IsNan",    1, "cell",   erased,     _always, is_missing,                              "1 where x is missing, else 0.", spreads_missing=False, fills_missing=True),
    Operator("Product",  1, "window", unitless,   all,     recurrences.product,                     "Product."),
    Operator("Decay",    1, "window", kept,       all,     recurrences.decayed,                     "Mean with weights that shrink by the factor q for each bar of age.", takes_level=True),
    Operator("Backfill", 1, "window", kept,       all,     recurrences.backfill,                    "The window's latest value that isn't missing.", spreads_missing=False, fills_missing=True),
    Operator("Beta",     2, "window", subtracted, _never,  _given(sums.regression, False),          "Slope of the least-squares line of y on x. Missing when x is constant.", operand_names="yx"),
    Operator("RegResi",  2, "window", first,      _never,  _given(sums.regression, True),           "Today's y less that line's. It needs 3 bars or more.", operand_names="yx"),
    Operator("CorrOrZero",   2, "window", erased,   _never,  sums.correlation_or_zero,                           "Correlation, but 0 when either side is constant.", commutes=True),
    Operator("TradeWhen",    3, "window", second,   _never,  recurrences.trade_when,                             "x as it was on the window's latest bar with c > 0. Missing if e > 0 then or since.", spreads_missing=False, fills_missing=True, operand_names="cxe"),
    Operator("CsMean",       1, "stocks", unitless, all,     _given(across.standardise, across.MEAN),            "The mean of the day's traded members."),
    Operator("ZScore",       1, "stocks", unitless, _never,  _given(across.standardise, across.ZSCORE),          "x less that mean, over their standard deviation, dividing by their count. Missing on a constant day."),
    Operator("Scale",        1, "stocks", unitless, all,     _given(across.standardise, across.SCALED),          "x over the sum of their absolute values."),
    Operator("Winsorize",    2, "stocks", unitless, all,     across.winsorize,                                   "x clipped to k of those standard deviations from the mean.", operand_names="xk"),
    Operator("Residual",     2, "stocks", unitless, _never,  across.residual,                                    "y less the day's least-squares fit on a constant and up to 8 formulas.", operand_names="yx", extra_operands=7),
    Operator("GroupMean",    2, "stocks", unitless, all,     _given(groups.standardise, across.MEAN),            "The mean of the day's traded members in the stock's group.", operand_names="xg", takes_group=True),
    Operator("GroupDemean",  2, "stocks", unitless, _never,  _given(groups.standardise, across.DEMEANED),        "x less that mean.", operand_names="xg", takes_group=True),
    Operator("GroupZScore",  2, "stocks", unitless, _never,  _given(groups.standardise, across.ZSCORE),          "`ZScore` within the group.", operand_names="xg", takes_group=True),
    Operator("GroupRank",    2, "stocks", unitless, _always, groups.rank_within,                                 "`Rank` within the group.", operand_names="xg", takes_group=True),
]
# fmt: on

OPERATORS = OperatorTable([*_SEARCHED, *(replace(operator, grammars=()) for operator in _WRITTEN_BY_USERS)])
