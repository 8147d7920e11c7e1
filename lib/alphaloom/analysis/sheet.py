"""One factor's tear sheet: its cards, charts and nearest formulas."""

from typing import TYPE_CHECKING

import pandas as pd

from alphaloom.analysis.conclusion import of_one
from alphaloom.evaluation.styles import STYLES
from alphaloom.pages import Card, Chart, Column, PageTable, Series, charts
from alphaloom.pages.tables import shown

if TYPE_CHECKING:
    from alphaloom.analysis.result import Analysis

_MOST_POINTS = 700  # on a line, which keeps ten sheets small
_INTERVALS = "The thin lines are 95% intervals."


class Sheet:
    """The parts of a page for the factor `name`."""

    def __init__(self, analysis: "Analysis", name: str) -> None:
        self.name = name
        self.formula = analysis.formulas.get(name)
        self._analysis = analysis
        self._basis = analysis.basis
        self._figures = analysis.summary.loc[name]
        self.conclusion = of_one(self._figures, self._basis)
        self.is_judged = bool(self._figures["days"])

    def cards(self) -> list[Card]:
        figures, basis = self._figures, self._basis

        def card(title: str, key: str, spec: str, detail: str) -> Card:
            margin = figures.get(f"{key}_margin")
            return Card(title, shown(figures[key], spec), detail if pd.isna(margin) else f"± {margin:{spec}}, {detail}")

        cards = [
            card("Rank IC", "rank_ic", ".3f", "how well the order of scores foretold that of returns"),
            card("Neutral rank IC", "neutral_rank_ic", ".3f", f"what is left after {basis.removed}"),
            card("Net long-short return", "net_return", ".1%", "a year, after costs"),
            card("Turnover", "turnover", ".0%", f"of each side is new after {basis.horizon} days"),
            card("Coverage", "coverage", ".0%", "of the stocks have a value"),
        ]
        if pd.notna(figures["added_ic"]):
            cards.append(card("Added rank IC", "added_ic", ".4f", "beyond what is known, on unseen days"))
        return cards

    def charts(self) -> list[Chart]:
        daily = self._analysis.daily.loc[self.name]
        monthly = daily.resample("MS").mean().dropna(subset="ic")
        makers = (self._by_year, self._by_horizon, self._by_quantile, self._exposures)
        drawn = [self._through_time(monthly), *(make() for make in makers)]
        drawn += [self._long_short(daily), self._turnover(monthly)]
        if self.name in self._analysis.by_sector.index:
            drawn.append(self._by_sector())
        return drawn

    def nearest(self) -> PageTable | None:
        if self.name not in self._analysis.nearest.index:
            return None
        return PageTable(
            "The nearest known formulas",
            f"Among {', '.join(self._basis.against)}. A rank correlation near 1 or -1 means the same bet.",
            self._analysis.nearest.loc[[self.name]],
            [Column("name", "Formula", detail="formula"), Column("correlation", "Rank correlation", ".2f")],
        )

    def _series(self, table: pd.DataFrame, by: str, **titles: str) -> list[Series]:
        rows = table.loc[[self.name]].set_index(by)
        return [Series(title, rows[key], rows[f"{key}_margin"]) for key, title in titles.items()]

    def _through_time(self, monthly: pd.DataFrame) -> Chart:
        yearly = monthly.rolling("360D", min_periods=min(6, len(monthly))).mean()
        series = [Series("Past year", yearly["rank_ic"]), Series("Past year, neutral", yearly["neutral_rank_ic"])]
        return Chart(
            "Rank IC through time",
            "Each month's mean, and the mean of the last twelve. A steady factor stays on one side of 0.",
            charts.lines(series, ".3f", behind=Series("Month", monthly["rank_ic"])),
            wide=True,
        )

    def _by_year(self) -> Chart:
        series = self._series(self._analysis.by_year, "year", rank_ic="Rank IC", neutral_rank_ic="Neutral rank IC")
        caption = f"The neutral one is what is left after {self._basis.removed}. {_INTERVALS}"
        return Chart("By year", caption, charts.bars(series, ".3f"))

    def _by_horizon(self) -> Chart:
        series = self._series(self._analysis.by_horizon, "horizon", rank_ic="Rank IC", ic="IC")
        caption = "Against the return over each number of days. Where it stops rising, holding longer adds little."
        return Chart("By horizon", caption, charts.bars(series, ".3f", "trading days held"))

    def _by_quantile(self) -> Chart:
        series = self._series(self._analysis.by_quantile, "quantile", excess_return="Excess return")
        caption = f"Each quantile's mean {self._basis.horizon}-day return above that of all the scored stocks, "
        caption += "before costs. A sound factor rises or falls in steps."
        return Chart("Returns by quantile", caption, charts.bars(series, ".2%", "quantile, from the lowest scores"))

    def _exposures(self) -> Chart:
        exposures = pd.Series({style: self._figures[f"{style}_exposure"] for style in STYLES})
        return Chart(
            "Correlation with styles",
            "The mean correlation of its ranks with each style. Reversal is the last 20 days' return.",
            charts.bars([Series("Correlation", exposures)], ".2f"),
        )

    def _long_short(self, daily: pd.DataFrame) -> Chart:
        share = min(1.0, self._figures["spacing"] / self._basis.horizon)  # of the capital, in each day's portfolio
        gross, net = (daily[name].astype(float).cumsum() * share for name in ("spread", "net_spread"))
        curves = {"After costs": net, "Before costs": gross}
        if self._figures["rank_ic"] < 0:
            curves["Reversed, after costs"] = net - 2 * gross
        series = [Series(name, charts.thinned(curve, _MOST_POINTS)) for name, curve in curves.items()]
        return Chart(
            "Long-short return",
            "Buying the highest quantile and selling the lowest. Summed, not compounded, by the date of the scores.",
            charts.lines(series, ".1%"),
        )

    def _turnover(self, monthly: pd.DataFrame) -> Chart:
        titles = {"top_turnover": "Highest quantile", "bottom_turnover": "Lowest quantile", "coverage": "Coverage"}
        return Chart(
            "Turnover and coverage",
            f"By month: the share of a quantile that wasn't in it {self._basis.horizon} days before, "
            "and the share of the stocks that have a value.",
            charts.lines([Series(title, monthly[key]) for key, title in titles.items()], ".0%"),
        )

    def _by_sector(self) -> Chart:
        ranked = self._analysis.by_sector.sort_values("rank_ic", ascending=False)
        return Chart(
            "Rank IC within each sector",
            f"Among the stocks that were in the sector that day. {_INTERVALS}",
            charts.bars(self._series(ranked, "sector", rank_ic="Rank IC"), ".3f", sideways=True),
            wide=True,
        )
