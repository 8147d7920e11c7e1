"""The dialect `gtja`: the words of Guotai Junan Securities' 191 short-term alphas (Li and Liu, 2017)."""

from dataclasses import replace
from functools import cache

from alphaloom.errors import InputError
from alphaloom.formulas.dialects import call
from alphaloom.formulas.published.reader import PublishedReader
from alphaloom.formulas.published.texts import corrected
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
    over_window,
)
from alphaloom.formulas.shorthands import sma
from alphaloom.formulas.syntax import COMPARISONS
from alphaloom.formulas.tree import Call, Constant, Field, Formula

_INDEX_OPEN, _INDEX_CLOSE = Field("index_open"), Field("index_close")
_FIELDS = {
    "ret": Field("returns"),
    "vol": Field("volume"),
    "hgih": Field("high"),
    "banchmarkindexopen": _INDEX_OPEN,
    "banchmarkindexclose": _INDEX_CLOSE,
    "benchmarkindexopen": _INDEX_OPEN,
    "benchmarkindexclose": _INDEX_CLOSE,
}
_SHORTHANDS = {
    "dtm": "OPEN<=DELAY(OPEN,1)?0:MAX(HIGH-OPEN,OPEN-DELAY(OPEN,1))",
    "dbm": "OPEN>=DELAY(OPEN,1)?0:MAX(OPEN-LOW,OPEN-DELAY(OPEN,1))",
    "tr": "MAX(MAX(HIGH-LOW,ABS(HIGH-DELAY(CLOSE,1))),ABS(LOW-DELAY(CLOSE,1)))",
    "hd": "HIGH-DELAY(HIGH,1)",
    "ld": "DELAY(LOW,1)-LOW",
}
_Series = Formula | DayCount | Filtered


def _variable(name: str) -> Formula:
    if "." in name:
        raise InputError(f"{name} isn't a field's name")
    return _shorthand(name) if name in _SHORTHANDS else _FIELDS.get(name, Field(name))


@cache
def _shorthand(name: str) -> Formula:
    return PublishedReader(_SHORTHANDS[name], GUOTAI_JUNAN).whole()


def _with_market_moves(formula: Formula) -> Formula:
    """The index's moves as the members' mean moves, which any data has. Its level stays a field of its own."""
    if not isinstance(formula, Call) or not formula.fields & {_INDEX_CLOSE.name, _INDEX_OPEN.name}:
        return formula
    moves = {_INDEX_OPEN: Field("market_intraday"), call("Ref", _INDEX_CLOSE, days=1): Field("market_returns")}
    name, operands = formula.operator.name, formula.operands
    if len(operands) == 2 and operands[0] == _INDEX_CLOSE and operands[1] in moves:
        if name in COMPARISONS.values():
            return call(name, moves[operands[1]], 0)
        if name == "Div":
            return call("Add", moves[operands[1]], 1)
    return replace(formula, operands=tuple(map(_with_market_moves, operands)))


def _sma(x: Formula, d: int, m: float | None = None) -> Formula:
    return call("Mean", x, days=d) if m is None else sma(x, d, m)


def _is_true(condition: Formula) -> Formula:
    is_flag = isinstance(condition, Call) and condition.operator.name in (*COMPARISONS.values(), "And", "Or", "Not")
    return condition if is_flag else call("Ne", condition, Constant(0.0))


def _count(condition: Formula, d: int) -> Formula:
    return call("Sum", _is_true(condition), days=d)


def _sum_if(x: Formula, d: int, condition: Formula) -> Formula:
    return call("Sum", call("If", condition, x, 0), days=d)


def _regression(on_series: str, on_days: str) -> Function:
    def translate(response: _Series, regressor: _Series, d: int | None = None) -> Formula:
        windows = {d, regressor.days if isinstance(regressor, DayCount) else None} - {None}
        if len(windows) != 1:
            raise InputError("a regression needs one window, as in REGBETA(A,B,20) or REGBETA(A,SEQUENCE(20))")
        days = windows.pop() or 0
        if isinstance(response, Formula) and isinstance(regressor, DayCount):
            return call(on_days, response, days=days)
        if isinstance(response, Formula) and isinstance(regressor, Formula):
            return call(on_series, response, regressor, days=days)
        if isinstance(response, Filtered) and isinstance(regressor, Filtered) and on_series == "Beta":
            return _filtered_slope(response, regressor, days)
        raise Untranslatable("SEQUENCE can only be its second argument, and FILTER both of REGBETA's")

    return translate


def _filtered_slope(response: Filtered, regressor: Filtered, d: int) -> Formula:
    """The least-squares slope on those of the window's days when the condition held."""
    if response.condition != regressor.condition:
        raise Untranslatable("its two FILTERs need the same condition")
    x, condition = regressor.values, regressor.condition

    def comovement(other: Formula) -> Formula:
        products = call("Mul", _count(condition, d), _sum_if(call("Mul", x, other), d, condition))
        return call("Sub", products, call("Mul", _sum_if(x, d, condition), _sum_if(other, d, condition)))

    return call("Div", comovement(response.values), comovement(x))


def _delta(x: Formula, lag: int = 1) -> Formula:
    return call("Delta", x, days=lag)


_FAMA_FRENCH = "the Fama-French factors aren't in the data, and no operator here regresses on three series over time"

GUOTAI_JUNAN = Vocabulary(
    name="gtja",
    label=r"alpha[_ ]?#?\s*\d+(?:\s*:|\b)",
    signs={"=": "=="},
    variable=_variable,
    functions={
        "abs": of_one("Abs"),
        "log": of_one("Log"),
        "sign": of_one("Sign"),
        "rank": of_one("Rank"),
        "min": of_two("Less"),
        "max": of_two("Greater"),
        "delay": lambda x, lag=1: call("Ref", x, days=lag),
        "delta": _delta,
        "delat": _delta,
        "sum": over_window("Sum"),
        "sumac": over_window("Sum"),
        "prod": over_window("Product"),
        "mean": over_window("Mean"),
        "ma": over_window("Mean"),
        "std": over_window("Std"),
        "tsmin": over_window("Min"),
        "tsmax": over_window("Max"),
        "tsrank": over_window("TsRank"),
        "lowday": days_since("IdxMin"),
        "highday": days_since("IdxMax"),
        "corr": of_two_over_window("CorrOrZero"),
        "cov": of_two_over_window("Cov"),
        "coviance": of_two_over_window("Cov"),
        "covariance": of_two_over_window("Cov"),
        "decaylinear": over_window("WMA"),
        "wma": lambda x, d: call("Decay", x, days=d, level=0.9),
        "sma": _sma,
        "smean": _sma,
        "count": _count,
        "sumif": _sum_if,
        "regbeta": _regression("Beta", "Slope"),
        "regresi": _regression("RegResi", "Resi"),
    },
    helpers={"sequence": lambda d=None: DayCount(d), "filter": lambda x, condition: Filtered(x, condition)},
    refusals={
        "self": "it is the formula's own last value, which depends on all the history that happened to be loaded",
        **dict.fromkeys(["mkt", "mke", "smb", "hml"], _FAMA_FRENCH),
    },
    over_days={"min": "tsmin", "max": "tsmax"},
    prepare=corrected,
    finish=_with_market_moves,
)
