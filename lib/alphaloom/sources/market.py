"""A market as long tables: bars, and any membership and sectors."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow.parquet

from alphaloom.market.symbols import match_symbols
from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError
from alphaloom.runtime.files import read_json, reading, replacing, write_json
from alphaloom.sources.adjustment import adjust
from alphaloom.sources.columns import BARS, MEMBERS, SECTORS
from alphaloom.sources.demo import demo_bars
from alphaloom.sources.tables import Source, read_table

FORMAT_VERSION = 1
_TABLES = ("bars", "members", "sectors", "suspensions")


@dataclass(frozen=True, eq=False)
class Market:
    """`bars` are sorted by symbol and date. A price times `factor` is adjusted and rebased."""

    bars: pd.DataFrame
    members: pd.DataFrame | None = None
    sectors: pd.DataFrame | None = None
    raw_prices: bool = False
    synthetic: bool = False
    notes: list[str] = field(default_factory=list)
    suspensions: pd.DataFrame | None = None  # the date and symbol of rows that screening took out of `bars`

    def save(self, folder: Path) -> None:
        tables = {name: getattr(self, name) for name in _TABLES if getattr(self, name) is not None}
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
            return cls(raw_prices=about["raw_prices"], synthetic=about["synthetic"], notes=about["notes"], **tables)


def read_market(
    data: DataParams, bars: Source | None = None, members: Source | None = None, members_only: bool = False
) -> Market:
    """Read and adjust the files that `data` names, or the tables given in their place. No bars: the demo."""
    bars = data.path if bars is None else bars
    members = data.members if members is None else members
    data = data.model_copy(update={"members": members}) if isinstance(members, Path) else data  # not to be read as bars
    spans = None if members is None else _read_members(members, data)
    wanted = list(spans["symbol"].cat.categories) if spans is not None and members_only else []
    adjusted, raw_prices, notes = adjust(read_table(demo_bars() if bars is None else bars, BARS, data, wanted), data)
    notes += [] if spans is None else _members_without_bars(spans, adjusted)
    sectors = None if data.sectors is None else read_table(data.sectors, SECTORS, data)
    if bars is None:
        notes.insert(0, "This is the synthetic demo market. Set data.path to use your own bars.")
    return Market(adjusted, spans, sectors, raw_prices, bars is None, notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    """A column at a time, so that the table is never in memory twice."""
    file = pyarrow.parquet.ParquetFile(path)
    columns = {name: file.read([name]).to_pandas()[name] for name in file.schema_arrow.names}
    pyarrow.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def _read_members(source: Source, data: DataParams) -> pd.DataFrame:
    spans = read_table(source, MEMBERS, data)
    backwards = spans[spans["end"] < spans["start"]]
    if len(backwards):
        span = backwards.iloc[0]
        raise InputError(
            f"the membership of {span['symbol']} has its end, {span['end']:%Y-%m-%d}, "
            f"before its start, {span['start']:%Y-%m-%d}"
        )
    return spans


def _members_without_bars(spans: pd.DataFrame, bars: pd.DataFrame) -> list[str]:
    listed, known = spans["symbol"].cat.categories, bars["symbol"].cat.categories
    unmatched = listed[match_symbols(listed, list(known)) < 0]
    if len(unmatched) == len(listed):
        raise InputError(f"no member has bars: members are spelt like {listed[0]}, and the bars like {known[0]}")
    note = (
        f"{len(unmatched)} of {len(listed)} members have no bars ({', '.join(unmatched[:3])}). "
        "If they were delisted, results are flattered by survivorship."
    )
    return [note] * bool(len(unmatched))
