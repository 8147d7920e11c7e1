"""Tables of figures that companies announce, such as earnings, with the day on which each became known."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from alphaloom.errors import InputError
from alphaloom.market.units import UNIT_POWERS
from alphaloom.params import DataParams
from alphaloom.sources import folders, formats, sizes
from alphaloom.sources.cells import PERCENT, SIZES, CellError, encoded, is_blank, is_text, to_numbers
from alphaloom.sources.columns import FIELD_PREFIX, FUNDAMENTALS, plain_name
from alphaloom.sources.dates import read_stamps
from alphaloom.sources.rows import by_symbol_and_date, example
from alphaloom.sources.tables import read_table

MOST_UNNAMED = 32  # each field takes as much memory as a price
_SAMPLE_CELLS = 100
_PER_SHARE = re.compile(r"(^|_)(eps|bps|bvps|dps|cfps|ocfps|ps|per_share)(_(ttm|basic|diluted))?$")
_SHARE_COUNT = re.compile(r"((total|float|free|basic|diluted)_)?shares(_outstanding)?|(total|float|free)_share|shrout")
# Row numbers, dates and codes; and names that would take a derived field's place unasked.
_NOT_A_FIGURE = re.compile(
    r"unnamed_\d+|index|(index_)?level_\d|.*(date|_dt|_day|_type|_flag|year|quarter)|amount|(market_)?returns"
)
_NAMED_PERIOD = re.compile(r"(?:FY|CY)?\s*(?P<year>\d{4})(?:[-/ ]?(?P<part>[QH][1-4]|0[1-9]|1[0-2]))?", re.IGNORECASE)


@dataclass(frozen=True)
class Fundamentals:
    """`table` has a row for each figure that counts, by symbol and date: its `field`, `value` and when it `expires`."""

    table: pd.DataFrame
    units: dict[str, str]
    assumed: list[str]  # the fields whose unit wasn't given

    def notes(self, first_bar: pd.Timestamp) -> list[str]:
        notes = []
        if self.assumed:
            units = ", ".join(f"{name}: {self.units[name]}" for name in self.assumed)
            notes.append(f"data.fields gives no unit for some fundamentals, which are taken as {{{units}}}.")
        early = self.table["field"][(self.table["date"] < first_bar) & (self.table["expires"] >= first_bar)]
        if waiting := [f"${name}" for name in early.unique() if UNIT_POWERS[self.units[name]]]:
            notes.append(
                f"Figures of {', '.join(waiting)} from before a stock's first bar aren't used, "
                "since the bars can't show a split in between."
            )
        return notes


def read_fundamentals(data: DataParams) -> Fundamentals:
    """Every column of numbers in `data.fundamentals` is a field, whose unit `data.fields` may give."""
    parts = [part for path in data.fundamentals for part in _read_figures(path, data)]
    table = pd.concat(parts, ignore_index=True).astype({"symbol": "category", "field": "category"})
    table = _latest_periods(by_symbol_and_date(table.sort_values("period", na_position="first", ignore_index=True)))
    table["expires"] = table["date"] + pd.Timedelta(days=data.fundamentals_max_age)
    names = dict.fromkeys(part["field"].iloc[0] for part in parts)
    units = {name: data.fields.get(name) or _usual_unit(name) for name in names}
    return Fundamentals(table.drop(columns="period"), units, [name for name in units if name not in data.fields])


def _read_figures(path: Path, data: DataParams) -> list[pd.DataFrame]:
    """For each of a file's fields, the rows that have a figure and a date."""
    others = _unnamed_numbers(path, data)
    layout = replace(FUNDAMENTALS, optional=(*FUNDAMENTALS.optional, *others))
    if len(others) > MOST_UNNAMED:
        layout = FUNDAMENTALS
    table = read_table(path, layout, data).rename(columns={"announced": "date"}).dropna(subset="date")
    table["period"] = _period_ends(table, path, data)
    if (table["period"] == table["date"]).mean() > 0.5:
        raise InputError(
            f"{path}: most rows are announced on the day that their period ends, when no figure is known yet. "
            "`announced` should be the day of publication"
        )
    about = table[["date", "period"]].assign(symbol=table["symbol"].astype(str))
    parts = [
        about.assign(field=plain_name(column), value=table[column])[np.isfinite(table[column])]
        for column in table.columns[table.columns.str.startswith(FIELD_PREFIX)]
    ]
    if parts := [part for part in parts if len(part)]:
        return parts
    problem = f"over {MOST_UNNAMED} columns of numbers" if len(others) > MOST_UNNAMED else "no announced numbers"
    raise InputError(f"{path}: it has {problem}. Name those to use in data.fields, and map headers with data.columns")


def _unnamed_numbers(path: Path, data: DataParams) -> list[str]:
    """The columns of numbers that `data.fields` doesn't name."""
    layout = replace(FUNDAMENTALS, keeps_others=True).given(data)
    found: dict[str, None] = {}
    with suppress(CellError, UnicodeError, pa.ArrowException):  # reading the file in full reports these better
        files = folders.files_of(path, layout, data)
        sizes.require_room(files, data)
        for file in files:
            table = formats.read_file(file, layout, data)
            others = [column for column in table.column_names if column not in (*layout.required, *layout.optional)]
            figures = [column for column in others if not _NOT_A_FIGURE.fullmatch(plain_name(column))]
            found |= dict.fromkeys(column for column in figures if _holds_numbers(table[column]))
    return list(found)


def _holds_numbers(column: pa.ChunkedArray) -> bool:
    """Whether most of its first cells are numbers. A stray word among them is then an error."""
    if not is_text(column):
        return pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    cells = [cell for cell in column.unique().to_pylist() if cell and not is_blank(cell)][:_SAMPLE_CELLS]
    return 2 * sum(map(_is_number, cells)) > len(cells)


def _is_number(cell: str) -> bool:
    for mark in ("point", "comma"):
        with suppress(CellError):
            to_numbers("", pa.chunked_array([[cell]]), mark, SIZES | PERCENT)
            return True
    return False


def _period_ends(table: pd.DataFrame, path: Path, data: DataParams) -> pd.Series:
    """The last day of each row's period, from a date or a name such as 2023, 2023Q4, 2023H1 or 2023-12."""
    if "period" not in table:
        return pd.Series(pd.NaT, table.index, "datetime64[s]")
    texts = table["period"].cat.rename_categories(str).astype(object).map(_spelt_as_date, na_action="ignore")
    try:
        column = encoded(pa.chunked_array([pa.array(texts, pa.string(), from_pandas=True)]))
        days = read_stamps({"period": column}, data, False)["period"].trading_days(np.zeros(len(table), np.int8))
    except CellError as error:
        raise InputError(f"{path}: {error}") from error
    return pd.Series(days, table.index)


def _spelt_as_date(period: str) -> str:
    match = _NAMED_PERIOD.fullmatch(re.sub(r"^([QH][1-4])[-/ ]?(\d{4})$", r"\2\1", period.upper()))
    if not match:
        return period
    part = match["part"] or "12"
    month = int(part) if part.isdigit() else min(12, int(part[1]) * (3 if part[0] == "Q" else 6))
    return str(np.datetime64(f"{match['year']}-{month:02}") + 1 - np.timedelta64(1, "D"))


def _latest_periods(table: pd.DataFrame) -> pd.DataFrame:
    """One figure for each stock, field and day. A restatement of an old period doesn't displace a newer period."""
    newest = table.groupby(["symbol", "field"], observed=True)["period"].cummax()
    table = table[~(table["period"] < newest)].drop_duplicates(ignore_index=True)
    clashes = table.duplicated(["symbol", "field", "date", "period"])
    if clashes.any():
        row = int(clashes.argmax())
        advice = "Give each row its `period`" if pd.isna(table["period"][row]) else "Keep one"
        raise InputError(
            f"data.fundamentals has two different figures of {table['field'][row]} for {example(table, row)}. {advice}"
        )
    return table.drop_duplicates(["symbol", "field", "date"], keep="last", ignore_index=True)


def _usual_unit(name: str) -> str:
    if _PER_SHARE.search(name):
        return "price"
    return "shares" if _SHARE_COUNT.fullmatch(name) else "ratio"
