"""The optimised backtest's speed: six weekly years of CSI500 beside cvxportfolio, and one rebalance of 5,000 stocks.

cvxportfolio gets a like problem with a head start: our expected returns and risk model are handed to it ready made,
it solves once a week at one risk aversion, and it keeps weekly accounts with no lots, limits or suspensions.
Times are CPU seconds. It is GPL, so it is only a yardstick, and is installed apart: `pip install cvxportfolio`.
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from alphaloom.backtest import run_backtest
from alphaloom.backtest.exchange import Exchange
from alphaloom.backtest.simulation import strategy_of
from alphaloom.market import Panel
from alphaloom.params import BacktestParams, DataParams
from alphaloom.portfolio import History, MarketView, Positions, Target, Terms, plan_orders
from alphaloom.portfolio.optimized import Optimized
from alphaloom.portfolio.optimizer import Problem, optimize
from alphaloom.sources import load_panel
from alphaloom.types import Floats
from benchmarks.backtest import POOL
from benchmarks.markets import random_panel, real

PARAMS = BacktestParams()


class Recorder:
    """The default strategy, keeping each problem that it poses."""

    def __init__(self) -> None:
        self.strategy = Optimized(PARAMS, [], 5)
        self.problems: dict[pd.Timestamp, Problem] = {}

    def target(self, scores: Floats, view: MarketView, positions: Positions, terms: Terms) -> Target:
        members = np.flatnonzero(view.member)
        self.problems[pd.Timestamp(view.date)] = self.strategy.problem(scores[0], view, positions, terms, members)
        return self.strategy.target(scores, view, positions, terms)


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(rounds))


def cvxportfolio_seconds(panel: Panel, problems: dict[pd.Timestamp, Problem]) -> float:
    import cvxportfolio as cvx

    dates, symbols = pd.DatetimeIndex(problems), pd.Index(panel.symbols)
    rows = np.searchsorted(panel.dates, dates.to_numpy().astype("datetime64[D]"))

    def table(values: Callable[[Problem], Floats], fill: float = 0.0) -> pd.DataFrame:
        grid = np.full((len(dates), len(symbols)), fill)
        for row, problem in zip(grid, problems.values(), strict=True):
            row[problem.risk.stocks] = values(problem)
        return pd.DataFrame(grid, dates, symbols)

    def by_factor(values: Callable[[Problem], Floats]) -> dict[pd.Timestamp, pd.DataFrame]:
        frames = {date: pd.DataFrame(values(each), symbols[each.risk.stocks]) for date, each in problems.items()}
        width = range(max(frame.shape[1] for frame in frames.values()))
        return {date: frame.reindex(index=symbols, columns=width, fill_value=0.0) for date, frame in frames.items()}

    def loadings(problem: Problem) -> Floats:
        variances, directions = np.linalg.eigh(problem.risk.covariance)
        return problem.risk.exposures @ directions * np.sqrt(variances.clip(0))

    def banded(problem: Problem) -> Floats:
        exposures, sectors = problem.risk.named_exposures, len(problem.risk.sectors)
        bands = np.where(np.arange(exposures.shape[1]) < sectors, problem.sector_band, problem.style_band)
        return (exposures - problem.benchmark @ exposures) / bands

    close = pd.DataFrame(panel.carried(panel.fields["close"], slice(None))[rows], dates, symbols, dtype=float)
    returns = close.pct_change().shift(-1).fillna(0).assign(cash=0.0)
    aversion = float(np.median([optimize(problem).aversion for problem in list(problems.values())[::10]]))
    factors = pd.concat({date: frame.T for date, frame in by_factor(loadings).items()})
    risk = cvx.FactorModelCovariance(F=factors, d=table(lambda problem: problem.risk.specific, 1.0))
    linear = table(lambda problem: (problem.buy_cost + problem.sell_cost) / 2)
    objective = cvx.ReturnsForecast(table(lambda problem: problem.expected)) - aversion / 2 * risk
    exposures, band = pd.concat(by_factor(banded)), PARAMS.stock_band(500)
    limits = [cvx.LongOnly(), cvx.NoCash(), cvx.MaxBenchmarkDeviation(band), cvx.FactorMaxLimit(exposures, 1.0)]
    limits.append(cvx.FactorMinLimit(exposures, -1.0))
    policy = cvx.SinglePeriodOptimization(
        objective - cvx.TransactionCost(a=linear),
        limits,
        False,
        benchmark=cvx.Uniform(),
        solver="CLARABEL",
        ignore_dpp=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        data = cvx.UserProvidedMarketData(
            returns,
            cash_key="cash",
            min_history=pd.Timedelta(0),
            base_location=Path(folder),
            universe_selection_in_time=table(lambda problem: np.ones(len(problem.start))) > 0,
        )
        simulator = cvx.MarketSimulator(
            market_data=data, costs=[cvx.TransactionCost(a=0.002)], base_location=Path(folder)
        )
        started = time.process_time()
        result = simulator.backtest(policy, start_time=dates[1], initial_value=PARAMS.capital)
        print(f"cvxportfolio made {len(result.turnover)} rebalances, turning over {result.turnover.mean():.1%} at each")
        return time.process_time() - started


def rebalance_seconds(stocks: int) -> float:
    """From the view to the orders, risk model included, for an account that holds last week's portfolio."""
    panel, days, rng = random_panel(300, stocks), slice(290, 300), np.random.default_rng(0)
    panel = replace(
        panel,
        quotes={"close": panel.fields["close"], "volume": panel.fields["volume"] * 10},
        groups={"sector": np.tile(np.arange(stocks) % 30, (300, 1))},
        group_names={"sector": tuple(map(str, range(30)))},
    )
    params = BacktestParams(tracking_error=0.02)  # so that it binds, and the aversion has to be found
    exchange, strategy = Exchange(panel, days, params), strategy_of(params, {})
    history = History(panel, days, exchange.listed, 252)

    def plan(day: int, scores: Floats, positions: Positions) -> Floats:
        terms = exchange.foreseen_terms(day)
        return plan_orders(strategy.target(scores, history.view(day), positions, terms), positions, terms).shares

    scores = rng.normal(size=(1, stocks))
    held = Positions(plan(0, scores, Positions(np.zeros(stocks), params.capital)), 0.0)
    scores = 0.8 * scores + 0.6 * rng.normal(size=(1, stocks))
    return cpu_seconds(lambda: plan(5, scores, held), 5)


def main(first: str = "2019-07-01", last: str = "2025-06-30") -> None:
    print(f"A rebalance of 5,000 stocks: {rebalance_seconds(5000):.3f} s")
    files = {"path": "bars.parquet", "members": "csi500_members.csv", "sectors": "sectors.csv"}
    panel = load_panel(DataParams(**{key: real(f"cn/{name}") for key, name in files.items()}))
    signal = POOL.score(panel, panel.days_between(first, last))
    ours = cpu_seconds(lambda: run_backtest(signal, panel, PARAMS, window=(first, last)).all_metrics, 2)
    print(f"Weekly CSI500 from {first} to {last}, with attribution: {ours:.1f} s")
    if not find_spec("cvxportfolio"):
        print("cvxportfolio is not installed, so it is not timed.")
    else:
        recorder = Recorder()
        run_backtest(signal, panel, PARAMS, window=(first, last), strategy=recorder)
        theirs = cvxportfolio_seconds(panel, recorder.problems)
        print(f"cvxportfolio: {theirs:.1f} s, {theirs / ours:.0f}x")


if __name__ == "__main__":
    typer.run(main)
