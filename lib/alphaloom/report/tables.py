"""The tables that are written beside the pipeline's page."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from alphaloom.report.results import ModelResults
from alphaloom.report.table import ReportTable
from alphaloom.report.training import Tuning

INTERVALS = "± is a 95% interval that allows for overlapping labels."
DEFLATED = (
    "The confidence of skill is the probability that the information ratio beats that of the luckiest trial with no "
    "skill. It is also called the deflated ratio."
)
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
        | model.objectives
        for model in models
    ]
    caption = f"{INTERVALS} Train fitted the models and validation chose them, so only test is out of sample."
    caption += f" RRE, PFS and DH are on test.{refits(models)}"
    return _table("methods", "Predictive power", rows, caption, models)


def refits(models: Sequence[ModelResults]) -> str:
    """A sentence to end a caption with, if any model was refitted."""
    names = ", ".join(model.name for model in models if model.figures["refitted"])
    return names and f" For {names}, train and validation are from before a refit through validation."


def trust_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = []
    for model in models:
        train, test = (model.figures[window] for window in ("train", "test"))
        rows.append(
            {"method": model.name, "train_ic": train["ic"], "test_ic": test["ic"]}
            | {"drop": None if None in (train["ic"], test["ic"]) else train["ic"] - test["ic"]}
            | {f"style-neutral_ic{end}": test[f"neutral_ic{end}"] for end in ("", "_margin")}
            | {key: model.account.metrics[key] for key in ("trials", "deflated_sharpe", "deflated_information_ratio")}
        )
    caption = (
        "A large drop from train to test is a sign of overfitting. The style-neutral IC is on test, once size, "
        f"volatility, momentum and reversal are regressed out of the scores. {DEFLATED} Look for 95%."
    )
    return _table("trust", "How far to trust it", rows, caption, models)


def backtest_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = []
    for model in models:
        result = model.account.metrics
        trading = {key: result[key] for key in ("annual_turnover", "annual_cost", "blocked_orders")}
        for basis, figures, more in (("net", result, trading), ("gross", result["gross"], {})):
            own = {key: figures[key] for key in (*_PERFORMANCE, *_RELATIVE)}
            rows.append({"method": model.name, "basis": basis} | own | more)
    about = models[0].account.metrics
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
        {
            "method": model.name,
            "excess_return": model.account.metrics["excess_return"],
            **model.account.metrics["attribution"],
        }
        | {key: model.account.metrics[key] for key in ("mean_cash", "beta", "risk_bias")}
        for model in models
    ]
    caption = (
        "The six parts sum to the yearly excess return. Market is from not being fully invested, and timing from "
        "fills before the close. The risk bias is realised over forecast tracking error, and should be near 1."
    )
    formats = dict.fromkeys(["excess_return", *models[0].account.metrics["attribution"]], "+.2%")
    formats |= {"mean_cash": ".1%", "beta": ".2f", "risk_bias": ".2f"}
    return _table("attribution", "Where the excess return came from", rows, caption, models, formats)


def capacity_table(models: Sequence[ModelResults]) -> ReportTable:
    rows = _stacked({model.name: model.account.capacity for model in models})
    caption = "Each row is a whole backtest with that capital, net of costs and impact."
    return _table("capacity", "Capacity", rows, caption, models, {"capital": ",.0f", "mean_cash": ".1%"})


def years_table(models: Sequence[ModelResults]) -> ReportTable:
    years = {model.name: model.analysis and model.analysis.by_year.assign(window="test") for model in models}
    rows = _stacked(years).reindex(columns=["method", "window", "year", "ic", "ic_margin"])
    return _table("ic_by_year", "IC by year", rows, f"On the test window. {INTERVALS}", models)


def pool_table(model: ModelResults) -> ReportTable | None:
    make_up = model.make_up
    if not make_up.formulas:
        return None
    name = f"{'pool' if make_up.is_pool else 'drivers'}_{model.name}"
    formats = {"weight": "+.4f", "share": ".1%", "slope": "+.3f"}
    return _table(name, make_up.title(model.name), make_up.figures, f"{make_up.caption} {INTERVALS}", [model], formats)


def trials_table(tuning: Tuning) -> ReportTable:
    formats = dict.fromkeys(tuning.keys, "g") | {"gain": "+.3f"}
    trials = tuning.trials.astype({"gain": float, "standard_error": float})
    caption = f"{tuning.verdict} A trial's figure is the mean over any further seeds and inner folds."
    return ReportTable(f"trials_{tuning.method}", f"Trials of {tuning.method}", trials, caption, formats)


def _stacked(tables: Mapping[str, pd.DataFrame | None]) -> pd.DataFrame:
    """Each model's rows under its name."""
    known = {name: table.to_dict("records") for name, table in tables.items() if table is not None}
    return pd.DataFrame([{"method": name, **row} for name, rows in known.items() for row in rows])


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
