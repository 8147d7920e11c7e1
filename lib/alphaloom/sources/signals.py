"""A user's file of scores."""

import pandas as pd

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.columns import SIGNAL
from alphaloom.sources.reference import read_weights
from alphaloom.sources.rows import by_symbol_and_date, repeats_a_row
from alphaloom.sources.tables import Source, read_table


def read_targets(source: Source, data: DataParams) -> pd.DataFrame:
    """A table of `date,symbol,weight` as a signal, whose scores are the weights."""
    return read_weights(source, data).rename(columns={"weight": "score"})


def read_scores(source: Source, data: DataParams) -> pd.DataFrame:
    """`date`, `symbol`, `score` and any `in_sample` and `alpha_*`, with one row for each symbol and date.

    The source is a long table, a wide one of dates by symbols, or a Series indexed by both.
    """
    table = by_symbol_and_date(read_table(source, SIGNAL, data))
    if "in_sample" in table:
        table["in_sample"] = table["in_sample"] > 0
    if repeats_a_row(table).any():
        table = table.drop_duplicates()
        conflicts = table[table.duplicated(["date", "symbol"])]
        if len(conflicts):
            row = conflicts.iloc[0]
            raise InputError(f"the signal has two different scores for {row['symbol']} on {row['date']:%Y-%m-%d}")
    return table
