"""The IC of the lists that were issued, as their labels mature."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from alphaloom.evaluation import daily_ic, daily_rank_ic
from alphaloom.live.expectation import NEXT_DAY, WINDOWS, Expectation
from alphaloom.live.journal import Entry
from alphaloom.live.monitor.checks import Check
from alphaloom.market import Panel, forward_returns
from alphaloom.market.symbols import match_symbols
from alphaloom.pages.tables import counted
from alphaloom.params import LabelParams
from alphaloom.types import Floats, Integers


def score_grid(lists: Sequence[Entry], panel: Panel) -> Floats:
    """Lists x stocks scores, NaN where there is none."""
    grid = np.full((len(lists), len(panel.symbols)), np.nan, np.float32)
    issued = [entry.scores() for entry in lists]
    table = pa.concat_tables(issued)
    symbols = table["symbol"].combine_chunks().dictionary_encode()
    stocks = match_symbols(symbols.dictionary.to_pylist(), panel.symbols)[symbols.indices.to_numpy()]
    rows = np.repeat(np.arange(len(lists)), [len(scores) for scores in issued])
    grid[rows[stocks >= 0], stocks[stocks >= 0]] = table["score"].to_numpy()[stocks >= 0]
    return grid


def rows_of(entries: Sequence[Entry], panel: Panel) -> Integers:
    """The row of each entry's day, which the bars must have."""
    return np.searchsorted(panel.dates, np.array([entry.date for entry in entries], "datetime64[D]"))


def check_signal(lists: Sequence[Entry], panel: Panel, walk_forward: Expectation | None) -> Check:
    """Of the lists of the present research model's versions, but for any that was made with hindsight."""
    card = lists[-1].record.model
    fair = [entry for entry in lists if entry.record.model.source == card.source and not _knew_later_days(entry)]
    if not fair:
        return Check("waiting", "Every list is from a model that had learnt from later days, so none can be judged.")
    expected = {one.label: one for one in (*card.expectations, walk_forward) if one}
    scores, days = score_grid(fair, panel), rows_of(fair, panel)
    daily = pd.DataFrame({"date": panel.dates[days].astype("datetime64[s]")})
    figures: dict[str, Any] = {"lists": len(fair)}
    for key, label in {"label": card.label, "next_day": NEXT_DAY}.items():
        returns = forward_returns(panel, label, slice(days[0], None))[days - days[0]]
        prefix = "" if key == "label" else f"{key}_"
        daily[f"{prefix}ic"] = ics = daily_ic(scores, returns)
        daily[f"{prefix}rank_ic"] = rank_ics = daily_rank_ic(scores, returns)
        known = np.flatnonzero(~np.isnan(ics))[-WINDOWS[-1] :]
        figures[key] = _figures(label, days[known], ics[known], rank_ics[known], expected.get(label))
        if label in expected:
            daily[[f"{prefix}{name}" for name in ("mean", "low", "high")]] = _running_range(days, ics, expected[label])
    times = [time for one in expected.values() if (time := one.days_to_flag)]
    figures["days_to_flag"] = min(times, default=None)
    return _verdict(figures, daily)


def _knew_later_days(entry: Entry) -> bool:
    return (entry.record.model.learnt_until or entry.date) > entry.date


def _figures(
    label: LabelParams, days: Integers, ics: Floats, rank_ics: Floats, expected: Expectation | None
) -> dict[str, Any]:
    figures: dict[str, Any] = {"horizon": label.horizon, "matured": len(ics)}
    if len(ics):
        figures |= {"ic": ics.mean(), "rank_ic": rank_ics.mean()}
    if expected:
        figures |= {"expected_ic": expected.mean, "expected_from": expected.source}
    if expected and len(ics):
        figures["usual_range"] = expected.usual_range(days)
        if count := expected.shortfall(days, ics):
            figures["shortfall"] = {"lists": count, "ic": ics[-count:].mean(), "floor": expected.floor(days[-count:])}
    return figures


def _running_range(days: Integers, ics: Floats, expected: Expectation) -> Floats:
    """For each matured list, the mean IC of a year's lists up to it, and the usual range of that mean."""
    table = np.full((len(days), 3), np.nan)
    known = np.flatnonzero(~np.isnan(ics))
    for stop, place in enumerate(known, 1):
        window = known[max(0, stop - WINDOWS[-1]) : stop]
        table[place] = ics[window].mean(), *expected.usual_range(days[window])
    return table


def _verdict(figures: dict[str, Any], daily: pd.DataFrame) -> Check:
    parts = [figures["label"], figures["next_day"]]
    if failing := next((part for part in parts if "shortfall" in part), None):
        short = failing["shortfall"]
        message = (
            f"The signal has failed: the {failing['horizon']}-day IC of the last {short['lists']} matured lists is "
            f"{short['ic']:.3f}, where {failing['expected_ic']:.3f} was expected. "
            f"Chance hardly goes below {short['floor']:.3f}."
        )
        return Check("alarm", message, figures, daily)
    shown = next((part for part in parts if part["matured"]), None)
    if shown is None:
        return Check("waiting", f"No label has matured yet, of {figures['lists']:,} issued.", figures, daily)
    message = f"The {shown['horizon']}-day IC of {counted(shown['matured'], 'matured list')} is {shown['ic']:.3f}"
    if "usual_range" not in shown:
        return Check("waiting", f"{message}. The model has no held-out ICs to set it against.", figures, daily)
    low, high = shown["usual_range"]
    message += f", and the usual range for so many is {low:.3f} to {high:.3f}."
    if figures["days_to_flag"]:
        message += f" A dead signal would be flagged within about {figures['days_to_flag']} trading days."
    else:
        message += " Its held-out IC is too weak or too uncertain for a year to show that it had died."
    if max(part["matured"] for part in parts) < WINDOWS[0]:
        return Check("waiting", message, figures, daily)
    return Check("warning" if shown["ic"] < low else "ok", message, figures, daily)
