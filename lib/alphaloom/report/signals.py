"""The signals behind the accounts: a tear sheet, and charts that set several side by side."""

from collections.abc import Mapping

import numpy as np

from alphaloom.analysis import Analysis, terms
from alphaloom.analysis.factors import Factor
from alphaloom.analysis.run import MOST_TRIED, analysis_of
from alphaloom.analysis.sheet import Sheet
from alphaloom.errors import InputError
from alphaloom.evaluation import Signal
from alphaloom.market import Panel
from alphaloom.pages import Block, Cards, Chart, Definitions, Heading, Series, Text, Verdict, charts
from alphaloom.params import BacktestParams, LabelParams
from alphaloom.types import Flags


def analyse(
    name: str, signal: Signal, panel: Panel, judged: Flags, label: LabelParams, trading: BacktestParams, trials: int
) -> Analysis | None:
    """A signal's tear sheet on the `judged` days, which are those of its test IC; None if they can't rank anything.

    As in that IC, a day with no scores counts as 0.
    """
    counted = np.flatnonzero(judged)
    if not len(counted):
        return None
    days = slice(int(counted[0]), min(int(counted[-1]) + 1 + label.lag + label.horizon, len(panel.dates)))
    factor = Factor(name, judged, scores=signal.grid(panel, slice(None)).astype(np.float32, copy=False))
    try:
        return analysis_of([factor], panel, days, label, trading, min(trials, MOST_TRIED))
    except InputError:
        return None


def skill_terms(analysis: Analysis | None) -> Definitions | None:
    return Definitions(terms.of_skill(analysis.basis)) if analysis else None


def tear_sheet(analysis: Analysis | None, title: str) -> list[Block | None]:
    """The one signal of an analysis in depth."""
    if analysis is None:
        return [Heading(title), Text("The test window has too few stocks or days for a tear sheet.")]
    sheet = Sheet(analysis, analysis.summary.index[0])
    sentences = list(sheet.conclusion)
    if empty := int(analysis.by_quantile["excess_return"].isna().sum()):
        sentences.append(f"It has too few distinct scores to fill {empty} of the quantiles.")
    meanings = Definitions(terms.of_trading(analysis.basis))
    return [Heading(title), Verdict(sentences), Cards(sheet.cards()), meanings, *sheet.charts()]


def side_by_side(analyses: Mapping[str, Analysis]) -> list[Chart]:
    """The ICs of the first few signals, by year and by horizon."""
    if len(analyses) < 2:
        return []
    drawn = dict(list(analyses.items())[: charts.MOST_SERIES])

    def series(table: str, by: str) -> list[Series]:
        tables = {name: getattr(analysis, table).set_index(by) for name, analysis in drawn.items()}
        return [Series(name, rows["ic"], rows["ic_margin"]) for name, rows in tables.items()]

    caption = "On the test window. The thin lines are 95% intervals."
    by_horizon = charts.bars(series("by_horizon", "horizon"), ".3f", "trading days held")
    return [
        Chart("IC by year", caption, charts.bars(series("by_year", "year"), ".3f")),
        Chart("IC by horizon", caption, by_horizon),
    ]
