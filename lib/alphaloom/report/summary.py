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
        "excess_return": model.account.metrics["excess_return"],
        "tracking_error": model.account.metrics["tracking_error"],
        "information_ratio": model.account.metrics["information_ratio"],
        "confidence": model.account.metrics["deflated_information_ratio"],
    }
    return {"chosen": is_chosen} | {name: value and round(value, 4) for name, value in figures.items()}


def excess_table(model: ModelResults) -> pd.DataFrame:
    """The running sum of each day's return less the benchmark's."""
    return model.account.excess.cumsum().rename("excess_return").reset_index()
