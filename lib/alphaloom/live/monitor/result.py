"""All the checks, as one result for people and for schedulers."""

from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from alphaloom.errors import InputError
from alphaloom.live.expectation import Expectation
from alphaloom.live.journal import Entry, Journal, accounts_among, lists_among
from alphaloom.live.monitor.checks import Check, Status
from alphaloom.live.monitor.drift import check_coverage, check_exposures, check_revisions
from alphaloom.live.monitor.page import monitor_page
from alphaloom.live.monitor.scores import check_signal
from alphaloom.live.monitor.twin import check_account
from alphaloom.market import Panel
from alphaloom.pages import Page
from alphaloom.params.live import LiveParams
from alphaloom.storage.files import write_metrics, write_text
from alphaloom.storage.results import FolderResult

FORMAT_VERSION = 1
PAGE = "report.html"
METRICS = "metrics.json"
MONITOR = FolderResult("monitor's report", (PAGE, METRICS), lambda path: False)
# Older entries are not read, so that a day's work doesn't grow with the journal.
_MOST_ENTRIES = 300


@dataclass(frozen=True, eq=False)
class Monitor:
    """The `checks` by name, as of the newest bar. Each has a `status`, a `message`, `figures` and a `daily` table."""

    date: date
    data: str
    checks: dict[str, Check]

    @property
    def status(self) -> Status:
        """The gravest of the checks': `alarm`, `warning`, `ok` or `waiting`."""
        return max((check.status for check in self.checks.values()), key=get_args(Status).index)

    @property
    def metrics(self) -> dict[str, Any]:
        """What `metrics.json` holds."""
        checks = {
            name: {"status": one.status, "message": one.message, **one.figures} for name, one in self.checks.items()
        }
        return {
            "format_version": FORMAT_VERSION,
            "date": str(self.date),
            "data": self.data,
            "status": self.status,
            "alarms": [name for name, check in self.checks.items() if check.status == "alarm"],
            "checks": checks,
        }

    @property
    def page(self) -> Page:
        return monitor_page(self.date, self.data, self.status, self.checks)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `report.html` and `metrics.json`. Only an earlier monitor's are replaced."""
        with MONITOR.writing(Path(folder).expanduser()) as draft:
            write_text(draft / PAGE, self.page.html)
            write_metrics(draft / METRICS, self.metrics)

    def _repr_html_(self) -> str:
        return self.page._repr_html_()


def run_monitor(journal: Journal, panel: Panel, params: LiveParams, walk_forward: Expectation | None = None) -> Monitor:
    """`walk_forward` takes the place of what the model's own held-out days lead one to expect."""
    today = panel.dates[-1].item()
    entries = journal.entries()
    if not entries:
        waiting = Check("waiting", "Nothing has been issued yet: `alphaloom orders` starts the journal.")
        return Monitor(today, panel.origin, {"journal": waiting})
    lists, accounts = (_on_the_bars(among(entries)[-_MOST_ENTRIES:], panel) for among in (lists_among, accounts_among))
    if not lists or entries[-1].record.data["origin"] != panel.origin:
        raise InputError(
            f"{journal.folder} is of other bars than these, which run from {panel.dates[0]} to {today}: "
            "move it away to start another"
        )
    checks = {
        "signal": check_signal(lists, panel, walk_forward),
        "account": check_account(accounts, panel, params.max_gap),
        "coverage": check_coverage(lists),
        "exposures": check_exposures(accounts),
        "revisions": check_revisions(entries[-_MOST_ENTRIES:], panel),
        "journal": _check_journal(lists, panel, params),
    }
    return Monitor(today, panel.origin, checks)


def _on_the_bars(entries: list[Entry], panel: Panel) -> list[Entry]:
    is_there = np.isin(np.array([entry.date for entry in entries], "datetime64[D]"), panel.dates)
    return [entry for entry, kept in zip(entries, is_there, strict=True) if kept]


def _check_journal(lists: list[Entry], panel: Panel, params: LiveParams) -> Check:
    """Whether the job and the refits keep up with the bars."""
    last, card = lists[-1], lists[-1].record.model
    day = np.datetime64(last.date)
    behind = int(np.sum(panel.dates > day))
    figures = {
        "last_list": str(last.date),
        "days_behind": behind,
        "model": card.name,
        "learnt_until": str(card.learnt_until),
    }
    message = f"The last list is of {last.date}, from {card.name} as it had learnt until {card.learnt_until}."
    if behind:
        return Check("warning", f"{message} The bars have {behind:,} later days.", figures)
    if card.is_due(day, params.refit):
        return Check("warning", f"{message} Its {params.refit} refit is due: run `alphaloom live`.", figures)
    return Check("ok", message, figures)
