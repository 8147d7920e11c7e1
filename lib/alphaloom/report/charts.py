"""The report's charts. A model keeps its colour throughout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import EngFormatter, PercentFormatter

from alphaloom.report.drawing import GREY, Chart, colour, drawing, legend_above
from alphaloom.report.results import ModelResults, Tuning

_WHISKERS = "Whiskers are 95% intervals."


def equity(models: Sequence[ModelResults]) -> Chart:
    chart = Chart("Equity and drawdown", "Net of costs. The benchmark pays none.", wide=True)
    first = models[0].daily
    lines = [(model.name, model.daily, "return", colour(number)) for number, model in enumerate(models)]
    with drawing(chart, height=4.4) as figure:
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[5, 2])
        if "index_return" in first:
            index = (1 + first["index_return"]).cumprod().dropna()
            top.plot(first["date"][index.index], index - 1, color=GREY, linestyle=":", label="data.benchmark")
        for name, daily, column, shade in [("benchmark", first, "benchmark_return", GREY), *lines]:
            growth = (1 + daily[column]).cumprod()
            top.plot(daily["date"], growth - 1, color=shade, label=name)
            bottom.plot(daily["date"], growth / growth.cummax() - 1, color=shade, linewidth=1)
        for axes, label in ((top, "cumulative return"), (bottom, "drawdown")):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_ylabel(label)
            axes.margins(x=0)
        legend_above(figure, top)
    return chart


def ic_by_year(models: Sequence[ModelResults]) -> Chart:
    chart = Chart("IC by year", f"On the test window. {_WHISKERS}")
    tables = [model.breakdown.by_year.set_index("year") for model in models]
    years = max(tables, key=len).index
    with drawing(chart) as figure:
        axes = figure.subplots()
        _bars(axes, models, [table.reindex(years) for table in tables], "ic", "ic_margin")
        axes.set_xticks(range(len(years)), list(map(str, years)))
        legend_above(figure, axes)
    return chart


def ic_decay(models: Sequence[ModelResults]) -> Chart:
    chart = Chart("IC by horizon", f"On the test window. {_WHISKERS}")
    with drawing(chart) as figure:
        axes = figure.subplots()
        tables = [model.breakdown.by_horizon for model in models]
        _bars(axes, models, tables, "ic", "ic_margin")
        axes.set_xticks(range(len(tables[0])), [f"{days}d" for days in tables[0]["horizon"]])
        legend_above(figure, axes)
    return chart


def quantile_returns(models: Sequence[ModelResults], horizon: int) -> Chart:
    caption = f"Mean {horizon}-day return above the day's mean, before costs, on the test window. {_WHISKERS}"
    for model in models:
        if empty := int((model.breakdown.quantiles["rows"] == 0).sum()):
            caption += f" {model.name} has too few distinct scores to fill {empty} quantiles."
        if model.breakdown.unscored:
            caption += f" {model.name} has no score for {model.breakdown.unscored:,} labelled rows."
    chart = Chart("Returns by quantile of score", caption)
    with drawing(chart) as figure:
        axes = figure.subplots()
        tables = [model.breakdown.quantiles for model in models]
        _bars(axes, models, tables, "excess_return", "margin")
        axes.set_xticks(range(len(tables[0])), ["worst", *map(str, tables[0]["quantile"][1:-1]), "best"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        legend_above(figure, axes)
    return chart


def radar(models: Sequence[ModelResults]) -> Chart | None:
    if not any("dh" in model.figures["test"] for model in models):
        return None
    caption = "On the test window, each from 0 to 1: stability of ranks, robustness to noise, diversity of alphas."
    chart = Chart("RRE, PFS and DH", caption)
    keys = ("rre", "pfs", "dh")
    angles = np.linspace(0, 2 * np.pi, len(keys) + 1)
    with drawing(chart) as figure:
        axes: Any = figure.subplots(subplot_kw={"polar": True, "theta_offset": np.pi / 2})
        for number, model in enumerate(models):
            if "dh" not in model.figures["test"]:
                continue
            values = [model.figures["test"][key] or 0 for key in (*keys, keys[0])]
            axes.plot(angles, values, color=colour(number), label=model.name)
            axes.fill(angles, values, color=colour(number), alpha=0.06)
        axes.set_xticks(angles[:-1], [key.upper() for key in keys])
        axes.set(ylim=(0, 1), yticks=[0.5, 1], rlabel_position=60)
        figure.legend(loc="outside right center")
    return chart


def correlation_map(model: ModelResults) -> Chart | None:
    if model.breakdown.correlation is None:
        return None
    chart = Chart("Correlation between its alphas", "On the test window.")
    size = len(model.breakdown.correlation)
    with drawing(chart) as figure:
        axes = figure.subplots()
        edges = (0.5, size + 0.5, size + 0.5, 0.5)
        image = axes.imshow(
            model.breakdown.correlation, cmap="RdBu_r", vmin=-1, vmax=1, extent=edges, interpolation="nearest"
        )
        ticks = range(1, size + 1, 1 + size // 13)
        axes.set(xticks=ticks, yticks=ticks)
        axes.grid(False)
        figure.colorbar(image, ticks=[-1, 0, 1], aspect=30)
    return chart


def training_curves(model: ModelResults) -> list[Chart]:
    groups = {
        "IC during training": ["train_ic", "valid_ic", "valid_rank_ic"],
        "The multiplier: each objective's weight in the reward": ["lambda_ic", "lambda_rre", "lambda_pfs", "lambda_dh"],
        "The other objectives on train": ["train_rre", "train_pfs", "train_dh"],
        "Loss": ["loss", "spearman", "extreme", "diversity"],
    }
    charts = []
    for title, columns in groups.items():
        if present := [column for column in columns if column in model.curve and len(model.curve)]:
            charts.append(Chart(title))
            with drawing(charts[-1]) as figure:
                axes = figure.subplots()
                for column in present:
                    label = column.removeprefix("lambda_").replace("_", " ")
                    axes.plot(model.curve["step"], model.curve[column], label=label, marker=".", markersize=3)
                axes.set_xlabel("step")
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
                legend_above(figure, axes)
    return charts


def tuning_curve(tuning: Tuning, key: str) -> Chart:
    caption = (
        "Whiskers are a standard error of the gap to the untuned run (dashed). Crosses mark trials that didn't finish."
    )
    chart = Chart(f"{tuning.method}: {key}", caption)
    trials = tuning.trials
    if not pd.api.types.is_numeric_dtype(trials[key]):
        trials = trials.assign(**{key: trials[key].map(str)})
    finished, stopped = (trials[(trials["state"] == "finished") == wanted].sort_values(key) for wanted in (True, False))
    with drawing(chart) as figure:
        axes = figure.subplots()
        winner = trials.iloc[tuning.winner]
        axes.errorbar(finished[key], finished[tuning.objective], finished["standard_error"], marker="o", elinewidth=0.8)
        axes.plot([winner[key]], [winner[tuning.objective]], "*", markersize=14, zorder=3, label="kept")
        axes.plot(stopped[key], [0.04] * len(stopped), "x", color=GREY, transform=axes.get_xaxis_transform())
        axes.axhline(trials[tuning.objective][0], color=GREY, linestyle="--", linewidth=0.8)
        axes.set(xlabel=key, ylabel=tuning.objective.replace("_", " "))
        legend_above(figure, axes)
    return chart


def _bars(axes: Any, models: Sequence[ModelResults], tables: Sequence[pd.DataFrame], value: str, margin: str) -> None:
    width = min(0.5, 0.8 / len(models))
    for number, (model, table) in enumerate(zip(models, tables, strict=True)):
        positions = np.arange(len(table)) + width * (number - (len(models) - 1) / 2)
        axes.bar(positions, table[value], width, color=colour(number), label=model.name)
        axes.errorbar(positions, table[value], table[margin], fmt="none", ecolor="#30363d", elinewidth=0.8)
    # A stub of a year has a vast interval, which may run off the chart.
    bars = pd.concat(tables)
    reach = bars[margin].clip(upper=2 * bars[margin].median()).fillna(0)
    low, high = np.fmin(0, (bars[value] - reach).min()), np.fmax(0, (bars[value] + reach).max())
    if low < high:
        axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.grid(False, axis="x")
