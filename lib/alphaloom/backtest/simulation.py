"""A whole backtest: a score dated t is traded at the first rebalance after t."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest.analysis import Analysis
from alphaloom.backtest.benchmark import index_returns
from alphaloom.backtest.exchange import Exchange
from alphaloom.backtest.figures import account_figures, against, performance, returns_of
from alphaloom.backtest.ledger import (
    Ledger,
    blocked_table,
    breaches_table,
    daily_table,
    holdings_table,
    orders_table,
    trades_table,
    weights_of,
)
from alphaloom.backtest.notes import mandate_notes, trading_notes
from alphaloom.backtest.result import Backtest
from alphaloom.backtest.schedule import rebalance_days, score_days
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.market import Panel
from alphaloom.market.weights import INDEX_WEIGHT
from alphaloom.params import BacktestParams
from alphaloom.portfolio import History, Positions, Skill, Strategy, Target, Terms
from alphaloom.portfolio.optimized import Optimized
from alphaloom.portfolio.ranked import GivenWeights, LongShort, Sleeves, TopK
from alphaloom.types import Floats, Integers

_DAYS_TO_TRADE = 5
_BENCHMARKS = {
    "equal-weighted universe": "the members, equally weighted",
    "data.weights": "the stocks of data.weights, at those weights",
    "cash": "cash",
}
_INDEX_LABEL = "data.benchmark, which may lack dividends and hold other stocks"


def run_backtest(
    signal: Signal,
    panel: Panel,
    params: BacktestParams,
    market: str = "auto",
    benchmark: pd.DataFrame | None = None,
    window: tuple[Any, Any] | None = None,
    skill: Skill | Mapping[Any, Skill] | None = None,
    strategy: Strategy | None = None,
) -> Backtest:
    """Trade a signal over `params.period`, or else `window`, or else its own dates.

    `benchmark` is an index's closes, to show beside the result. `skill` is the signal's on validation, or several by
    the date from which each applies. `strategy` takes the place of the one that `params` names.
    """
    if market not in ("auto", panel.rules):
        panel = replace(panel, rules=market)
    skills = {panel.dates[0]: skill} if isinstance(skill, Skill) else skill or {}
    name = params.strategy_name if strategy is None else type(strategy).__name__
    simulation = Simulation(signal, panel, params, window, strategy or strategy_of(params, skills))
    return simulation.result(name, benchmark)


def strategy_of(params: BacktestParams, skills: Mapping[Any, Skill]) -> Strategy:
    """The strategy that the params name."""
    dated = sorted(((np.datetime64(day, "D"), skill) for day, skill in skills.items()), key=lambda pair: pair[0])
    days_to_trade = min(params.interval, _DAYS_TO_TRADE) if isinstance(params.interval, int) else _DAYS_TO_TRADE
    strategies: dict[str, Strategy] = {
        "optimized": Optimized(params, dated, days_to_trade),
        "top_k": TopK(params.stocks, params.drop),
        "sleeves": Sleeves(params.stocks, params.weighting == "softmax"),
        "long_short": LongShort(params.quantiles),
        "weights": GivenWeights(),
    }
    return strategies[params.strategy_name]


class Simulation:
    """A signal laid out on an exchange's days, ready to be traded with any capital."""

    def __init__(
        self, signal: Signal, panel: Panel, params: BacktestParams, window: tuple[Any, Any] | None, strategy: Strategy
    ) -> None:
        self.params, self.strategy = params, strategy
        placement = signal.place(panel)
        days = _days(placement.row, panel, params, params.period or window)
        self.exchange = exchange = Exchange(panel, days, params)
        self.history = History(panel, days, exchange.listed, exchange.usual_days_per_year)

        columns = signal.alphas if isinstance(strategy, Sleeves) and signal.alphas else ["score"]
        self.scores = np.stack([placement.grid(signal.frame[column], days) for column in columns], axis=1)
        has_scores = ~np.isnan(self.scores).all(axis=1)
        # A weight for a suspended member is still its target, but a score for one ranks nothing.
        usable = panel.member[days] if isinstance(strategy, GivenWeights) else exchange.universe
        np.copyto(self.scores, np.nan, where=~usable[:, None])
        self.scores.flags.writeable = False
        self.lost = placement.lost | {"outside_universe": int((has_scores & ~usable).sum())}
        scored_days = (has_scores & usable).any(axis=1)
        if not scored_days.any():
            raise InputError(
                f"the signal scores no member that traded from {exchange.dates[0]} to {exchange.dates[-1]}"
            )

        every = params.interval
        phases = min(every, len(exchange.dates) - 1) if isinstance(strategy, Sleeves) and isinstance(every, int) else 1
        self.schedules = [
            score_days(rebalance_days(exchange.dates, every, phase), scored_days) for phase in range(phases)
        ]

    def result(self, name: str, index: pd.DataFrame | None) -> Backtest:
        """The backtest at the params' capital. `name` is the strategy's, and `index` the closes to show beside it."""
        exchange, params = self.exchange, self.params
        beside = None if index is None else index_returns(index, exchange)  # it may be refused, so before the work
        ledgers = self._ledgers(params.capital)
        targets = ledgers[0].targets
        kind, benchmark = self._benchmark(targets)
        returns = np.sum(benchmark[:-1] * exchange.returns, axis=1)
        daily = daily_table(ledgers, exchange, returns)
        if beside is not None:
            daily["index_return"] = np.append(0, beside)
        values = daily["value"].to_numpy()
        tables = {
            "daily": daily,
            "holdings": holdings_table(ledgers, exchange, values),
            "orders": orders_table(ledgers, exchange),
            "trades": trades_table(ledgers, exchange),
            "blocked": blocked_table(ledgers, exchange),
            "breaches": breaches_table(ledgers[0], exchange),
        }
        metrics = self._metrics(name, kind, ledgers, tables)
        notes = exchange.notes + trading_notes(exchange, params, metrics, daily)
        if isinstance(self.strategy, Optimized):
            notes += mandate_notes(exchange, params, metrics, bool(self.strategy.skills))

        def analyse() -> Analysis:
            risks = {day: target.risk for day, target in targets.items() if target.risk}
            weights = weights_of(ledgers, exchange, values)
            return Analysis(daily, weights, benchmark, exchange.returns, self.history, risks)

        def metrics_at(capital: float) -> dict[str, Any]:
            return account_figures(daily_table(self._ledgers(capital), exchange, returns), exchange.days_per_year, 1)

        capitals = params.capacity or ()
        return Backtest(
            **tables, metrics=metrics, notes=notes, _analyse=analyse, _metrics_at=metrics_at, _capitals=capitals
        )

    def _metrics(self, name: str, kind: str, ledgers: list[Ledger], tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
        exchange, year, daily = self.exchange, self.exchange.days_per_year, tables["daily"]
        benchmark = daily["benchmark_return"].to_numpy()[1:]
        metrics: dict[str, Any] = {
            "data": exchange.panel.origin,
            "basis": "net of costs",
            **account_figures(daily, year, self.params.trials or 1),
            "benchmark": {"kind": kind, "description": _BENCHMARKS[kind]} | performance(benchmark, benchmark, year),
            "trades": len(tables["trades"]),
            "blocked_orders": len(tables["blocked"]),
            "blocked": tables["blocked"]["reason"].value_counts(sort=False).to_dict(),
            "lost_signal_rows": self.lost,
            "strategy": name,
            "market": exchange.market,
            "first": str(exchange.dates[0]),
            "last": str(exchange.dates[-1]),
            "days_per_year": year,
        }
        if len(ledgers) > 1:  # MAPLE's paper averages each phase's figures; the whole account is steadier than that
            phases = [performance(returns_of(ledger.values), benchmark, year) for ledger in ledgers]
            metrics["mean_of_phases"] = pd.DataFrame(phases).mean().to_dict()
        if "index_return" in daily:
            index = daily["index_return"].to_numpy()[1:]
            metrics["index"] = {"kind": _INDEX_LABEL} | performance(np.nan_to_num(index), index, year)
            metrics["against_index"] = against(daily["return"].to_numpy()[1:], index, year)
        if isinstance(self.strategy, Optimized):
            forecasts = pd.Series([target.tracking_error for target in ledgers[0].targets.values()])
            metrics["mandate"] = {
                "rebalances": len(forecasts),
                "forecast_tracking_error": forecasts.mean(),
                "gave_way": tables["breaches"]["limit"].value_counts().to_dict(),
            }
        return metrics

    def _ledgers(self, capital: float) -> list[Ledger]:
        """One account for each phase of the schedule."""

        def run(schedule: dict[int, int]) -> Ledger:
            def decide(day: int, positions: Positions, terms: Terms) -> Target:
                return self.strategy.target(self.scores[schedule[day + 1]], self.history.view(day), positions, terms)

            return Ledger(self.exchange, capital / len(self.schedules), schedule, decide)

        return [run(schedule) for schedule in self.schedules]

    def _benchmark(self, targets: dict[int, Target]) -> tuple[str, Floats]:
        """Its name and its weights. An account that sets out about as short as it is long is judged against cash."""
        first = np.nan_to_num(next((target.weights for target in targets.values()), np.zeros(1)))
        is_hedged = abs(first.sum()) < np.abs(first).sum() / 4
        if is_hedged or self.params.market_neutral or isinstance(self.strategy, LongShort):
            return "cash", np.zeros_like(self.history.benchmark)
        kind = "data.weights" if INDEX_WEIGHT in self.exchange.panel.quotes else "equal-weighted universe"
        return kind, self.history.benchmark


def _days(scored: Integers, panel: Panel, params: BacktestParams, window: tuple[Any, Any] | None) -> slice:
    """From the first day with scores until the last have been held for one rebalance period. Weights never lapse."""
    asked = panel.days_between(*window) if window else slice(0, len(panel.dates))
    scored = scored[(scored >= asked.start) & (scored < asked.stop - 1)]
    if not len(scored):
        within = f" from {window[0]} to {window[1]}" if window else ""
        raise InputError(
            f"the signal has no score{within} with a later day to trade on; "
            f"the bars run from {panel.dates[0]} to {panel.dates[-1]}"
        )
    start, last = int(scored.min()), int(scored.max())
    rebalances = start + rebalance_days(panel.dates[start : asked.stop], params.interval)
    later = rebalances[rebalances > last]
    return slice(start, int(later[1]) + 1 if len(later) > 1 and params.strategy != "weights" else asked.stop)
