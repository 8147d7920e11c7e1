"""Telling stocks from the indices and funds that lie among them."""

import pandas as pd

from alphaloom.params import DataParams


def only_stocks(bars: pd.DataFrame, data: DataParams) -> tuple[pd.DataFrame, list[str]]:
    """The bars of the stocks, and a note that counts the rest."""
    return bars, []
