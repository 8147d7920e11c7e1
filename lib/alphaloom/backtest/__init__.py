"""From any signal to money: an exchange's rules, an account, and strategies that say what to hold."""

from alphaloom.backtest.simulation import Backtest, run_backtest

__all__ = ["Backtest", "run_backtest"]
