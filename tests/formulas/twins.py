"""Each operator written plainly: one float64 window at a time."""

import numpy as np
from scipy.stats import norm, rankdata

from alphaloom.formulas import OPERATORS, Constant, Field, Group
from alphaloom.formulas.gaps import MAX_SKIPPED
from alphaloom.formulas.probes import QUANTILE
from alphaloom.testing.operators import twin_values


def _rank(day):
    is_rounding = np.ptp(day) <= 16 * np.spacing(np.float32(np.abs(day).min()))
    return rankdata(0 * day if is_rounding else day) / len(day)


def _spread(window):
    if len(window) == 1:
        return np.float64(np.nan)
    return 0.0 if np.ptp(window) == 0 else np.var(window, ddof=1)


def _covariance(x, y):
    if len(x) == 1:
        return np.nan
    return 0.0 if np.ptp(x) == 0 or np.ptp(y) == 0 else np.cov(x, y)[0, 1]


def _slope(window):
    return _covariance(window, np.arange(len(window))) / _spread(np.arange(len(window)))


def _moment(window, power):
    centred = (window - window[0]) - (window - window[0]).mean()
    return (centred**power).mean() / (centred**2).mean() ** (power / 2)


def _ema(window):
    decay = 1 - 2 / (len(window) + 1)
    return np.average(window, weights=decay ** np.arange(len(window))[::-1])


def _beta(y, x):
    return np.float64(_covariance(x, y)) / _spread(x)


def _line_residual(y, x):
    y, x = y - y[-1], x - x[-1]
    return _beta(y, x) * x.mean() - y.mean() if len(x) > 2 else np.nan


def _correlation(x, y):
    return np.float64(_covariance(x, y)) / np.sqrt(_spread(x) * _spread(y))


def _trade_when(enters, x, exits):
    held = np.nan
    for entering, value, leaving in zip(enters, x, exits, strict=True):
        held = np.nan if leaving > 0 else value if entering > 0 else held
    return held


def _zscore(day):
    return (day - day.mean()) / day.std() if day.std() > 1e-6 * abs(day.mean()) else np.nan * day


def _residual(y, *regressors):
    def unexplained(column, design):
        design = np.column_stack(design)
        left = column - column.mean()
        left = left - design @ np.linalg.lstsq(design, left)[0]
        return left if np.linalg.norm(left) > 1e-6 * np.linalg.norm(column) else 0 * left

    design = [np.ones(len(y))]
    for x in regressors:
        if unexplained(x, design).any():
            design.append((x - x.mean()) / x.std())
    return unexplained(y, design)


def _in_groups(function):
    def grouped(day, groups):
        out = np.empty(len(day))
        for group in set(groups):
            out[groups == group] = function(day[groups == group])
        return out

    return grouped


CELL = {
    "Abs": abs,
    "Sign": np.sign,
    "Log": np.log,
    "Add": lambda x, y: x + y,
    "Sub": lambda x, y: x - y,
    "Mul": lambda x, y: x * y,
    "Div": lambda x, y: x / y,
    "Greater": max,
    "Less": min,
    "Pow": lambda x, y: x**y,
    "Gt": lambda x, y: x > y,
    "Ge": lambda x, y: x >= y,
    "Lt": lambda x, y: x < y,
    "Le": lambda x, y: x <= y,
    "Eq": lambda x, y: x == y,
    "Ne": lambda x, y: x != y,
    "And": lambda x, y: bool(x and y),
    "Or": lambda x, y: bool(x or y),
    "Not": lambda x: not x,
    "Floor": np.floor,
    "NormInv": norm.ppf,
    "IsNan": np.isnan,
    "If": lambda condition, x, y: np.nan if np.isnan(condition) else x if condition else y,
}
LAG = {"Ref": lambda then, now: then, "Delta": lambda then, now: now - then}
WINDOW = {
    "Sum": np.sum,
    "Mean": np.mean,
    "WMA": lambda x: np.average(x, weights=np.arange(1, len(x) + 1)),
    "EMA": _ema,
    "Med": np.median,
    "Max": np.max,
    "Min": np.min,
    "Std": lambda x: np.sqrt(_spread(x)),
    "Var": _spread,
    "Mad": lambda x: np.abs(x - x.mean()).mean(),
    "TsRank": lambda x: rankdata(x)[-1] / len(x),
    "Slope": _slope,
    "Rsquare": lambda x: np.float64(_slope(x) ** 2 * _spread(np.arange(len(x)))) / _spread(x),
    "Resi": lambda x: (x - x[0])[-1] - (x - x[0]).mean() - _slope(x) * (len(x) - 1) / 2,
    "Quantile": lambda x: np.quantile(x, QUANTILE),
    "IdxMax": lambda x: x.argmax() + 1,
    "IdxMin": lambda x: x.argmin() + 1,
    "Skew": lambda x: _moment(x, 3) * np.sqrt(len(x) * (len(x) - 1)) / (len(x) - 2),
    "Kurt": lambda x: ((len(x) + 1) * (_moment(x, 4) - 3) + 6) * (len(x) - 1) / ((len(x) - 2) * (len(x) - 3)),
    "Cov": _covariance,
    "Corr": _correlation,
    "CorrOrZero": lambda x, y: _correlation(x, y) if np.ptp(x) and np.ptp(y) else 0,
    "Product": np.prod,
    "Decay": lambda x: np.average(x, weights=QUANTILE ** np.arange(len(x))[::-1]),
    "Backfill": lambda x: [np.nan, *x[~np.isnan(x)]][-1],
    "Beta": _beta,
    "RegResi": _line_residual,
    "TradeWhen": _trade_when,
}
STOCKS = {
    "Rank": _rank,
    "CsMean": np.mean,
    "ZScore": _zscore,
    "Scale": lambda x: x / np.abs(x).sum(),
    "Winsorize": lambda x, k: np.clip(x, x.mean() - abs(k) * x.std(), x.mean() + abs(k) * x.std()),
    "Residual": _residual,
    "GroupMean": _in_groups(np.mean),
    "GroupDemean": _in_groups(lambda x: x - x.mean()),
    "GroupZScore": _in_groups(_zscore),
    "GroupRank": lambda x, groups: _in_groups(lambda ranks: rankdata(ranks) / len(ranks))(_rank(x), groups),
}
TWINS = CELL | LAG | WINDOW | STOCKS


def twin(name, operands, days):
    return twin_values(OPERATORS[name], TWINS[name], operands, days)


def plainly(formula, panel):
    """A whole formula's values for the members, with each stock's bars taken out of the calendar one by one."""
    return np.where(panel.member, _within_reach(formula, panel), np.nan)


def _within_reach(formula, panel):
    values = _on_own_bars(formula, panel)
    for stock, traded in enumerate(panel.traded.T):
        bars = np.flatnonzero(traded)
        for number, day in enumerate(bars):
            earliest = max(0, number - formula.lookback)
            if (day - bars[earliest]) - (number - earliest) > MAX_SKIPPED:
                values[day, stock] = np.nan
    return values


def _on_own_bars(formula, panel):
    if isinstance(formula, Group):
        codes = panel.groups[formula.name]
        return np.where(panel.traded & (codes >= 0), codes, np.nan)
    if isinstance(formula, Constant | Field):
        values = panel.fields[formula.name] if isinstance(formula, Field) else np.float32(formula.value)
        return np.where(panel.traded, values, np.float32(np.nan))
    name = formula.operator.name
    if formula.operator.axis == "stocks":
        operands = [np.where(panel.universe, _within_reach(operand, panel), np.nan) for operand in formula.operands]
        return twin(name, operands, 0).astype(np.float32)
    operands = [_on_own_bars(operand, panel) for operand in formula.operands]
    values = np.full(panel.member.shape, np.nan, np.float32)
    for stock, traded in enumerate(panel.traded.T):
        values[traded, stock] = twin(name, [operand[traded, stock, None] for operand in operands], formula.days)[:, 0]
        if formula.operator.fills_missing:
            values[np.flatnonzero(traded)[: formula.lookback], stock] = np.nan
    return values
