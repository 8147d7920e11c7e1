"""The report's tables."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from alphaloom.report.results import ModelResults, Tuning
from alphaloom.report.table import ReportTable

INTERVALS = "± is a 95% interval that allows for overlapping labels."
DEFLATED = "A deflated ratio is the confidence that the ratio beats the luckiest of as many trials with no skill."
_PERFORMANCE = ("annual_return", "volatility", "sharpe", "sortino", "calmar", "max_drawdown")
_RELATIVE = ("excess_return", "tracking_error", "information_ratio")


def all_tables(models: Sequence[ModelResults], tunings: Sequence[Tuning]) -> list[ReportTable]:
    """Every table that is written beside the page."""
    of_all = [methods_table(models), trust_table(models), backtest_table(models), years_table(models)]
    of_all += [attribution_table(models), capacity_table(models)]
    return [*of_all, *filter(None, map(pool_table, models)), *map(trials_table, tunings)]


def methods_table(models: Sequence[ModelResults]) -> ReportTable:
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
    caption += " RRE, PFS and DH are on test."
    for model in models:
        if model.figures["refitted"]:
            caption += f" {model.name} was refitted through validation: train and valid are from before that."
    return _table("methods", "Predictive power", rows, caption, models)


def trust_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = []
    for model in models:
        train, test = (model.figures[window] for window in ("train", "test"))
        rows.append(
            {"method": model.name, "train_ic": train["ic"], "test_ic": test["ic"]}
            | {"drop": None if None in (train["ic"], test["ic"]) else train["ic"] - test["ic"]}
            | {f"style-neutral_ic{end}": test[f"neutral_ic{end}"] for end in ("", "_margin")}
            | {key: model.backtest[key] for key in ("trials", "deflated_sharpe", "deflated_information_ratio")}
        )
    caption = (
        "A large drop from train to test is a sign of overfitting. The style-neutral IC is on test, once size, "
        f"volatility, momentum and reversal are regressed out of the scores. {DEFLATED} Look for 0.95."
    )
    return _table("trust", "How far to trust it", rows, caption, models)


def backtest_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = []
    for model in models:
        result = model.backtest
        trading = {key: result[key] for key in ("annual_turnover", "annual_cost", "blocked_orders")}
        for basis, figures, more in (("net", result, trading), ("gross", result["gross"], {})):
            own = {key: figures[key] for key in (*_PERFORMANCE, *_RELATIVE)}
            rows.append({"method": model.name, "basis": basis} | own | more)
    about = models[0].backtest
    for name in ("benchmark", "index"):
        if name in about:
            rows.append({"method": name, "basis": "gross"} | {key: about[name][key] for key in _PERFORMANCE})
    caption = (
        f"Strategy {about['strategy']}, {about['first']} to {about['last']}, trading rules: {about['market']}. "
        f"Net is after costs. The benchmark is {about['benchmark']['description']}. Turnover is one way."
    )
    if "index" in about:
        caption += f" The index is {about['index']['kind']}, so no figure here is against it."
    if any(model.traded_in_sample for model in models):
        caption += " The period has days that the models learnt from."
    return _table("backtest", "Backtest", rows, caption, models, {"blocked_orders": ",.0f"})


def attribution_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = [
        {"method": model.name, "excess_return": model.backtest["excess_return"], **model.backtest["attribution"]}
        | {key: model.backtest[key] for key in ("mean_cash", "beta", "risk_bias")}
        for model in models
    ]
    caption = (
        "The six parts sum to the yearly excess return. Market is from not being fully invested, and timing from "
        "fills before the close. The risk bias is realised over forecast tracking error, and should be near 1."
    )
    formats = dict.fromkeys(["excess_return", *models[0].backtest["attribution"]], "+.2%")
    formats |= {"mean_cash": ".1%", "beta": ".2f", "risk_bias": ".2f"}
    return _table("attribution", "Where the excess return came from", rows, caption, models, formats)


def capacity_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = [{"method": model.name, **row} for model in models for row in model.capacity.to_dict("records")]
    caption = "Each row is a whole backtest with that capital, net of costs and impact."
    return _table("capacity", "Capacity", rows, caption, models, {"capital": ",.0f", "mean_cash": ".1%"})


def years_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = [{"method": model.name, **row} for model in models for row in model.breakdown.by_year.to_dict("records")]
    return _table("ic_by_year", "IC by year", rows, f"On the test window. {INTERVALS}", models)


def pool_table(model: ModelResults) -> ReportTable | None:
    if model.breakdown.formulas is None:
        return None
    if "share" in model.breakdown.formulas:
        caption = (
            "Slopes are those of the linear model closest to it on the days that it learnt from, and shares split that "
            f"model's variance. Each IC is the formula's own. {INTERVALS}"
        )
        title = f"The formulas that drive {model.name}"
        formats = {"share": ".1%", "slope": "+.3f"}
        return _table(f"drivers_{model.name}", title, model.breakdown.formulas, caption, [model], formats)
    caption = f"A weight applies to the formula's daily z-score, and each IC is the formula's own. {INTERVALS}"
    title = f"The pool of {model.name}"
    return _table(f"pool_{model.name}", title, model.breakdown.formulas, caption, [model], {"weight": "+.4f"})


def trials_table(tuning: Tuning) -> ReportTable:
    formats = dict.fromkeys(tuning.keys, "g") | {"gain": "+.3f"}
    return ReportTable(f"trials_{tuning.method}", f"Trials of {tuning.method}", tuning.trials, tuning.verdict, formats)


def _table(
    name: str,
    title: str,
    rows: Any,
    caption: str,
    models: Sequence[ModelResults],
    formats: dict[str, str] | None = None,
) -> ReportTable:
    label = " (synthetic data)" if models[0].figures["data"] == "synthetic" else ""
    frame = pd.DataFrame(rows)
    empty = frame.columns[frame.isna().all()]
    return ReportTable(name, title + label, frame.astype(dict.fromkeys(empty, float)), caption, formats or {})
