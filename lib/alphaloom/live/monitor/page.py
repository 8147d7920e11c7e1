"""The monitor's page."""

from collections.abc import Iterator, Mapping
from datetime import date

import pandas as pd

from alphaloom.live.exposures import TRACKING_ERROR
from alphaloom.live.monitor.checks import Check, Status
from alphaloom.pages import Card, Chart, Column, Page, PageTable, Series, render
from alphaloom.pages.charts import lines
from alphaloom.pages.tables import counted
from alphaloom.portfolio.styles import STYLES

_HEADLINES = {
    "alarm": "Something needs attention before more orders are sent.",
    "warning": "There is no alarm, but something is worth a look.",
    "ok": "There is no alarm.",
    "waiting": "There is nothing to judge yet.",
}
_NOTHING = Check("waiting", "")


def monitor_page(today: date, data: str, status: Status, checks: Mapping[str, Check]) -> Page:
    verdicts = pd.DataFrame([(name, one.status, one.message) for name, one in checks.items()])
    verdicts.columns = pd.Index(["check", "status", "finding"])
    tables = [PageTable("Checks", "", verdicts, [Column(key, key.capitalize()) for key in verdicts])]
    revisions = checks.get("revisions", _NOTHING).daily
    if len(revisions):
        columns = [Column("date", "Noticed"), Column("revision", "Revision")]
        tables.append(PageTable("Revisions of old bars", "The latest first.", revisions[::-1], columns))
    return render(
        "live/monitor/page.html.jinja",
        today=today,
        is_synthetic=data == "synthetic",
        headline=_HEADLINES[status],
        alarms=[check.message for check in checks.values() if check.status == "alarm"],
        cards=list(_cards(checks)),
        charts=list(_charts(checks)),
        tables=tables,
    )


def _cards(checks: Mapping[str, Check]) -> Iterator[Card]:
    signal = checks.get("signal", _NOTHING).figures
    for part in (signal[key] for key in ("label", "next_day") if "ic" in signal.get(key, ())):
        usual = "usual: {:.3f} to {:.3f}".format(*part["usual_range"]) if "usual_range" in part else "none expected"
        yield Card(f"{part['horizon']}-day IC", f"{part['ic']:.3f}", f"{counted(part['matured'], 'list')}; {usual}")
    if account := checks.get("account", _NOTHING).figures:
        yield Card("Account", f"{account['return']:+.2%}", f"since {account['since']}")
        yield Card("Against its twin", f"{account['gap']:+z.2%}", f"the twin made {account['twin_return']:+.2%}")
    if exposures := checks.get("exposures", _NOTHING).figures:
        yield Card("Tracking error", f"{exposures['account'][TRACKING_ERROR]:.1%}", "forecast, before the last orders")
    if coverage := checks.get("coverage", _NOTHING).figures:
        yield Card("Coverage", f"{coverage['coverage']:.1%}", f"{coverage['scored']:,.0f} stocks scored")


def _charts(checks: Mapping[str, Check]) -> Iterator[Chart]:
    signal = checks.get("signal", _NOTHING)
    for key, prefix in {"label": "", "next_day": "next_day_"}.items():
        if part := signal.figures.get(key):
            names = {"mean": "mean so far", "low": "usual range: low", "high": "usual range: high"}
            source = (
                f" 95% of sound signals lie in the range, by {part['expected_from']}."
                if "expected_from" in part
                else ""
            )
            yield from _chart(
                f"{part['horizon']}-day IC of the issued lists",
                f"Each list's IC once its label has matured, and the mean of up to a year of them.{source}",
                signal.daily.dropna(subset=f"{prefix}ic"),
                {prefix + column: name for column, name in names.items()},
                ".3f",
                behind=f"{prefix}ic",
            )
    caption = (
        "The twin is a backtest from the same holdings, on the same scores. Deposits and withdrawals are left out."
    )
    account = checks.get("account", _NOTHING).daily
    yield from _chart("The account and its twin", caption, account, {"account": "account", "twin": "twin"}, ".2%")
    exposures = checks.get("exposures", _NOTHING).daily
    caption = "At each close, before that evening's orders."
    yield from _chart("Forecast tracking error", caption, exposures, {TRACKING_ERROR: "tracking error"}, ".1%")
    caption = "Against the benchmark, in standard deviations."
    yield from _chart("Style exposures", caption, exposures, {style: style for style in STYLES}, ".2f")
    coverage = checks.get("coverage", _NOTHING).daily
    caption = "A member with too little history gets no score."
    yield from _chart("Coverage", caption, coverage, {"members": "members that traded", "scored": "scored"}, ",.0f")


def _chart(
    title: str, caption: str, daily: pd.DataFrame, names: Mapping[str, str], spec: str, behind: str | None = None
) -> Iterator[Chart]:
    """One chart of those of the columns that there are, or none if a line has under two points."""
    if len(daily) < 2:
        return
    by_date = daily.set_index("date")
    series = [Series(name, by_date[column]) for column, name in names.items() if column in by_date]
    yield Chart(title, caption, lines(series, spec, Series("each list", by_date[behind]) if behind else None))
