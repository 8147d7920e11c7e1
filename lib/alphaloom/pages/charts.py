"""Charts as Plotly figures, which `page.js` draws. They give values on hover, and can be told apart without colour.

A `spec` is a format that Python and Plotly read alike, such as `.3f` or `.1%`.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from alphaloom.pages.tables import shown

_COLOURS = ("#1f5fa8", "#d9730d", "#2e8b6a", "#8a4fb5", "#b3364a", "#5b646f")
_DASHES = (
    "solid",
    "7px,4px",
    "2px,3px",
    "9px,3px,2px,3px",
    "14px,4px",
    "8px,3px,2px,3px,2px,3px",
)  # each fits a legend
_PATTERNS = ("", "/", ".", "\\", "x", "-")
_MARKERS = ("circle", "x-thin-open", "diamond", "square-open", "triangle-up", "cross-thin-open")
MOST_SERIES = len(_DASHES)  # that can be told apart
_FAINT = "#c3ccd6"
_INK = "#1d232b"
_CLEAR = "rgba(0,0,0,0)"
_HEIGHT = 300
_ROW_HEIGHT = 18
_LONGEST_LABEL = 60
# What a phone has room for, in a legend and beside a bar.
_LONGEST_NAME = 28
_LONGEST_TICK = 20

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Series:
    """Named values, whose index gives their dates or categories. `margins` are half the widths of intervals."""

    name: str
    values: pd.Series
    margins: pd.Series | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure with its title and caption. A `wide` one takes a whole row of the page."""

    title: str
    caption: str
    figure: Json
    wide: bool = False
    kind: ClassVar[str] = "chart"


def thinned(values: pd.Series, most: int) -> pd.Series:
    """At most that many evenly spaced values, the last among them, which keeps a page small."""
    step = max(len(values) - 1, 0) // most + 1
    return values.iloc[(len(values) - 1) % step :: step]


def peaks(values: pd.Series, most: int) -> pd.Series:
    """At most that many values, each the furthest from 0 of its stretch, so that no spike is lost."""
    stretches = np.arange(len(values)) * most // len(values)
    return values[values.abs().groupby(stretches).idxmax()]


def lines(series: Sequence[Series], spec: str, behind: Series | None = None) -> Json:
    """Lines through time, and perhaps faint bars `behind` them."""
    traces = [] if behind is None else [_dated(behind, spec) | {"type": "bar", "marker": {"color": _FAINT}}]
    traces += [_dated(one, spec) | _line(number) for number, one in enumerate(series)]
    xaxis = {"type": "date", "hoverformat": "%Y-%m-%d", "automargin": "bottom"}
    return _figure(traces, xaxis=xaxis, yaxis=_value_axis(spec), hovermode="x unified")


def area(series: Series, spec: str) -> Json:
    """A low chart of one line through time, filled to 0."""
    figure = lines([series], spec)
    figure["data"][0] |= {"fill": "tozeroy", "line": {"color": _COLOURS[4], "width": 1}}
    figure["layout"]["height"] = 170
    return figure


def curves(series: Sequence[Series], spec: str, along: str, marks: Sequence[Series] = ()) -> Json:
    """Lines against a count, such as steps. Each of the `marks` is drawn as points, in the colour of its line."""
    dotted = {"mode": "lines+markers", "marker": {"size": 4}}
    traces = [_counted(one, spec) | _line(number) | dotted for number, one in enumerate(series)]
    for number, one in enumerate(marks):
        marker = {"color": _nth(_COLOURS, number), "symbol": _nth(("star", "diamond"), number), "size": 13}
        traces.append(_counted(one, spec) | {"type": "scatter", "mode": "markers", "marker": marker})
    xaxis: Json = {"title": {"text": _inert(along), "standoff": 6}, "hoverformat": ",d", "automargin": "bottom"}
    if all(one.values.index.max() < 10 for one in series):
        xaxis["dtick"] = 1
    return _figure(traces, xaxis=xaxis, yaxis=_value_axis(spec) | {"rangemode": "normal"}, hovermode="x unified")


def correlations(matrix: pd.DataFrame) -> Json:
    """A square for each pair, darker as their correlation lies further from 0. Its sign is given on hover."""
    trace = {
        "type": "heatmap",
        "x": [_inert(label) for label in matrix.columns],
        "y": [_inert(label) for label in matrix.index],
        "z": matrix.abs().round(2).fillna(0).to_numpy().tolist(),
        "customdata": matrix.round(2).fillna(0).to_numpy().tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#fff"], [1, _COLOURS[0]]],
        "colorbar": {"thickness": 10},
        "hovertemplate": "%{y} and %{x}: %{customdata:+.2f}<extra></extra>",
    }
    axis = {"type": "category", "showgrid": False}
    return _figure([trace], xaxis=axis, yaxis=axis | {"autorange": "reversed"})


def with_levels(figure: Json, name: str, levels: Sequence[float]) -> Json:
    """The figure with level lines, such as a mandate's limits, which the legend names."""
    shapes = [
        _rule(name, is_listed=place == 0) | {"xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
        for place, level in enumerate(levels)
    ]
    if not shapes:
        return figure
    room = {"autorangeoptions": {"include": [1.15 * level for level in levels]}}  # or one would look like a frame
    return _laid_out(figure, shapes=shapes, showlegend=True, yaxis=figure["layout"]["yaxis"] | room)


def with_labels(figure: Json) -> Json:
    """A figure of upright bars with each one's value written on it, which a printed page needs."""
    labels = {"textposition": "auto", "cliponaxis": False}
    values = [0, *(value for trace in figure["data"] for value in trace["y"] if value is not None)]
    gap = 0.12 * (max(values) - min(values))  # for a label that doesn't fit inside its bar
    room = {"autorangeoptions": {"include": [value + np.sign(value) * gap for value in (min(values), max(values))]}}
    labelled = [trace | labels | {"texttemplate": trace["hovertemplate"]} for trace in figure["data"]]
    return _laid_out(figure | {"data": labelled}, yaxis=figure["layout"]["yaxis"] | room)


def with_upright(figure: Json, name: str, place: float) -> Json:
    """The figure with an upright line at one place along it, which the legend names."""
    shape = _rule(name, is_listed=True) | {"yref": "paper", "y0": 0, "y1": 1, "x0": place, "x1": place}
    return _laid_out(figure, shapes=[shape], showlegend=True)


def bars(series: Sequence[Series], spec: str, category: str = "", sideways: bool = False) -> Json:
    """Groups of bars by category. `sideways` gives each category a row, from the top down."""
    along, across = ("y", "x") if sideways else ("x", "y")
    traces = []
    for number, one in enumerate(series):
        pattern = {"shape": _nth(_PATTERNS, number), "fillmode": "overlay", "fgcolor": "#fff", "size": 6}
        trace: Json = {
            "type": "bar",
            "name": _short(one.name, _LONGEST_NAME),
            "orientation": "h" if sideways else "v",
            along: [_inert(label) for label in one.values.index],
            across: _numbers(one.values),
            "marker": {"color": _nth(_COLOURS, number), "pattern": pattern},
            "customdata": _as_in_tables(one, spec),
            "hovertemplate": "%{customdata}",
        }
        if one.margins is not None:
            trace[f"error_{across}"] = {"array": _numbers(one.margins), "color": _INK, "thickness": 1, "width": 2}
        traces.append(trace)
    categories: Json = {"type": "category", "title": {"text": _inert(category), "standoff": 6}}
    layout: Json = {f"{along}axis": categories, f"{across}axis": _value_axis(spec), "hovermode": f"{along} unified"}
    if sideways:
        labels = series[0].values.index
        short = {_inert(label): _short(label, _LONGEST_TICK) for label in labels if len(str(label)) > _LONGEST_TICK}
        categories |= {"autorange": "reversed", "dtick": 1, "labelalias": short}
        for trace in traces:
            trace["hovertext"] = [f" ({label})" if label in short else "" for label in trace[along]]
            trace["hovertemplate"] += "%{hovertext}"
        layout["height"] = max(_HEIGHT, 60 + _ROW_HEIGHT * len(series[0].values))
    return _figure(traces, **layout)


def points(groups: dict[str, pd.DataFrame], spec: str) -> Json:
    """A point for each row of each named frame: its two columns are the axes, and its index the label on hover."""
    across, up = next(iter(groups.values())).columns
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": _inert(name),
            "x": _numbers(frame[across]),
            "y": _numbers(frame[up]),
            "text": [_inert(label[:_LONGEST_LABEL]) for label in frame.index],
            "marker": {"color": _nth(_COLOURS, number), "symbol": _nth(_MARKERS, number), "size": 6},
            "hovertemplate": f"%{{text}}<br>%{{x:{spec}}}, %{{y:{spec}}}<extra></extra>",
        }
        for number, (name, frame) in enumerate(groups.items())
    ]
    xaxis, yaxis = (_value_axis(spec) | {"title": {"text": _inert(title), "standoff": 6}} for title in (across, up))
    return _figure(traces, xaxis=xaxis, yaxis=yaxis, hovermode="closest", height=420)


def _as_in_tables(series: Series, spec: str) -> list[str]:
    """Each value with any margin, rounded here so that it reads the same as in a table."""
    margins = [np.nan] * len(series.values) if series.margins is None else series.margins
    return [
        shown(value, spec) + ("" if pd.isna(margin) else f" ± {shown(margin, spec.removeprefix('+'))}")
        for value, margin in zip(series.values, margins, strict=True)
    ]


def _line(number: int) -> Json:
    line = {"color": _nth(_COLOURS, number), "dash": _nth(_DASHES, number), "width": 2}
    return {"type": "scatter", "mode": "lines", "line": line}


def _rule(name: str, is_listed: bool) -> Json:
    return {"type": "line", "name": _inert(name), "showlegend": is_listed, "line": {"color": _INK, "width": 1}}


def _laid_out(figure: Json, **layout: Any) -> Json:
    return figure | {"layout": figure["layout"] | layout}


def _counted(series: Series, spec: str) -> Json:
    return {
        "name": _short(series.name, _LONGEST_NAME),
        "x": _numbers(series.values.index),
        "y": _numbers(series.values),
        "hovertemplate": f"%{{y:{spec}}}",
    }


def _dated(series: Series, spec: str) -> Json:
    return {
        "name": _short(series.name, _LONGEST_NAME),
        "x": pd.DatetimeIndex(series.values.index).strftime("%Y-%m-%d").tolist(),
        "y": _numbers(series.values),
        "hovertemplate": f"%{{y:{spec}}}",
    }


def _figure(traces: list[Json], **layout: Any) -> Json:
    for axis in ("xaxis", "yaxis"):
        layout[axis] = {"automargin": True, "gridcolor": "#eceff3", "zerolinecolor": "#8b949e"} | layout[axis]
    common = {
        "height": _HEIGHT,
        "margin": {"l": 56, "r": 8, "t": 24, "b": 24},  # room for most labels, or the layout may never settle
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": _INK},
        "showlegend": len(traces) > 1,
        "legend": {"orientation": "h", "x": 0, "yref": "container", "y": 1, "yanchor": "top", "bgcolor": _CLEAR},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": common | layout}


def _value_axis(spec: str) -> Json:
    return {"tickformat": f"{spec[:-1].removeprefix('+')}~{spec[-1]}", "rangemode": "tozero"}


def _numbers(values: Iterable[float]) -> list[float | None]:
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]


def _inert(text: object) -> str:
    """Plotly reads some HTML tags in its texts."""
    return html.escape(str(text), quote=False)


def _short(text: object, most: int) -> str:
    """Its start and its end, since names often differ in only one of them."""
    whole, end = str(text), most // 3
    return _inert(whole if len(whole) <= most else f"{whole[: most - end - 1]}…{whole[-end:]}")


def _nth(choices: Sequence[str], number: int) -> str:
    return choices[number % len(choices)]
