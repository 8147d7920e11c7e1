"""Charts of one model's account through time, as the risk model sees it."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from alphaloom.report.drawing import Chart, colour, drawing, legend_above
from alphaloom.report.results import ModelResults


def attribution(model: ModelResults) -> Chart:
    chart = Chart("Excess return by source", "Running sums of each day's parts.")
    parts = model.attribution.set_index("date")[list(model.backtest["attribution"])].cumsum()
    return _through_time(chart, parts.loc[:, parts.abs().max() > 1e-5], in_percent=True)


def tracking_error(model: ModelResults) -> Chart:
    chart = Chart("Tracking error", "The risk model's forecast, and what was realised over the 60 days up to each.")
    return _through_time(chart, model.risk.set_index("date")[1:], in_percent=True)  # the first day is in cash


def exposures(model: ModelResults) -> Chart:
    chart = Chart("Style exposures", "Active, in z-scores. The sectors' are in the backtest's exposures.csv.")
    styles = [name.removeprefix("style_") for name in model.attribution if name.startswith("style_")]
    return _through_time(chart, model.exposures.set_index("date")[styles][1:], in_percent=False)


def _through_time(chart: Chart, lines: pd.DataFrame, in_percent: bool) -> Chart:
    with drawing(chart) as figure:
        axes = figure.subplots()
        for number, name in enumerate(lines):
            axes.plot(lines.index, lines[name], color=colour(number), linewidth=1.2, label=name)
        if in_percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.margins(x=0)
        if len(lines.columns):
            legend_above(figure, axes)
    return chart
