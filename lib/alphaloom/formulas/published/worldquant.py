"""The dialect `wq`: the words of "101 Formulaic Alphas" (Kakushadze, 2016), and BRAIN's common operators."""

import math
import re
from collections.abc import Iterable
from functools import reduce

from alphaloom.errors import InputError
from alphaloom.formulas.dialects import call
from alphaloom.formulas.published.vocabulary import (
    DayCount,
    Filtered,
    Function,
    Untranslatable,
    Vocabulary,
    days_since,
    of_one,
    of_two,
    of_two_over_window,
    over_lag,
    over_window,
)
from alphaloom.formulas.syntax import LARGEST_NUMBER
from alphaloom.formulas.tree import Constant, Field, Formula
from alphaloom.market.panel import GROUP_LEVELS

# BRAIN holds a value for ever. A bound keeps it from depending on where the file starts.
TRADE_WHEN_DAYS = 250
_CONSTANTS: dict[str, Formula] = {"true": Constant(1.0), "false": Constant(0.0), "nan": call("Div", 0, 0)}


def _variable(name: str) -> Formula:
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if days := re.fullmatch(r"adv([1-9]\d*)", name):
        return call("Mean", Field("volume"), days=int(days[1]))
    level = name.removeprefix("indclass.")
    if "." in name and level not in GROUP_LEVELS:
        raise InputError(f"{name} isn't a level of the sectors; those are IndClass.{', .'.join(GROUP_LEVELS)}")
    return Field(level)


def _require_default(option: str, value: object, default: object) -> None:
    if value != default:
        raise Untranslatable(f"its {option} can only be {default}")


def _times(x: Formula, factor: float) -> Formula:
    return x if factor == 1 else call("Mul", x, factor)


def _plus(x: Formula, constant: float) -> Formula:
    return call("Add", x, constant) if constant else x


def _combined(operator: str, operands: Iterable[Formula]) -> Formula:
    return reduce(lambda left, right: call(operator, left, right), operands)


def _extreme(operator: str) -> Function:
    return lambda x, y, *more: _combined(operator, (x, y, *more))


def _arithmetic(operator: str, neutral: float) -> Function:
    """With `filter`, a missing operand counts as the number that changes nothing."""
    return lambda x, y, *more, filter=0: _combined(
        operator, [call("If", call("IsNan", part), neutral, part) if filter else part for part in (x, y, *more)]
    )


def _in_group(operator: str) -> Function:
    return lambda x, group: call(operator, x, group)


def _rank(x: Formula, rate: float = 2) -> Formula:
    """BRAIN's `rate` trades the sort's precision for its speed. Ours is always exact."""
    return call("Rank", x)


def _ts_rank(x: Formula, d: int, constant: float = 0) -> Formula:
    return _plus(call("TsRank", x, days=d), constant)


def _decay_linearly(x: Formula, d: int, dense: float = 0) -> Formula:
    """BRAIN's `dense` says how to fill a missing value. Here a window that holds one has no value."""
    return call("WMA", x, days=d)


def _signed_power(x: Formula, y: Formula) -> Formula:
    return call("Mul", call("Sign", x), call("Pow", call("Abs", x), y))


def _scale(x: Formula, scale: float = 1, longscale: float = 1, shortscale: float = 1) -> Formula:
    _require_default("longscale", longscale, 1)
    _require_default("shortscale", shortscale, 1)
    return _times(call("Scale", x), scale)


def _normalize(x: Formula, usestd: float = 0, limit: float = 0) -> Formula:
    centred = call("ZScore", x) if usestd else call("Sub", x, call("CsMean", x))
    return call("Less", call("Greater", centred, -limit), limit) if limit else centred


def _quantile(x: Formula, driver: str = "gaussian", sigma: float = 1) -> Formula:
    """The normal's quantile at (rank - 1/2) / count."""
    _require_default("driver", driver, "gaussian")
    rank = call("Rank", x)
    return _times(call("NormInv", call("Add", call("Sub", rank, call("CsMean", rank)), 0.5)), sigma)


def _ts_quantile(x: Formula, d: int, driver: str = "gaussian") -> Formula:
    _require_default("driver", driver, "gaussian")
    return call("NormInv", call("Sub", call("TsRank", x, days=d), 0.5 / d))


def _ts_scale(x: Formula, d: int, constant: float = 0) -> Formula:
    low, high = call("Min", x, days=d), call("Max", x, days=d)
    return _plus(call("Div", call("Sub", x, low), call("Sub", high, low)), constant)


def _less_mean(x: Formula, d: int) -> Formula:
    return call("Sub", x, call("Mean", x, days=d))


def _backfill(x: Formula, lookback: int, k: float = 1, ignore: str = "nan") -> Formula:
    _require_default("k", k, 1)
    _require_default("ignore", ignore, "nan")
    return call("Backfill", x, days=lookback)


def _decay_exponentially(x: Formula, d: int, factor: float = 1) -> Formula:
    if not 0 <= factor <= 1:
        raise Untranslatable("its factor should be from 0 to 1")
    return call("Decay", x, days=d, level=factor)


def _regression(
    response: Formula | DayCount | Filtered,
    regressor: Formula | DayCount | Filtered,
    d: int,
    lag: int = 0,
    rettype: float = 0,
) -> Formula:
    if not isinstance(response, Formula):
        raise Untranslatable("a count of days can only be its regressor")
    if isinstance(regressor, Formula):
        x = call("Ref", regressor, days=lag) if lag else regressor
        slope, residual = call("Beta", response, x, days=d), call("RegResi", response, x, days=d)
        intercept = call("Sub", call("Mean", response, days=d), call("Mul", slope, call("Mean", x, days=d)))
        results = {1: intercept, 6: call("Pow", call("Corr", response, x, days=d), 2)}
    else:
        slope, residual = call("Slope", response, days=d), call("Resi", response, days=d)
        results = {6: call("Rsquare", response, days=d)}
    results |= {0: residual, 2: slope, 3: call("Sub", response, residual)}
    if rettype not in results:
        raise Untranslatable(f"its rettype can only be one of {', '.join(map(str, sorted(results)))}")
    return results[int(rettype)]


def _day_count(step: float) -> DayCount:
    _require_default("step", step, 1)
    return DayCount()


def _group_mean(x: Formula, weight: Formula, group: Formula) -> Formula:
    if isinstance(weight, Constant):
        return call("GroupMean", x, group)
    counted = call("If", call("IsNan", x), x, weight)  # a stock without a value has no weight
    return call("Div", call("GroupMean", call("Mul", x, weight), group), call("GroupMean", counted, group))


def _orthogonal_to(x: Formula, y: Formula) -> Formula:
    counted = call("If", call("IsNan", x), x, y)
    share = call("Div", call("CsMean", call("Mul", x, y)), call("CsMean", call("Mul", counted, y)))
    return call("Sub", x, call("Mul", share, y))


def _bucket(x: Formula, range: str = "", buckets: str = "") -> Formula:
    """How many of the edges lie below x."""
    try:
        numbers = [float(number) for number in (range or buckets).split(",")]
    except ValueError:
        numbers = []
    is_range = len(numbers) == 3 and numbers[0] < numbers[1] and numbers[2] > 1e-6
    are_usable = 0 < len(numbers) <= 50 and all(abs(number) < math.sqrt(LARGEST_NUMBER) for number in numbers)
    if not are_usable or (range and (buckets or not is_range)):
        raise InputError('bucket needs range="start, end, step", or up to 50 edges as in buckets="2, 5, 7"')
    if buckets:
        return _combined("Add", [call("Gt", x, edge) for edge in numbers])
    start, end, step = numbers
    steps_up = call("Mul", call("Floor", call("Sub", start / step, call("Mul", x, 1 / step))), -1)
    return call("Less", call("Greater", steps_up, 0), math.floor((end - start) / step + 1e-9) + 1)


_PAPER: dict[str, Function] = {
    "abs": of_one("Abs"),
    "log": of_one("Log"),
    "sign": of_one("Sign"),
    "signedpower": _signed_power,
    "min": _extreme("Less"),
    "max": _extreme("Greater"),
    "rank": _rank,
    "scale": _scale,
    "indneutralize": _in_group("GroupDemean"),
    "delay": over_lag("Ref"),
    "delta": over_lag("Delta"),
    "correlation": of_two_over_window("CorrOrZero"),
    "covariance": of_two_over_window("Cov"),
    "decay_linear": _decay_linearly,
    "sum": over_window("Sum"),
    "product": over_window("Product"),
    "stddev": over_window("Std"),
    "ts_min": over_window("Min"),
    "ts_max": over_window("Max"),
    "ts_argmin": over_window("IdxMin"),
    "ts_argmax": over_window("IdxMax"),
    "ts_rank": _ts_rank,
}
_BRAIN: dict[str, Function] = {
    "add": _arithmetic("Add", 0),
    "subtract": _arithmetic("Sub", 0),
    "multiply": _arithmetic("Mul", 1),
    "divide": of_two("Div"),
    "power": of_two("Pow"),
    "signed_power": _signed_power,
    "sqrt": lambda x: call("Pow", x, 0.5),
    "exp": lambda x: call("Pow", math.e, x),
    "inverse": lambda x: call("Div", 1, x),
    "reverse": lambda x: call("Mul", x, -1),
    "floor": of_one("Floor"),
    "s_log_1p": lambda x: call("Mul", call("Sign", x), call("Log", call("Add", call("Abs", x), 1))),
    "and": of_two("And"),
    "or": of_two("Or"),
    "not": of_one("Not"),
    "less": of_two("Lt"),
    "less_equal": of_two("Le"),
    "greater": of_two("Gt"),
    "greater_equal": of_two("Ge"),
    "equal": of_two("Eq"),
    "not_equal": of_two("Ne"),
    "if_else": lambda condition, x, y: call("If", condition, x, y),
    "is_nan": of_one("IsNan"),
    "trade_when": lambda condition, x, y: call("TradeWhen", condition, x, y, days=TRADE_WHEN_DAYS),
    "ts_delay": _PAPER["delay"],
    "ts_delta": _PAPER["delta"],
    "ts_corr": _PAPER["correlation"],
    "ts_covariance": _PAPER["covariance"],
    "ts_decay_linear": _PAPER["decay_linear"],
    "ts_decay_exp_window": _decay_exponentially,
    "ts_sum": _PAPER["sum"],
    "ts_product": _PAPER["product"],
    "ts_std_dev": _PAPER["stddev"],
    "ts_stddev": _PAPER["stddev"],
    "ts_mean": over_window("Mean"),
    "ts_median": over_window("Med"),
    "ts_skewness": over_window("Skew"),
    "ts_kurtosis": over_window("Kurt"),
    "ts_arg_min": days_since("IdxMin"),
    "ts_arg_max": days_since("IdxMax"),
    "ts_av_diff": _less_mean,
    "ts_zscore": lambda x, d: call("Div", _less_mean(x, d), call("Std", x, days=d)),
    "ts_ir": lambda x, d: call("Div", call("Mean", x, days=d), call("Std", x, days=d)),
    "ts_returns": lambda x, d: call("Div", call("Delta", x, days=d), call("Ref", x, days=d)),
    "ts_scale": _ts_scale,
    "ts_quantile": _ts_quantile,
    "ts_regression": _regression,
    "ts_backfill": _backfill,
    "kth_element": lambda x, d, k, ignore="nan": _backfill(x, d, k, ignore),
    "ts_count_nans": lambda x, d: call("Sum", call("IsNan", x), days=d),
    "zscore": of_one("ZScore"),
    "normalize": _normalize,
    "quantile": _quantile,
    "winsorize": lambda x, std=4: call("Winsorize", x, std),
    "regression_neut": lambda y, x: call("Residual", y, x),
    "vector_neut": _orthogonal_to,
    "group_neutralize": _PAPER["indneutralize"],
    "group_rank": _in_group("GroupRank"),
    "group_zscore": _in_group("GroupZScore"),
    "group_mean": _group_mean,
    "bucket": _bucket,
    "densify": lambda x: x,
}
_ENDLESS = "it depends on all the history that happened to be loaded"

WORLDQUANT = Vocabulary(
    name="wq",
    label=r"alpha ?#\s*\d+\s*:?|alpha[_ ]?\d+\s*:",
    signs={},
    variable=_variable,
    functions=_PAPER | _BRAIN,
    helpers={"ts_step": _day_count},
    refusals={
        "hump": _ENDLESS,
        "days_from_last_change": _ENDLESS,
        "last_diff_value": "no operator here finds the last different value",
        "group_scale": "no operator here finds a group's extremes; group_rank also runs from 0 to 1",
        "group_backfill": "no operator here fills from a group's past; ts_backfill fills from the stock's own",
        "vec_avg": "a field here has one value for each stock and day",
        "vec_sum": "a field here has one value for each stock and day",
    },
    over_days={"min": "ts_min", "max": "ts_max"},
    later_names=frozenset(_BRAIN) - {"and", "or"},
)
