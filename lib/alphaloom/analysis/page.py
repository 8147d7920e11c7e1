"""An analysis as a page: a table that ranks several factors, and a tear sheet for each of a few."""

from typing import TYPE_CHECKING

import pandas as pd

from alphaloom.analysis import terms
from alphaloom.analysis.conclusion import SIGNIFICANT, net_return_its_way
from alphaloom.analysis.scan import MOST_IN_DETAIL
from alphaloom.analysis.sheet import Sheet
from alphaloom.pages import Chart, Column, Page, PageTable, charts, render, render_fragment

if TYPE_CHECKING:
    from alphaloom.analysis.result import Analysis

_ROWS_IN_BRIEF = 20


def render_page(analysis: "Analysis") -> Page:
    """The whole page."""
    summary = analysis.summary
    in_detail = len(summary) <= MOST_IN_DETAIL
    return render(
        "analysis/page.html.jinja",
        analysis=analysis,
        basis=analysis.basis,
        terms=terms.all_terms(analysis.basis),
        sheets=[Sheet(analysis, name) for name in summary.index] if in_detail else [],
        ranking=_ranking(analysis, summary, sortable=True) if len(summary) > 1 else None,
        overview=[] if in_detail else [_overview(analysis)],
    )


def render_brief(analysis: "Analysis") -> str:
    """The conclusion and the strongest factors' rows, with no script, for a notebook."""
    ranking = _ranking(analysis, analysis.summary.head(_ROWS_IN_BRIEF), sortable=False)
    return render_fragment("analysis/brief.html.jinja", analysis=analysis, ranking=ranking)


def _ranking(analysis: "Analysis", summary: pd.DataFrame, sortable: bool) -> PageTable:
    is_reversed = summary["rank_ic"] < 0
    rows = summary.assign(
        factor=summary.index,
        place=range(1, len(summary) + 1),
        formula=summary.index.map(analysis.formulas),
        net_return=net_return_its_way(summary),
        net_return_margin=summary["net_return_margin"].mask(is_reversed, summary["reversed_net_return_margin"]),
    )
    columns = [
        Column("factor", "Factor", detail="formula"),
        Column("place", "Place", "d"),
        Column("rank_ic", "Rank IC", ".3f", margin="rank_ic_margin"),
        Column("corrected_p_value", "Corrected p", ".3f"),
        Column("neutral_rank_ic", "Neutral rank IC", ".3f", margin="neutral_rank_ic_margin"),
        Column("corrected_neutral_p_value", "Corrected p, neutral", ".3f"),
        Column("ic", "IC", ".3f", margin="ic_margin"),
        Column("net_return", "Net return", ".1%", margin="net_return_margin"),
        Column("turnover", "Turnover", ".0%"),
        Column("coverage", "Coverage", ".0%"),
    ]
    if analysis.basis.references:
        columns += [
            Column("nearest_name", "Nearest"),
            Column("nearest_correlation", "Corr.", ".2f"),
            Column("added_ic", "Added rank IC", ".4f", margin="added_ic_margin"),
        ]
    caption = (
        "Placed by the size of the rank IC. A corrected p under 0.05 is more than luck explains, given how many were "
        "tried. The net return is the long-short portfolio's in a year, reversed where the rank IC is negative: "
        "a choice made on these same days."
    )
    return PageTable("The factors", caption, rows, columns, sortable)


def _overview(analysis: "Analysis") -> Chart:
    summary = analysis.summary
    ics = summary[["rank_ic", "neutral_rank_ic"]].set_axis(["Rank IC", "Neutral rank IC"], axis=1)
    passes = summary["corrected_p_value"] < SIGNIFICANT
    return Chart(
        f"What is left after {analysis.basis.removed}",
        f"A point for each factor. One far to a side but near the level line is a bet on {analysis.basis.removed}.",
        charts.points({"More than luck": ics[passes], "Can't be told from luck": ics[~passes]}, ".3f"),
        wide=True,
    )
