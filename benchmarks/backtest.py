"""Our backtest beside Qlib's on CSI300: its speed, and where the daily values part and why.

Both get the same prices, limits, costs and lots. First our account follows Qlib's own order plan,
which should give its values. Then our rules replace Qlib's one at a time.
"""

import tempfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from alphaloom.backtest import run_backtest
from alphaloom.backtest.account import Account
from alphaloom.backtest.exchange import Exchange
from alphaloom.console import print_table
from alphaloom.evaluation import Signal
from alphaloom.formulas import parse
from alphaloom.market import Panel
from alphaloom.market.limits import DOWN, UP, at_limit
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.params import BacktestParams
from alphaloom.portfolio import Orders, Target, plan_orders
from alphaloom.portfolio.terms import BUY
from alphaloom.types import Floats
from benchmarks.markets import csi300
from benchmarks.qlib_store import run_qlib, write_store
from benchmarks.timing import race

POOL = PoolModel((parse("$close / Mean($close,20d)"), parse("Corr($close,$volume,20d)")), (-1.0, -1.0))
PARAMS = BacktestParams(top_k=50, rebalance=1, impact=0, stamp_duty=False, max_volume_share=None, delist_after=10_000)
RULES = (
    "lots are rounded down without a tenth of a share's grace",
    "STAR lots are 200 and then 1",
    "a blocked sale keeps its slot",
    "a blocked purchase gives way to the next",
    "a newcomer gets at most its share, and the rest tops up",
    "a holding with no score is sold, and a suspended one uses no swap",
)


def qlibs_plan(exchange: Exchange, scores: Floats, our_rules: Collection[str]) -> Floats:
    """Daily values under Qlib's TopkDropoutStrategy, with some of its rules replaced."""
    account, values = Account(exchange, PARAMS.capital), [PARAMS.capital]
    for day in range(1, len(scores)):
        account.advance(day)
        score, held = scores[day - 1], account.positions.held
        ranked = np.argsort(-score, kind="stable")
        outsiders = ranked[~np.isin(ranked, held) & ~np.isnan(score[ranked])]
        candidates = outsiders[: max(0, PARAMS.drop + PARAMS.stocks - len(held))]
        worst = ranked[np.isin(ranked, [*held, *candidates])][-PARAMS.drop :]
        sales = np.intersect1d(worst, held)
        terms, weights = exchange.terms(day), np.where(np.isin(np.arange(len(score)), sales), 0, np.nan)
        target = Target(weights, outsiders, PARAMS.stocks) if RULES[4] in our_rules else Target(weights)
        account.place(plan_orders(target, account.positions, terms))
        account.fill(terms)
        count = PARAMS.stocks - (len(account.positions.held) if RULES[2] in our_rules else len(held) - len(sales))
        if count > 0 and RULES[4] not in our_rules:
            purchases = (outsiders[terms.can_trade(BUY)[outsiders]] if RULES[3] in our_rules else candidates)[:count]
            shares = np.zeros(len(score))
            wanted = np.nan_to_num(terms.affordable(purchases, account.cash / len(purchases)))
            shares[purchases] = terms.whole_lots(purchases, wanted + (0 if RULES[0] in our_rules else 0.1))
            account.place(Orders(shares, np.zeros(len(score), int)))
            account.fill(terms)
        values.append(account.value)
    return np.array(values)


def run_theirs(panel: Panel, signal: Signal, days: slice) -> tuple[Floats, float]:
    whole = Exchange(panel, slice(0, len(panel.dates)), PARAMS)
    close = panel.fields["close"]
    fields = {"close": close, "factor": close / whole.price, "volume": panel.fields["volume"], "change": close * 0}
    limits = {"limit_up": at_limit(panel, slice(None), UP), "limit_down": at_limit(panel, slice(None), DOWN)}
    fee = {"open_cost": 0.0015, "close_cost": 0.0015, "min_cost": 5, "deal_price": "close"}
    strategy = {"topk": 50, "n_drop": 5, "risk_degree": 1 / 1.0015, "forbid_all_trade_at_limit": False}
    dates = {"first": str(panel.dates[days.start + 1]), "last": str(panel.dates[days.stop - 1])}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_store(folder / "store", panel, fields | limits)
        signal.frame.to_parquet(folder / "signal.parquet")
        seconds = run_qlib(
            "backtest", folder, {"strategy": strategy, "exchange": fee, "capital": PARAMS.capital, **dates}
        )
        return np.append(PARAMS.capital, pd.read_parquet(folder / "qlib_values.parquet")["account"]), seconds


def main(first: str = "2024-07-01", last: str = "2025-06-30") -> None:
    panel = csi300().panel
    days = panel.days_between(first, last)
    signal = POOL.score(panel, days)
    theirs, their_seconds = run_theirs(panel, signal, days)
    ours = run_backtest(signal, panel, PARAMS, "cn", window=(first, last)).daily["value"].to_numpy()
    our_seconds = race({"ours": lambda: run_backtest(signal, panel, PARAMS, "cn", window=(first, last))}, 3)["ours"]
    print(f"{len(ours)} days: Qlib {their_seconds:.2f} s, ours {our_seconds:.3f} s, {their_seconds / our_seconds:.0f}x")

    scores, runs = signal.grid(panel, days), {}
    for count, rule in enumerate(["Qlib's own rules", *RULES[:-1]]):
        exchange = Exchange(panel, days, PARAMS)
        if count < 2:
            exchange.least = exchange.step = np.full(len(panel.symbols), 100.0)
        runs[rule] = qlibs_plan(exchange, scores, RULES[:count])
    rows = []
    for rule, values in (runs | {f"{RULES[-1]} (our backtest)": ours}).items():
        gaps, daily_gaps = values / theirs - 1, np.diff(np.log(values / theirs))
        rows.append([rule, f"{np.abs(gaps).max():.1e}", f"{np.median(np.abs(daily_gaps)):.1e}", f"{gaps[-1]:+.1e}"])
    print_table(["with", "largest gap in value", "median gap in a day's return", "final gap"], rows)


if __name__ == "__main__":
    typer.run(main)
