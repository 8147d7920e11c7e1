"""The default strategy: the most expected return for its risk and costs, under a mandate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alphaloom.evaluation.skill import Skill
from alphaloom.params import BacktestParams
from alphaloom.portfolio.expected import expected_returns
from alphaloom.portfolio.optimizer import Problem, Solution, optimize
from alphaloom.portfolio.risk import estimate_risk
from alphaloom.portfolio.strategy import Breach, Positions, Target
from alphaloom.portfolio.terms import BUY, SELL, Terms
from alphaloom.portfolio.view import MarketView
from alphaloom.types import Flags, Floats, Integers

# The risk model is fitted to the same year whose errors the optimiser then leans on, so it forecasts too little.
OPTIMISM = 1.1
_MAX_GROSS = 2.0
# Impact is made quadratic by its tangent at a trade of this share of the stock band.
_TYPICAL_TRADE = 0.25
_DUST = 1e-6  # of the account: the solver's noise
_SLACK = 1e-4  # a limit that is passed by less is kept


@dataclass(frozen=True, eq=False)
class Optimized:
    """`skills` holds the signal's skill from each date on, in order. Orders have `days_to_trade` to fill."""

    params: BacktestParams
    skills: Sequence[tuple[np.datetime64, Skill]]
    days_to_trade: int

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        weights = np.zeros(len(view.symbols))
        stocks = np.flatnonzero(view.member | (positions.shares != 0))
        if not len(stocks) or positions.value(terms.price) <= 0:
            return Target(weights)
        problem = self.problem(scores[0], view, positions, terms, stocks)
        solution = optimize(problem)
        chosen = np.where(np.abs(solution.weights) < _DUST, 0, solution.weights)
        weights[stocks] = np.where((np.abs(chosen - problem.start) < _DUST) & (chosen != 0), np.nan, chosen)
        breaches = _breaches(problem, solution, self.params.stock_band(int(view.member.sum())))
        return Target(weights, risk=problem.risk, breaches=breaches, tracking_error=solution.tracking_error)

    def problem(self, score: Floats, view: MarketView, positions: Positions, terms: Terms, stocks: Integers) -> Problem:
        """The rebalance of these stocks."""
        params, value = self.params, positions.value(terms.price)
        long_only = not params.market_neutral
        risk = estimate_risk(view, stocks).scaled(OPTIMISM)
        skill = self._skill(view.date)
        start = positions.amounts(terms.price)[stocks] / value
        benchmark = view.benchmark[stocks] if long_only else np.zeros(len(stocks))
        net = 1.0 if long_only else 0.0
        band = params.stock_band(int(view.member.sum()))

        tradable = np.nan_to_num(terms.share_cap * terms.price)[stocks] / value  # in a day
        room = _Room(
            start=start,
            benchmark=benchmark,
            member=view.member[stocks],
            scored=~np.isnan(score[stocks]),
            lowest=start - tradable * self.days_to_trade * terms.can_trade(SELL)[stocks],
            highest=start + tradable * self.days_to_trade * terms.can_trade(BUY)[stocks],
            long_only=long_only,
        )
        lower, upper = room.bounds(room.least_band(band, net))

        # Beyond a day's cap an order is worked over more days, and its impact for each share stops growing.
        typical = np.minimum(_TYPICAL_TRADE * band, tradable).clip(_DUST)
        impact = 0.75 * terms.impact[stocks] * np.sqrt(typical * value)
        caution = params.cost_aversion
        max_turnover = np.inf if params.max_turnover is None or not start.any() else params.max_turnover
        return Problem(
            risk=risk,
            expected=expected_returns(score[stocks], np.sqrt(risk.specific / view.days_per_year), skill),
            start=start,
            benchmark=benchmark,
            lower=lower,
            upper=upper,
            buy_cost=caution * (terms.commission + terms.buy_rate[stocks] + impact),
            sell_cost=caution * (terms.commission + terms.sell_rate[stocks] + impact),
            curvature=caution * impact / (2 * typical),
            borrow_cost=terms.daily_borrow * skill.lasting_days,
            in_index=benchmark > 0,
            tracking_error=params.tracking_error,
            net=net,
            max_gross=np.inf if long_only else _MAX_GROSS,
            max_turnover=max_turnover,
            min_in_index=params.min_in_index if long_only and not (benchmark > 0)[upper > 0].all() else -np.inf,
            sector_band=np.inf if params.sector_band is None else params.sector_band,
            style_band=np.inf if params.style_band is None else params.style_band,
        )

    def _skill(self, date: np.datetime64) -> Skill:
        measured = next((skill for since, skill in reversed(self.skills) if since <= date), Skill())
        return Skill(self.params.ic or measured.ic, self.params.half_life or measured.half_life)


@dataclass(frozen=True, eq=False)
class _Room:
    """The weights that the stocks may take. Suspensions, price limits and volume leave them `lowest` to `highest`."""

    start: Floats
    benchmark: Floats
    member: Flags
    scored: Flags
    lowest: Floats
    highest: Floats
    long_only: bool

    def bounds(self, band: float) -> tuple[Floats, Floats]:
        """A member with no score isn't bought above its benchmark weight, and a stock that is no member is sold."""
        benchmark = self.benchmark
        stays = self.start.clip(benchmark - band, benchmark + band)
        lower = np.maximum(benchmark - band, 0) if self.long_only else np.where(self.scored, -band, stays.clip(max=0))
        upper = np.where(self.scored, benchmark + band, np.maximum(stays, benchmark))
        lower, upper = (np.where(self.member, bound, 0).clip(self.lowest, self.highest) for bound in (lower, upper))
        return lower, upper

    def least_band(self, band: float, net: float) -> float:
        """The mandate's band or, if stocks that can't trade would then leave cash idle, the least that doesn't."""

        def fits(width: float) -> bool:
            lower, upper = self.bounds(width)
            return bool(lower.sum() - _SLACK <= net <= upper.sum() + _SLACK)

        if fits(band) or not fits(1.0):
            return band
        narrow, wide = band, 1.0
        while wide - narrow > _DUST:
            middle = (narrow + wide) / 2
            narrow, wide = (narrow, middle) if fits(middle) else (middle, wide)
        return wide


def _breaches(problem: Problem, solution: Solution, band: float) -> tuple[Breach, ...]:
    weights, active = solution.weights, solution.weights - problem.benchmark
    sectors, styles = np.split(np.abs(active @ problem.risk.named_exposures), [len(problem.risk.sectors)])
    ceilings = [
        Breach("tracking_error", problem.tracking_error, solution.tracking_error),
        Breach("sector_band", problem.sector_band, sectors.max(initial=0)),
        Breach("style_band", problem.style_band, styles.max()),
        Breach("max_active_weight", band, np.abs(active).max()),
        Breach("max_turnover", problem.max_turnover, np.abs(weights - problem.start).sum() / 2),
        Breach("gross_weight", problem.max_gross, np.abs(weights).sum()),
    ]
    breaches = [breach for breach in ceilings if breach.planned > breach.allowed + _SLACK]
    if (in_index := weights[problem.in_index].sum()) < problem.min_in_index - _SLACK:
        breaches.append(Breach("min_in_index", problem.min_in_index, in_index))
    if abs(weights.sum() - problem.net) > 2 * _SLACK:
        breaches.append(Breach("net_weight", problem.net, weights.sum()))
    if not solution.solved:
        breaches.append(Breach("solver", np.nan, np.nan))
    return tuple(breaches)
