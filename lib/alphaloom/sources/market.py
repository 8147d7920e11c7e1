"""A market as long tables: its clean bars, what the checks found, and the tables that describe its stocks."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow.parquet

from alphaloom.compute.threads import parallel_map
from alphaloom.market.units import UNIT_POWERS
from alphaloom.params import DataParams
from alphaloom.sources import qlib
from alphaloom.sources.cleaning import clean
from alphaloom.sources.cleaning.findings import KEEP, KINDS, SET_ASIDE
from alphaloom.sources.columns import BARS, CORRECTIONS
from alphaloom.sources.demo import demo_bars
from alphaloom.sources.fundamentals import read_fundamentals
from alphaloom.sources.instruments import only_stocks
from alphaloom.sources.members import members_without_bars, read_members
from alphaloom.sources.reference import read_reference
from alphaloom.sources.tables import Source, read_table
from alphaloom.storage.files import read_json, reading, replacing, write_csv, write_json

FORMAT_VERSION = 2
FINDINGS_FILE = "findings.csv"
_TABLES = ("bars", "suspensions", "findings", "members")
_PARQUET: dict[str, Any] = {"use_dictionary": ["date", "symbol", "factor"], "write_statistics": False}
_ABOUT = ("raw_prices", "synthetic", "rules", "units", "rebased", "keeps_outsiders", "notes", "finding_notes")


@dataclass(frozen=True, eq=False)
class Market:
    """The checked data of one market, as long tables.

    `bars` are those that traded, by symbol and date. A price times `factor` is adjusted and rebased.
    """

    bars: pd.DataFrame
    suspensions: pd.DataFrame  # the date and symbol of each row that didn't trade, or was set aside
    findings: pd.DataFrame
    members: pd.DataFrame | None = None
    reference: dict[str, pd.DataFrame] = field(default_factory=dict)
    raw_prices: bool = False
    synthetic: bool = False
    rules: str = "auto"  # data.market
    units: dict[str, str] = field(default_factory=dict)  # of the extra fields
    rebased: bool = False  # data.levels
    keeps_outsiders: bool = False  # data.learn_from
    notes: list[str] = field(default_factory=list)  # on how the files were read
    finding_notes: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        """Its size and dates, and how many bars each check acted on."""
        dates, changed = self.bars["date"], self.findings[self.findings["action"] != KEEP]
        counts = changed["finding"].value_counts()
        return {
            "data": "synthetic" if self.synthetic else "user",
            "rows": len(self.bars) + len(self.suspensions),
            "stocks": len(self.bars["symbol"].cat.categories),
            "days": dates.nunique(),
            "first": f"{dates.min():%Y-%m-%d}",
            "last": f"{dates.max():%Y-%m-%d}",
            "suspended": len(self.suspensions) - int((changed["action"] == SET_ASIDE).sum()),
            "set_aside": {name: int(counts.get(name, 0)) for name, kind in KINDS.items() if kind.action != KEEP},
            "notes": [*self.notes, *self.finding_notes],
        }

    def save(self, folder: Path) -> None:
        tables = {name: getattr(self, name) for name in _TABLES if getattr(self, name) is not None} | self.reference
        about = {name: getattr(self, name) for name in _ABOUT}
        with replacing(folder) as draft:
            write_json(draft / "market.json", {"format_version": FORMAT_VERSION, "tables": list(tables), **about})
            for name, table in tables.items():
                table.to_parquet(draft / f"{name}.parquet", index=False, **_PARQUET)
            write_csv(draft / FINDINGS_FILE, self.findings)

    @classmethod
    def load(cls, folder: Path, stage: str) -> Self:
        what = f"the output of `alphaloom {stage}`"
        about = read_json(folder / "market.json", what, FORMAT_VERSION)
        with reading(folder, what):
            tables: dict[str, Any] = {name: _read_parquet(folder / f"{name}.parquet") for name in about["tables"]}
            tables["reference"] = {name: tables.pop(name) for name in about["tables"] if name not in _TABLES}
            return cls(**tables, **{name: about[name] for name in _ABOUT})


def read_market(
    data: DataParams, bars: Source | None = None, members: Source | None = None, members_only: bool = False
) -> Market:
    """Read and clean the files that `data` names, or the tables given in their place. No bars: the demo."""
    bars = data.path if bars is None else bars
    members = data.members if members is None else members
    data = data.model_copy(update={"members": members}) if isinstance(members, Path) else data  # not to be read as bars
    spans = None if members is None else read_members(members, data)
    keeps_outsiders = data.learn_from == "all"
    members_only &= data.weights is None and not keeps_outsiders  # a stock with a weight is a member too
    wanted = list(spans["symbol"].cat.categories) if spans is not None and members_only else []
    fundamentals = read_fundamentals(data) if data.fundamentals else None
    announced = fundamentals.units if fundamentals else {}
    layout = replace(BARS, fields_elsewhere=tuple(announced))
    table = read_table(demo_bars() if bars is None else bars, layout, data, wanted)
    qlib.require_store_settings_apply(bars, data)
    unread = table.attrs.pop("notes", [])
    table, left_out = only_stocks(table, data)
    reference = read_reference(data)
    units = data.fields | announced
    if "split" in table and table["split"].notna().any() and any(UNIT_POWERS[unit] for unit in units.values()):
        reference["splits"] = table.loc[(table["split"] > 0) & (table["split"] != 1), ["date", "symbol", "split"]]
    corrections = None if data.corrections is None else read_table(data.corrections, CORRECTIONS, data)
    cleaned = clean(table, data, corrections)
    notes = [*unread, *left_out, *cleaned.notes]
    if fundamentals:
        reference["fundamentals"] = fundamentals.table
        notes += fundamentals.notes(cleaned.bars["date"].min())
    if spans is not None:
        notes += members_without_bars(spans, cleaned.bars)
    if bars is None:
        notes.insert(0, "This is the synthetic demo market. Set data.path to use your own bars.")
    return Market(
        cleaned.bars,
        cleaned.suspensions,
        cleaned.findings,
        spans,
        reference,
        raw_prices=cleaned.raw_prices,
        synthetic=bars is None,
        rules=data.market,
        units=units,
        rebased=data.levels == "rebased",
        keeps_outsiders=keeps_outsiders,
        notes=notes,
        finding_notes=cleaned.finding_notes,
    )


def _read_parquet(path: Path) -> pd.DataFrame:
    """A column at a time, so that the table is never in memory twice."""

    def read(name: str) -> pd.Series:
        column = pyarrow.parquet.ParquetFile(path).read([name], use_threads=False).to_pandas()[name]
        pyarrow.default_memory_pool().release_unused()
        return column.astype("datetime64[s]") if name == "date" else column  # Parquet has no seconds

    names = pyarrow.parquet.read_schema(path).names
    columns = dict(zip(names, parallel_map(read, names), strict=True))
    return pd.DataFrame(columns, copy=False)
