"""Whether the lists cover what they used to, the account is exposed as it should be, and the old bars still stand."""

from collections.abc import Sequence

import pandas as pd

from alphaloom.live.exposures import SECTOR, TRACKING_ERROR
from alphaloom.live.journal import AccountRecord, Entry
from alphaloom.live.monitor.checks import Check
from alphaloom.live.monitor.twin import has_traded
from alphaloom.live.revisions import Marks
from alphaloom.market import Panel
from alphaloom.portfolio.styles import STYLES

# The latest day is set against the median of this many before it.
_USUAL_DAYS = 60
_MOST_LOST = 0.1  # of the stocks that are scored
_MOST_TILT = 0.4  # change in a correlation
# An account drifts between rebalances, so its limits are widened this many times.
_LEEWAY = 2.0


def check_coverage(lists: Sequence[Entry]) -> Check:
    """How many stocks the last list scored, and what share of the members that traded."""
    rows = [(pd.Timestamp(entry.date), entry.record.scored, entry.record.members) for entry in lists]
    daily = pd.DataFrame(rows, columns=["date", "scored", "members"])
    daily["coverage"] = daily["scored"] / daily["members"]
    counts = daily[["scored", "coverage"]]
    latest, usual = counts.iloc[-1], counts.iloc[-1 - _USUAL_DAYS : -1].median()
    figures = latest.to_dict() | usual.add_prefix("usual_").to_dict()
    message = (
        f"The last list scored {latest['scored']:,.0f} stocks, {latest['coverage']:.1%} of the members that traded."
    )
    if len(daily) > 1:
        message += f" The usual is {usual['scored']:,.0f}, and {usual['coverage']:.1%}."
    return Check("alarm" if (latest < usual * (1 - _MOST_LOST)).any() else "ok", message, figures, daily)


def check_exposures(accounts: Sequence[Entry]) -> Check:
    """The account's exposures against its mandate, and the scores' tilts to the styles against their usual ones."""
    if not accounts:
        return Check("waiting", "No holdings have been given yet.")
    latest = accounts[-1].account
    invested = [entry for entry in accounts if entry.account.shares]
    daily = pd.DataFrame([{"date": pd.Timestamp(entry.date), **entry.account.before} for entry in invested])
    tilts = pd.DataFrame([entry.account.tilts for entry in accounts])
    usual = tilts.iloc[-1 - _USUAL_DAYS : -1].median()
    figures = {"account": latest.before, "tilts": latest.tilts, "usual_tilts": usual.to_dict()}
    if not latest.shares:
        message = "The account is in cash."
    else:
        message = f"The account's forecast tracking error is {latest.before[TRACKING_ERROR]:.1%}."
    if has_traded(accounts) and latest.shares and (faults := _far_past_the_mandate(latest)):
        return Check("alarm", f"The account is far outside its mandate: {', '.join(faults)}.", figures, daily)
    moved = usual.index[(tilts.iloc[-1] - usual).abs() > _MOST_TILT]
    if len(moved):
        changes = ", ".join(f"{name} from {usual[name]:+.2f} to {latest.tilts[name]:+.2f}" for name in moved)
        return Check("warning", f"{message} The scores' correlation has moved with {changes}.", figures, daily)
    return Check("ok", message, figures, daily)


def _far_past_the_mandate(account: AccountRecord) -> list[str]:
    mandate = account.settings
    if mandate.strategy_name != "optimized":
        return []
    limits = {TRACKING_ERROR: mandate.tracking_error, **dict.fromkeys(STYLES, mandate.style_band)}
    limits |= {name: mandate.sector_band for name in account.before if name.startswith(SECTOR)}
    return [
        f"{name} is {account.before[name]:.3g} for a limit of {limit:g}"
        for name, limit in limits.items()
        if limit and abs(account.before[name]) > _LEEWAY * limit
    ]


def check_revisions(entries: Sequence[Entry], panel: Panel) -> Check:
    """A revision is an alarm until a later day's entry has found the bars unchanged. `entries` are as written."""
    last = entries[-1]
    found = [(entry.date, entry.record.revision) for entry in entries if entry.record.revision]
    if since_last := Marks(panel).revision_since(last.digest()):
        found.append((max(last.date, panel.dates[-1].item()), since_last))
    figures = {"revisions": [{"noticed": str(day), **one.model_dump(mode="json")} for day, one in found]}
    daily = pd.DataFrame([(str(day), f"{one}.") for day, one in found], columns=["date", "revision"])
    if recent := [one for day, one in found if day >= last.date]:
        advice = "If the new bars are right, `alphaloom live --force` learns from them."
        return Check("alarm", f"{recent[-1]}. {advice}", figures, daily)
    earlier = f" {len(found):,} earlier entries found a revision." if found else ""
    return Check("ok", f"No old bar has changed since the entry before the last.{earlier}", figures, daily)
