"""A whole backtest: a score dated t is traded at the close of the first rebalance after t."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest.account import Wish
from alphaloom.backtest.benchmark import equal_weighted, index_returns
from alphaloom.backtest.exchange import Exchange
from alphaloom.backtest.figures import deflated_sharpe, excess_returns, performance, returns_of
from alphaloom.backtest.ledger import Ledger, blocked_table, holdings_table, trades_table
from alphaloom.backtest.schedule import rebalance_days, score_days
from alphaloom.backtest.strategies import STRATEGIES
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.market import Panel
from alphaloom.params import BacktestParams
from alphaloom.storage.files import write_csv, write_metrics
from alphaloom.storage.result_kinds import BACKTEST
from alphaloom.types import Floats, Integers

TABLES = ("daily", "holdings", "trades", "blocked")


@dataclass(frozen=True, eq=False)
class Backtest:
    """The figures at the top of `metrics` are net of costs; those under `gross` are before them."""

    daily: pd.DataFrame
    holdings: pd.DataFrame
    trades: pd.DataFrame
    blocked: pd.DataFrame
    metrics: dict[str, Any]
    notes: list[str]

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the tables and `metrics.json` into a folder, replacing only an earlier backtest's files."""
        with BACKTEST.writing(Path(folder).expanduser()) as draft:
            for name in TABLES:
                write_csv(draft / f"{name}.csv", getattr(self, name), digits=14)
            write_metrics(draft / "metrics.json", self.metrics | {"notes": self.notes})


def run_backtest(
    signal: Signal,
    panel: Panel,
    params: BacktestParams,
    market: str = "auto",
    benchmark: pd.DataFrame | None = None,
    window: tuple[Any, Any] | None = None,
) -> Backtest:
    """It covers `params.period`, or else `window`, or else the signal's own dates."""
    if market not in ("auto", panel.rules):
        panel = replace(panel, rules=market)
    placement = signal.place(panel)
    days = _days(placement.row, panel, params, params.period or window)
    exchange = Exchange(panel, days, params)
    columns = signal.alphas if params.strategy == "sleeves" and signal.alphas else ["score"]
    scores = np.stack([placement.grid(signal.frame[column], days) for column in columns], axis=1)
    has_scores = ~np.isnan(scores).all(axis=1)
    np.copyto(scores, np.nan, where=~exchange.universe[:, None])
    scored_days = (has_scores & exchange.universe).any(axis=1)
    if not scored_days.any():
        raise InputError(f"the signal scores no member that traded from {exchange.dates[0]} to {exchange.dates[-1]}")

    def wish(day: int, held: Integers) -> Wish:
        return STRATEGIES[params.strategy](scores[day], held, exchange.traded[day], params)

    every = params.interval
    phases = min(every, len(exchange.dates) - 1) if params.strategy == "sleeves" and isinstance(every, int) else 1
    schedules = [score_days(rebalance_days(exchange.dates, every, phase), scored_days) for phase in range(phases)]
    ledgers = [Ledger(exchange, params.capital / phases, schedule, wish) for schedule in schedules]

    index = equal_weighted(exchange, panel.member[days]) if benchmark is None else index_returns(benchmark, exchange)
    trades, blocked = trades_table(ledgers, exchange), blocked_table(ledgers, exchange)
    daily = _daily_table(ledgers, exchange, trades, index)
    lost = placement.lost | {"outside_universe": int((has_scores & ~exchange.universe).sum())}
    metrics = {
        "data": panel.origin,
        "basis": "net of costs",
        **_figures(daily, ledgers, index, exchange.days_per_year, params.trials or 1),
        "benchmark": {"kind": "equal-weighted universe" if benchmark is None else "index"}
        | performance(np.nan_to_num(index), index, exchange.days_per_year),
        "trades": len(trades),
        "blocked_orders": len(blocked),
        "blocked": blocked["reason"].value_counts(sort=False).to_dict(),
        "lost_signal_rows": lost,
        "strategy": params.strategy,
        "market": exchange.market,
        "first": str(exchange.dates[0]),
        "last": str(exchange.dates[-1]),
        "days_per_year": exchange.days_per_year,
    }
    notes = exchange.notes + [
        f"{count:,} rows of the signal were not used: {reason.replace('_', ' ')}."
        for reason, count in lost.items()
        if count
    ]
    if params.strategy != "long_short" and params.stocks >= (most := exchange.universe.sum(axis=1).max()):
        notes.append(f"backtest.top_k is {params.stocks} of only {most} stocks, so the scores pick nothing: lower it.")
    if missing := np.isnan(index).sum():
        notes.append(f"The benchmark has no return for {missing:,} of the days, so it is compared on the others.")
    if params.strategy == "long_short" and exchange.market == "cn":
        notes.append("Every stock is taken to be borrowable, which few A-shares are.")
    holdings = holdings_table(ledgers, exchange, daily["value"].to_numpy())
    return Backtest(daily, holdings, trades, blocked, metrics, notes)


def _days(scored: Integers, panel: Panel, params: BacktestParams, window: tuple[Any, Any] | None) -> slice:
    """From the first day with scores until the last scores have been held for one rebalance period."""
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
    return slice(start, int(later[1]) + 1 if len(later) > 1 else asked.stop)


def _daily_table(ledgers: list[Ledger], exchange: Exchange, trades: pd.DataFrame, index: Floats) -> pd.DataFrame:
    dates = exchange.dates.astype("datetime64[s]")
    value = np.sum([ledger.values for ledger in ledgers], axis=0)
    day = np.searchsorted(dates, trades["date"])
    cost = np.bincount(day, trades["cost"], len(dates)) + sum(ledger.account.borrow_costs for ledger in ledgers)
    before = np.append(value[0], value[:-1])
    per_value = np.divide(1, before, out=np.zeros(len(dates)), where=before > 0)
    net = np.append(0, returns_of(value))
    return pd.DataFrame(
        {
            "date": dates,
            "value": value,
            "cash": np.sum([ledger.cash for ledger in ledgers], axis=0),
            "return": net,
            "gross_return": net + cost * per_value,
            "benchmark_return": np.append(0, index),
            "turnover": np.bincount(day, trades["amount"], len(dates)) * per_value / 2,
            "cost": cost,
        }
    )


def _figures(
    daily: pd.DataFrame, ledgers: list[Ledger], index: Floats, days_per_year: int, trials: int
) -> dict[str, Any]:
    net, gross = daily["return"].to_numpy()[1:], daily["gross_return"].to_numpy()[1:]
    figures: dict[str, Any] = {
        **performance(net, index, days_per_year),
        "trials": trials,
        "deflated_sharpe": deflated_sharpe(net, trials),
        "deflated_information_ratio": deflated_sharpe(excess_returns(net, index), trials),
        "gross": performance(gross, index, days_per_year),
        "annual_turnover": daily["turnover"].sum() / len(net) * days_per_year,
        "annual_cost": (gross - net).mean() * days_per_year,
        "total_cost": daily["cost"].sum(),
    }
    if len(ledgers) > 1:  # MAPLE's paper averages each phase's figures; the whole account is steadier than that
        phases = [performance(returns_of(ledger.values), index, days_per_year) for ledger in ledgers]
        figures["mean_of_phases"] = pd.DataFrame(phases).mean().to_dict()
    return figures
