"""How a model was fitted and tuned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from alphaloom.pages import Chart, Series, charts

_CHECKS = {"valid_ic": "validation IC", "valid_rank_ic": "validation rank IC", "train_ic": "train IC"}
_OTHER_CURVES = {
    "loss": (
        "The training loss, which should fall, and any terms that make it.",
        {"loss": "Loss", "spearman": "Rank term", "extreme": "Extremes term", "diversity": "Diversity term"},
    ),
    "weights in the reward": (
        "How much each objective counted in the search's reward at each step.",
        {"lambda_ic": "IC", "lambda_rre": "Stability", "lambda_pfs": "Robustness", "lambda_dh": "Diversity"},
    ),
    "other objectives": (
        "Of the pool at each step, on train.",
        {"train_rre": "Stability", "train_pfs": "Robustness", "train_dh": "Diversity"},
    ),
}
_KEPT = "Kept step"


@dataclass(frozen=True, eq=False)
class Tuning:
    """One method's tuning. `trials` has a column for each tuned param, by dotted key. Trial 0 is the untuned run."""

    method: str
    winner: int
    trials: pd.DataFrame

    @property
    def keys(self) -> list[str]:
        return [column for column in self.trials.columns if "." in column]

    @property
    def verdict(self) -> str:
        if self.winner:
            return f"Trial {self.winner} beat the untuned run, trial 0, by more than a standard error."
        return "No trial beat the untuned run, trial 0, by a standard error, so the untuned params stay."

    def chart(self, key: str) -> Chart:
        """Each trial's gain, in the order of one of its params."""
        trials = self.trials
        if pd.api.types.is_numeric_dtype(trials[key]):
            trials = trials.sort_values(key, kind="stable")
        states = trials["state"].mask(trials["trial"] == self.winner, "kept")
        labels = [
            f"{value} (trial {number})" if state == "finished" else f"{value} (trial {number}, {state})"
            for value, number, state in zip(trials[key], trials["trial"], states, strict=True)
        ]
        labelled = trials.set_axis(labels)
        series = Series("Gain", labelled["gain"], labelled["standard_error"])
        caption = (
            "Each trial's gain on validation over the untuned run. The thin lines are standard errors. A trial that "
            "failed, or was pruned (stopped early), has no bar."
        )
        return Chart(f"{self.method}: {key}", caption, charts.bars([series], "+.3f", key))


def kept_step(curve: pd.DataFrame, figures: Mapping[str, Any]) -> float:
    """The step of the curve whose model was kept. `figures` are the fit's."""
    for part in (figures.get("training"), *figures.values()):  # a model that searches and then trains shows the second
        if isinstance(part, Mapping) and "best_step" in part:
            return part["best_step"]
    checks = curve.filter(["valid_ic", "valid_rank_ic"]).dropna(axis=1, how="all")
    if "chosen" in figures and not checks.empty:
        return curve["step"][checks.iloc[:, 0].idxmax()]
    return curve["step"].iloc[-1]


def training_curves(name: str, curve: pd.DataFrame, figures: Mapping[str, Any]) -> list[Chart]:
    """A fit's curves, with the kept step marked. `figures` are the fit's, with those of validation and any of train."""
    if len(curve) < 2 or "step" not in curve:
        return []
    step = float(kept_step(curve, figures))
    by_step = curve.set_index("step").select_dtypes("number").dropna(axis=1, how="all")
    drawn = []
    if checks := [column for column in _CHECKS if column in by_step]:
        drawn.append(_checks(name, by_step[checks], figures, step, _what_was_kept(by_step, step)))
    for title, (caption, columns) in _OTHER_CURVES.items():
        if series := [Series(label, by_step[column]) for column, label in columns.items() if column in by_step]:
            figure = charts.with_upright(charts.curves(series, ".3f", "step"), _KEPT, step)
            drawn.append(Chart(f"{name}: {title}", caption, figure))
    return drawn


def _what_was_kept(by_step: pd.DataFrame, step: float) -> str:
    if "penalty" in by_step and step in by_step.index:
        penalty = by_step["penalty"][step]
        return f"Each step tries a penalty on the weights. Step {step:,.0f} was kept, with {penalty:g}."
    return f"Step {step:,.0f} was kept."


def _checks(name: str, checks: pd.DataFrame, figures: Mapping[str, Any], step: float, kept: str) -> Chart:
    estimates, finals = [], []
    for column in checks:
        estimates.append(Series(f"Check of {_CHECKS[column]}", checks[column]))
        window, _, measure = column.partition("_")
        if window in figures:
            finals.append(Series(f"Final {_CHECKS[column]}", pd.Series({step: figures[window][measure]}, dtype=float)))
    caption = (
        f"{kept} The large marks are the finished model's figures. The lines are "
        "the quick checks that chose the step, which may use a sample, the method's own label, or a part of the model."
    )
    figure = charts.with_upright(charts.curves(estimates, ".3f", "step", finals), _KEPT, step)
    return Chart(f"{name}: choosing a step", caption, figure)
