"""A market as long tables: bars, and any membership and sectors."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow.parquet

from alphaloom.params import DataParams
from alphaloom.runtime.files import read_json, reading, replacing, write_json
from alphaloom.sources.adjustment import adjust
from alphaloom.sources.columns import BARS
from alphaloom.sources.demo import demo_bars
from alphaloom.sources.instruments import only_stocks
from alphaloom.sources.members import members_without_bars, read_members
from alphaloom.sources.reference import read_reference
from alphaloom.sources.tables import Source, read_table

FORMAT_VERSION = 1
_TABLES = ("bars", "members", "suspensions")


@dataclass(frozen=True, eq=False)
class Market:
    """`bars` are sorted by symbol and date. A price times `factor` is adjusted and rebased."""

    bars: pd.DataFrame
    members: pd.DataFrame | None = None
    reference: dict[str, pd.DataFrame] = field(default_factory=dict)
    raw_prices: bool = False
    synthetic: bool = False
    notes: list[str] = field(default_factory=list)
    suspensions: pd.DataFrame | None = None  # the date and symbol of rows that screening took out of `bars`

    def save(self, folder: Path) -> None:
        tables = {name: getattr(self, name) for name in _TABLES if getattr(self, name) is not None} | self.reference
        about = {"raw_prices": self.raw_prices, "synthetic": self.synthetic, "notes": self.notes}
        with replacing(folder) as draft:
            write_json(draft / "market.json", {"format_version": FORMAT_VERSION, "tables": list(tables), **about})
            for name, table in tables.items():
                table.to_parquet(draft / f"{name}.parquet", index=False, use_dictionary=["date", "symbol", "factor"])

    @classmethod
    def load(cls, folder: Path, stage: str) -> Self:
        what = f"the output of `alphaloom {stage}`"
        about = read_json(folder / "market.json", what, FORMAT_VERSION)
        with reading(folder, what):
            tables: dict[str, Any] = {name: _read_parquet(folder / f"{name}.parquet") for name in about["tables"]}
            tables["reference"] = {name: tables.pop(name) for name in about["tables"] if name not in _TABLES}
            return cls(raw_prices=about["raw_prices"], synthetic=about["synthetic"], notes=about["notes"], **tables)


def read_market(
    data: DataParams, bars: Source | None = None, members: Source | None = None, members_only: bool = False
) -> Market:
    """Read and adjust the files that `data` names, or the tables given in their place. No bars: the demo."""
    bars = data.path if bars is None else bars
    members = data.members if members is None else members
    data = data.model_copy(update={"members": members}) if isinstance(members, Path) else data  # not to be read as bars
    spans = None if members is None else read_members(members, data)
    wanted = list(spans["symbol"].cat.categories) if spans is not None and members_only else []
    table, left_out = only_stocks(read_table(demo_bars() if bars is None else bars, BARS, data, wanted), data)
    adjusted, raw_prices, notes = adjust(table, data)
    notes += left_out
    notes += [] if spans is None else members_without_bars(spans, adjusted)
    if bars is None:
        notes.insert(0, "This is the synthetic demo market. Set data.path to use your own bars.")
    return Market(adjusted, spans, read_reference(data), raw_prices, bars is None, notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    """A column at a time, so that the table is never in memory twice."""
    file = pyarrow.parquet.ParquetFile(path)
    columns = {name: file.read([name]).to_pandas()[name] for name in file.schema_arrow.names}
    pyarrow.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)
