"""One rebalance as a quadratic programme, solved by PIQP.

It maximises expected return - trading costs - borrowing costs - aversion / 2 x the active variance.

1. A stock's trade is split into legs: up or down, and above or below zero. So costs and the gross weight are linear.
2. The factor exposures are variables too, so the Hessian stays sparse however many stocks there are.
3. Each stock's bounds are hard. Every other limit may be passed at a steep price, so there is always a solution.
4. The aversion is the least that keeps the tracking error, and is found by the secant method.

The solver sees weights and returns in percent, where its tolerances suit them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import piqp
from scipy import sparse

from alphaloom.portfolio.risk import FactorRisk
from alphaloom.portfolio.styles import STYLES
from alphaloom.types import Flags, Floats, Integers

PERCENT = 100.0
# The price of passing each limit, in typical expected returns. The cheapest gives way first, after the tracking error.
PENALTIES = {"net": 1e4, "gross": 1e4, "turnover": 1e3, "in_index": 100.0, "sector": 100.0, "style": 30.0}
# The tracking error may fall this far short of its limit.
TRACKING_TOLERANCE = 0.03
# As multiples of the aversion that would suit a portfolio with no costs and no limits.
_LEAST_AVERSION, _FIRST_AVERSION, _MOST_AVERSION = 0.02, 0.2, 20.0
# A tighter limit raises the highest aversion no further, or risk would outweigh the other limits' penalties.
_USUAL_TRACKING_ERROR = 0.02
_MOST_SOLVES = 10
_NARROWEST = 1e-5  # percent: an interior-point solver needs room between two bounds


@dataclass(frozen=True, eq=False)
class Problem:
    """A rebalance of the stocks of `risk`. Arrays are by stock, and weights are shares of the account.

    Buying x of a stock costs `buy_cost` x + `curvature` x^2, and selling likewise. A short weight pays `borrow_cost`.
    """

    risk: FactorRisk
    expected: Floats
    start: Floats
    benchmark: Floats
    lower: Floats
    upper: Floats
    buy_cost: Floats
    sell_cost: Floats
    curvature: Floats
    in_index: Flags
    tracking_error: float
    borrow_cost: float = 0.0
    net: float = 1.0
    max_gross: float = np.inf
    max_turnover: float = np.inf  # one way: half of all purchases and sales
    min_in_index: float = -np.inf
    sector_band: float = np.inf
    style_band: float = np.inf


class Solution(NamedTuple):
    """`solved` is false if the solver failed, and then the weights are the start, brought within its bounds."""

    weights: Floats
    tracking_error: float
    aversion: float
    solved: bool


def optimize(problem: Problem) -> Solution:
    """The best portfolio within the tracking error or, if there is none, the one that comes nearest."""
    programme = Programme(problem)
    limit = problem.tracking_error
    aim = np.log(limit * (1 - TRACKING_TOLERANCE / 2))
    best_ratio = np.sqrt(np.sum(programme.typical_return**2 / problem.risk.specific))
    least = np.log(_LEAST_AVERSION * best_ratio / limit)
    most = np.log(_MOST_AVERSION * best_ratio / max(limit, _USUAL_TRACKING_ERROR))
    too_low, too_high = -np.inf, np.inf  # the logarithms of the aversions that bracket the answer
    trial, slope = min(np.log(_FIRST_AVERSION * best_ratio / limit), most), -0.4
    previous = within = None
    for _ in range(_MOST_SOLVES):
        solution = programme.solve(float(np.exp(trial)))
        if not solution.solved:
            break
        if solution.tracking_error <= limit:
            within, too_high = solution, trial
            if solution.tracking_error >= limit * (1 - TRACKING_TOLERANCE) or trial <= least:
                break
        else:
            too_low = trial
            if trial >= most:
                break
        error = np.log(max(solution.tracking_error, 1e-9)) - aim
        if previous:
            slope = min((error - previous[1]) / (trial - previous[0]), -0.01)
        previous = trial, error
        trial = np.clip(trial - error / slope, least, most)
        if not too_low < trial < too_high:
            trial = (too_low + too_high) / 2
    return within or solution


class _Legs(NamedTuple):
    """The stretches that weights can move along. `gross` is 1 where that moves away from zero, and else -1."""

    stock: Integers
    direction: Floats
    gross: Floats
    length: Floats


class _Limit(NamedTuple):
    """A soft limit: `row` times the legs and exposures should lie from `low` to `high`."""

    name: str
    row: Floats
    low: float
    high: float


class Programme:
    """A problem laid out for the solver, which can then solve it at any aversion.

    Its variables are the legs, the active exposures, and how far each limit is passed upwards and downwards.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._base = problem.start.clip(problem.lower, problem.upper)
        self._legs = legs = _legs(self._base, problem.lower, problem.upper)
        self._exposures = problem.risk.exposures
        self._solver: piqp.SparseSolver | None = None
        self.typical_return = max(np.sqrt(np.mean(problem.expected**2)), np.median(problem.buy_cost), 1e-4)

        limits, self._low, self._high, penalties = self._limits()
        factors, slacks = self._exposures.shape[1], np.eye(len(limits))
        self._limit_rows = sparse.csc_matrix(np.hstack([limits, -slacks, slacks]))
        moved = self._exposures[legs.stock].T * legs.direction
        self._exposure_rows = sparse.csc_matrix(
            np.hstack([moved, -np.eye(factors), np.zeros((factors, 2 * len(limits)))])
        )
        self._active = (self._base - problem.benchmark) * PERCENT
        self._floor = np.concatenate([0 * legs.length, np.full(factors, -np.inf), np.zeros(2 * len(limits))])
        self._ceiling = np.append(legs.length * PERCENT, np.full(factors + 2 * len(limits), np.inf))

        stock, padding = legs.stock, np.zeros(factors + 2 * len(limits))
        linear = np.where(legs.direction > 0, problem.buy_cost[stock], problem.sell_cost[stock])
        linear += 2 * (problem.curvature * np.abs(self._base - problem.start))[stock]
        linear += problem.borrow_cost * (legs.gross - legs.direction) / 2 - legs.direction * problem.expected[stock]
        self._cost_slope = np.concatenate([linear / self.typical_return, np.zeros(factors), penalties, penalties])
        self._risk_slope = np.append(legs.direction * (problem.risk.specific * self._active)[stock], padding)
        self._lay_out_hessian()

    def solve(self, aversion: float) -> Solution:
        scale = 1 / (PERCENT * self.typical_return)
        hessian = self._hessian
        hessian.data = (self._cost_curve + aversion * self._risk_curve) * scale
        slope = self._cost_slope + aversion * scale * self._risk_slope
        if self._solver is None:
            self._solver = piqp.SparseSolver()
            settings = self._solver.settings
            settings.eps_abs, settings.eps_duality_gap_abs, settings.eps_duality_gap_rel = 1e-7, 1e-5, 1e-7
            equalities = self._exposure_rows, -self._active @ self._exposures
            limits = self._limit_rows, self._low, self._high
            self._solver.setup(hessian, slope, *equalities, *limits, self._floor, self._ceiling)
        else:
            self._solver.update(P=hessian, c=slope)
        solved = self._solver.solve() == piqp.PIQP_SOLVED

        problem, legs = self._problem, self._legs
        weights = self._base
        if solved:
            moves = self._solver.result.x[: len(legs.stock)] * legs.direction / PERCENT
            weights = (weights + np.bincount(legs.stock, moves, len(weights))).clip(problem.lower, problem.upper)
        return Solution(weights, float(problem.risk.volatility(weights - problem.benchmark)), aversion, solved)

    def _limits(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Each soft limit's row over the legs and exposures, its two bounds, and its penalty."""
        problem, legs, base = self._problem, self._legs, self._base
        count, factors = len(legs.stock), self._exposures.shape[1]

        def on_legs(values: Floats) -> Floats:
            return np.append(values, np.zeros(factors))

        uninvested = problem.net - base.sum()
        turnover_left = 2 * problem.max_turnover - np.abs(base - problem.start).sum()
        lacking = problem.min_in_index - base[problem.in_index].sum()
        limits = [
            _Limit("net", on_legs(legs.direction), uninvested, uninvested),
            _Limit("gross", on_legs(legs.gross), -np.inf, problem.max_gross - np.abs(base).sum()),
            _Limit("turnover", on_legs(np.ones(count)), -np.inf, turnover_left),
            _Limit("in_index", on_legs(legs.direction * problem.in_index[legs.stock]), lacking, np.inf),
        ]
        bands = [("sector", problem.sector_band)] * len(problem.risk.sectors)
        bands += [("style", problem.style_band)] * len(STYLES)
        exposure_rows = np.eye(len(bands), count + factors, count + 1)  # the market is the first factor
        limits += [_Limit(name, row, -band, band) for (name, band), row in zip(bands, exposure_rows, strict=True)]

        names, rows, low, high = map(np.array, zip(*limits, strict=True))
        used = np.isfinite(low) | np.isfinite(high)
        low, high = low[used] * PERCENT, high[used] * PERCENT
        return rows[used], np.minimum(low, high - _NARROWEST), high, np.array([PENALTIES[name] for name in names[used]])

    def _lay_out_hessian(self) -> None:
        """Its upper triangle, with the entries that come from costs and from risk kept apart."""
        problem, legs = self._problem, self._legs
        count = len(legs.stock)
        # Legs are in order of stock, and a stock has at most three.
        pairs = [(np.flatnonzero(legs.stock[: max(0, count - gap)] == legs.stock[gap:]), gap) for gap in range(3)]
        first = np.concatenate([places for places, _ in pairs])
        second = np.concatenate([places + gap for places, gap in pairs])
        stock = legs.stock[first]
        factor_rows, factor_columns = np.nonzero(np.triu(problem.risk.covariance))
        rows, columns = np.append(first, count + factor_rows), np.append(second, count + factor_columns)
        order = np.lexsort((rows, columns))
        specific = problem.risk.specific[stock] * legs.direction[first] * legs.direction[second]
        self._risk_curve = np.append(specific, problem.risk.covariance[factor_rows, factor_columns])[order]
        self._cost_curve = np.append(2 * problem.curvature[stock], np.zeros(len(factor_rows)))[order]
        size = len(self._floor)
        starts = np.searchsorted(columns[order], np.arange(size + 1))
        self._hessian = sparse.csc_matrix((self._risk_curve, rows[order], starts), shape=(size, size))


def _legs(base: Floats, lower: Floats, upper: Floats) -> _Legs:
    lengths = np.column_stack(
        [
            np.minimum(upper, 0) - base,  # covering a short
            upper - np.maximum(base, 0),
            base - np.maximum(lower, 0),  # selling a holding
            np.minimum(base, 0) - lower,
        ]
    )
    stock, kind = np.nonzero(lengths * PERCENT > _NARROWEST)
    return _Legs(stock, np.array([1.0, 1, -1, -1])[kind], np.array([-1.0, 1, -1, 1])[kind], lengths[stock, kind])
