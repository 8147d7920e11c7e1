"""The look of every chart, and its way into the page."""

import io
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLOURS = ("#1f5fa8", "#d9730d", "#1b8a6b", "#a23b8f", "#b8a000", "#c03a3a", "#3aa6c9", "#6b4f2a")
GREY = "#8a929c"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "alphaloom",  # the same results give the same page
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5cad1",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "date.converter": "concise",
    **dict.fromkeys(("xtick.color", "ytick.color", "axes.labelcolor", "text.color"), "#444b54"),
}
WIDE = (10.4, 3.2)
HALF = (5.1, 3.1)


@dataclass
class Chart:
    """A chart for the page. `source` is an SVG image as a data URI, in which no text can act on the page."""

    title: str
    caption: str = ""
    wide: bool = False
    source: str = ""


@contextmanager
def drawing(chart: Chart, height: float | None = None) -> Iterator[Figure]:
    """Yield a figure to draw on, which then becomes the chart's `source`."""
    width, usual_height = WIDE if chart.wide else HALF
    with mpl.rc_context(_STYLE):
        figure = Figure((width, height or usual_height), layout="constrained")
        image = io.BytesIO()
        yield figure
        figure.savefig(image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    chart.source = f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def legend_above(figure: Figure, axes: Any) -> None:
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper left", ncols=6 if figure.get_figwidth() > 6 else 4
    )
