"""Alphaloom in a notebook, with pandas in and out. See docs/python.md.

Wherever bars are wanted, give a path, a DataFrame, or what `load_bars` returned, which is quicker.
"""

from alphaloom.api.analysis import analyze
from alphaloom.api.daily import monitor, orders
from alphaloom.api.data import evaluate, findings, labels, load_bars, splits, values
from alphaloom.api.learning import FitResult, audit, fit, refit, study, tune
from alphaloom.api.scoring import backtest, judge, load_model, score, signal
from alphaloom.api.screening import screen
from alphaloom.errors import InputError
from alphaloom.formulas import register_operator

__all__ = [
    "FitResult",
    "InputError",
    "analyze",
    "audit",
    "backtest",
    "evaluate",
    "findings",
    "fit",
    "judge",
    "labels",
    "load_bars",
    "load_model",
    "monitor",
    "orders",
    "refit",
    "register_operator",
    "score",
    "screen",
    "signal",
    "splits",
    "study",
    "tune",
    "values",
]
