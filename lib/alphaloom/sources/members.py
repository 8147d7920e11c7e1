"""An index's members through time, as spans of `symbol`, `start` and `end`."""

import re

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.sources.columns import MEMBERS
from alphaloom.sources.tables import Source, read_table

_LIST_SEPARATOR = re.compile(r"[,;|\uff0c]")
_AROUND_A_SYMBOL = " '\"[]{}()"
_FEWEST_THAT_STAY = 0.1  # of a snapshot's members, in the next one


def read_members(source: Source, data: DataParams) -> pd.DataFrame:
    """The spans in a file of spans or of snapshots."""
    table = read_table(source, MEMBERS, data)
    if "date" in table:
        if "start" in table:
            raise InputError("the membership has files of spans and files of snapshots: give one kind")
        return _read_snapshots(table)
    backwards = table[table["end"] < table["start"]]
    if len(backwards):
        span = backwards.iloc[0]
        raise InputError(
            f"the membership of {span['symbol']} has its end, {span['end']:%Y-%m-%d}, "
            f"before its start, {span['start']:%Y-%m-%d}"
        )
    return table


def spans_of_snapshots(snapshots: pd.DataFrame) -> pd.DataFrame:
    """Spans from rows of `date` and `symbol`. A snapshot holds until the next one, and the last stays current."""
    taken, days = pd.factorize(snapshots["date"], sort=True)
    symbols = pd.Categorical(snapshots["symbol"]).remove_unused_categories()
    listed = np.zeros((len(symbols.categories), len(days) + 2), np.int8)
    listed[symbols.codes, taken + 1] = 1
    changes = np.diff(listed)
    stocks, joins = np.nonzero(changes == 1)
    _, leaves = np.nonzero(changes == -1)
    starts = days.to_numpy("datetime64[s]")
    eves = np.append(starts - np.timedelta64(1, "D"), np.datetime64("NaT", "s"))
    members = pd.Categorical.from_codes(stocks, symbols.categories)
    spans = pd.DataFrame({"symbol": members, "start": starts[joins], "end": eves[leaves]})
    return spans.sort_values(["start", "symbol"], ignore_index=True)


def members_without_bars(spans: pd.DataFrame, bars: pd.DataFrame) -> list[str]:
    """A note on the stocks that were members while the bars ran, and have none."""
    listed = spans["symbol"].cat.categories
    known = bars["symbol"].cat.categories
    has_bars = match_symbols(listed, list(known)) >= 0
    if not has_bars.any():
        raise InputError(f"no member has bars: members are spelt like {listed[0]}, and the bars like {known[0]}")
    overlaps = (spans["start"] <= bars["date"].max()) & ~(spans["end"] < bars["date"].min())
    was_member = listed.isin(spans["symbol"][overlaps])
    unmatched = listed[was_member & ~has_bars]
    if unmatched.empty:
        return []
    return [
        f"{len(unmatched)} of {was_member.sum()} members have no bars ({', '.join(unmatched[:3])}). "
        "If they were delisted, results are flattered by survivorship."
    ]


def _read_snapshots(table: pd.DataFrame) -> pd.DataFrame:
    if "index" in table and len(indices := table["index"].cat.categories) > 1:
        raise InputError(f"the membership lists several indices ({', '.join(indices[:3])}): keep the rows of one")
    if "weight" in table:
        table = table[table["weight"] != 0]
    snapshots = _with_lists_split(table)
    if snapshots.empty:
        raise InputError("the membership has no member: every list is empty, or every weight is 0")
    spans = spans_of_snapshots(snapshots)
    before_last = (snapshots["date"] < snapshots["date"].max()).sum()
    hardly_any_stay = spans["end"].count() > (1 - _FEWEST_THAT_STAY) * before_last and snapshots["date"].nunique() > 2
    if hardly_any_stay or ("action" in table and table["action"].nunique() > 1):
        raise InputError(
            "the membership looks like a list of changes, not of all members on each date: "
            "give whole snapshots, or spans as symbol,start,end"
        )
    return spans


def _with_lists_split(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each date and symbol, where a cell may list all of a date's symbols."""
    cells = table["symbol"].cat.categories
    if any(map(_LIST_SEPARATOR.search, cells)):
        lists = [_LIST_SEPARATOR.split(cell) for cell in cells]
    elif table["date"].is_unique:  # else a space is part of a symbol, as in BRK B
        lists = [cell.split() for cell in cells]
    else:
        return table
    symbols = pd.Series(lists).explode().str.strip(_AROUND_A_SYMBOL).rename("symbol")
    cell_of_date = pd.DataFrame({"date": table["date"], "cell": table["symbol"].cat.codes})
    return cell_of_date.join(symbols[symbols != ""], on="cell", how="inner")
