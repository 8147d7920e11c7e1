"""What DVC shows of an experiment: a few figures for each model, and the chosen one's excess return."""

from typing import Any

import pandas as pd

from alphaloom.report.results import ModelResults


def summary_of(model: ModelResults, is_chosen: bool) -> dict[str, Any]:
    """Only four of these come from the backtest, so that the diff of five models fits on a screen."""
    figures = {
        "valid_ic": model.figures["valid"]["ic"],
        "test_ic": model.figures["test"]["ic"],
        "neutral_ic": model.figures["test"]["neutral_ic"],
        "excess_return": model.backtest["excess_return"],
        "tracking_error": model.backtest["tracking_error"],
        "information_ratio": model.backtest["information_ratio"],
        "confidence": model.backtest["deflated_information_ratio"],
    }
    return {"chosen": is_chosen} | {name: value and round(value, 4) for name, value in figures.items()}


def excess_table(model: ModelResults) -> pd.DataFrame:
    """The running sum of each day's return less the benchmark's."""
    daily = model.daily
    return daily[["date"]].assign(excess_return=(daily["return"] - daily["benchmark_return"]).cumsum())
