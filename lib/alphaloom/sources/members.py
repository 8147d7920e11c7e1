"""An index's members through time, as spans of `symbol`, `start` and `end`."""

import pandas as pd

from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError
from alphaloom.sources.columns import MEMBERS
from alphaloom.sources.tables import Source, read_table


def read_members(source: Source, data: DataParams) -> pd.DataFrame:
    spans = read_table(source, MEMBERS, data)
    backwards = spans[spans["end"] < spans["start"]]
    if len(backwards):
        span = backwards.iloc[0]
        raise InputError(
            f"the membership of {span['symbol']} has its end, {span['end']:%Y-%m-%d}, "
            f"before its start, {span['start']:%Y-%m-%d}"
        )
    return spans


def members_without_bars(spans: pd.DataFrame, bars: pd.DataFrame) -> list[str]:
    listed, known = spans["symbol"].cat.categories, bars["symbol"].cat.categories
    unmatched = listed[match_symbols(listed, list(known)) < 0]
    if len(unmatched) == len(listed):
        raise InputError(f"no member has bars: members are spelt like {listed[0]}, and the bars like {known[0]}")
    note = (
        f"{len(unmatched)} of {len(listed)} members have no bars ({', '.join(unmatched[:3])}). "
        "If they were delisted, results are flattered by survivorship."
    )
    return [note] * bool(len(unmatched))
