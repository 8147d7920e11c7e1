"""Charts as Plotly figures, which `page.js` draws. They give values on hover, and can be told apart without colour.

A `spec` is a format that Python and Plotly read alike, such as `.3f` or `.1%`.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_COLOURS = ("#1f5fa8", "#d9730d", "#2e8b6a", "#8a4fb5", "#b3364a", "#5b646f")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_PATTERNS = ("", "/", ".", "\\", "x", "-")
_MARKERS = ("circle", "x-thin-open", "diamond", "square-open", "triangle-up", "cross-thin-open")
_FAINT = "#c3ccd6"
_HEIGHT = 300
_ROW_HEIGHT = 18
_LONGEST_LABEL = 60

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


def lines(series: Sequence[Series], spec: str, behind: Series | None = None) -> Json:
    """Lines through time, and perhaps faint bars `behind` them."""
    traces = [] if behind is None else [_dated(behind, spec) | {"type": "bar", "marker": {"color": _FAINT}}]
    for number, one in enumerate(series):
        line = {"color": _nth(_COLOURS, number), "dash": _nth(_DASHES, number), "width": 2}
        traces.append(_dated(one, spec) | {"type": "scatter", "mode": "lines", "line": line})
    xaxis = {"type": "date", "hoverformat": "%Y-%m-%d"}
    return _figure(traces, xaxis=xaxis, yaxis=_value_axis(spec), hovermode="x unified")


def bars(series: Sequence[Series], spec: str, category: str = "", sideways: bool = False) -> Json:
    """Groups of bars by category. `sideways` gives each category a row, from the top down."""
    along, across = ("y", "x") if sideways else ("x", "y")
    traces = []
    for number, one in enumerate(series):
        pattern = {"shape": _nth(_PATTERNS, number), "fillmode": "overlay", "fgcolor": "#fff", "size": 6}
        trace: Json = {
            "type": "bar",
            "name": _inert(one.name),
            "orientation": "h" if sideways else "v",
            along: [_inert(label) for label in one.values.index],
            across: _numbers(one.values),
            "marker": {"color": _nth(_COLOURS, number), "pattern": pattern},
            "hovertemplate": f"%{{{across}:{spec}}}",
        }
        if one.margins is not None:
            trace[f"error_{across}"] = {"array": _numbers(one.margins), "color": "#1d232b", "thickness": 1, "width": 2}
            trace["customdata"] = ["" if pd.isna(margin) else f" ± {margin:{spec}}" for margin in one.margins]
            trace["hovertemplate"] += "%{customdata}"
        traces.append(trace)
    categories: Json = {"type": "category", "title": {"text": _inert(category), "standoff": 6}}
    layout: Json = {f"{along}axis": categories, f"{across}axis": _value_axis(spec), "hovermode": f"{along} unified"}
    if sideways:
        categories |= {"autorange": "reversed", "dtick": 1}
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


def _dated(series: Series, spec: str) -> Json:
    return {
        "name": _inert(series.name),
        "x": pd.DatetimeIndex(series.values.index).strftime("%Y-%m-%d").tolist(),
        "y": _numbers(series.values),
        "hovertemplate": f"%{{y:{spec}}}",
    }


def _figure(traces: list[Json], **layout: Any) -> Json:
    for axis in ("xaxis", "yaxis"):
        layout[axis] = {"automargin": True, "gridcolor": "#eceff3", "zerolinecolor": "#8b949e"} | layout[axis]
    common = {
        "height": _HEIGHT,
        "margin": {"l": 8, "r": 8, "t": 24, "b": 8},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1d232b"},
        "showlegend": len(traces) > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": common | layout}


def _value_axis(spec: str) -> Json:
    return {"tickformat": f"{spec[:-1]}~{spec[-1]}", "rangemode": "tozero"}


def _numbers(values: Iterable[float]) -> list[float | None]:
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]


def _inert(text: object) -> str:
    """Plotly reads some HTML tags in its texts."""
    return html.escape(str(text), quote=False)


def _nth(choices: Sequence[str], number: int) -> str:
    return choices[number % len(choices)]
