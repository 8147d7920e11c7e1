"""The tables that describe the stocks, beside their bars."""

import pandas as pd

from alphaloom.params import DataParams
from alphaloom.sources.columns import SECTORS
from alphaloom.sources.tables import read_table


def read_reference(data: DataParams) -> dict[str, pd.DataFrame]:
    """Those that `data` names, by their key there."""
    return {} if data.sectors is None else {"sectors": read_table(data.sectors, SECTORS, data)}
