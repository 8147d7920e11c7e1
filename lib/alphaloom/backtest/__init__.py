"""From any signal to money: an exchange's rules, an account that fills a strategy's orders, and what came of it."""

from alphaloom.backtest.result import Backtest
from alphaloom.backtest.simulation import run_backtest

__all__ = ["Backtest", "run_backtest"]
