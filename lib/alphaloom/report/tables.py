"""The report's tables."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from alphaloom.report.evidence import Evidence, Tuning
from alphaloom.report.table import Table

INTERVALS = "± is a 95% interval that allows for overlapping labels."
_PERFORMANCE = ("annual_return", "volatility", "sharpe", "sortino", "calmar", "max_drawdown", "information_ratio")


def methods_table(models: Sequence[Evidence]) -> Table:
    wanted = [("train", "ic"), ("valid", "ic"), ("test", "ic"), ("test", "rank_ic")]
    rows = [
        {"method": model.name}
        | {
            f"{window}_{key}{end}": model.figures[window][key + end]
            for window, key in wanted
            for end in ("", "_margin")
        }
        | {"test_icir": model.figures["test"]["icir"]}
        | {key: model.figures["test"].get(key) for key in ("rre", "pfs", "dh")}
        for model in models
    ]
    caption = f"{INTERVALS} Train fitted the models and validation chose them, so only test is out of sample."
    return _table("methods", "Predictive power", rows, caption + " RRE, PFS and DH are on test.", models)


def backtest_table(models: Sequence[Evidence]) -> Table:
    rows = []
    for model in models:
        result = model.backtest
        trading = {key: result[key] for key in ("annual_turnover", "annual_cost", "blocked_orders")}
        rows.append({"method": model.name, "basis": "net"} | {key: result[key] for key in _PERFORMANCE} | trading)
        rows.append({"method": model.name, "basis": "gross"} | {key: result["gross"][key] for key in _PERFORMANCE})
    about = models[0].backtest
    rows.append({"method": "benchmark", "basis": "gross"} | {key: about["benchmark"][key] for key in _PERFORMANCE})
    caption = (
        f"Strategy {about['strategy']}, {about['first']} to {about['last']}, trading rules: {about['market']}. "
        f"Net is after costs. The benchmark is the {about['benchmark']['kind']}. Turnover is one way."
    )
    return _table("backtest", "Backtest", rows, caption, models, {"blocked_orders": ",.0f"})


def years_table(models: Sequence[Evidence]) -> Table:
    rows = [{"method": model.name, **row} for model in models for row in model.breakdown.by_year.to_dict("records")]
    return _table("ic_by_year", "IC by year", rows, INTERVALS, models)


def pool_table(model: Evidence) -> Table | None:
    if model.breakdown.formulas is None:
        return None
    caption = f"A weight applies to the formula's daily z-score, and each IC is the formula's own. {INTERVALS}"
    title = f"The pool of {model.name}"
    return _table(f"pool_{model.name}", title, model.breakdown.formulas, caption, [model], {"weight": "+.4f"})


def trials_table(tuning: Tuning) -> Table:
    formats = dict.fromkeys(tuning.keys, "g") | {"gain": "+.3f"}
    return Table(f"trials_{tuning.method}", f"Trials of {tuning.method}", tuning.trials, tuning.verdict, formats)


def _table(
    name: str, title: str, rows: Any, caption: str, models: Sequence[Evidence], formats: dict[str, str] | None = None
) -> Table:
    label = " (synthetic data)" if models[0].figures["data"] == "synthetic" else ""
    frame = pd.DataFrame(rows)
    empty = frame.columns[frame.isna().all()]
    return Table(name, title + label, frame.astype(dict.fromkeys(empty, float)), caption, formats or {})
