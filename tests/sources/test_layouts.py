"""The same bars, laid out as folders, workbooks, wide tables and Qlib stores."""

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.formulas import Grammar
from alphaloom.params import DataParams
from alphaloom.sources import read_market
from alphaloom.sources.benchmark import read_benchmark
from tests.builders import assert_same_panel, bars_of, panel_from, small_bars

BARS = small_bars().astype({"symbol": str}).query("symbol < 'DEMO0004' and date < '2018-02-15'").reset_index(drop=True)


def per_stock(folder):
    for number, (symbol, bars) in enumerate(BARS.groupby("symbol")):
        suffix, write = [(".csv", "to_csv"), (".parquet", "to_parquet"), (".XLSX", "to_excel"), (".csv.gz", "to_csv")][
            number
        ]
        options = {"engine": "openpyxl"} if write == "to_excel" else {}
        with (folder / f"{symbol}{suffix}").open("wb") as file:
            getattr(bars.drop(columns="symbol"), write)(
                file, index=False, **options | ({"compression": "gzip"} if "gz" in suffix else {})
            )
    (folder / "README.txt").write_text("My bars")
    (folder / "EMPTY.csv").write_text("date,open,high,low,close,volume\n")


def per_day(folder):
    for day, bars in BARS.groupby("date"):
        (folder / f"{day:%m}").mkdir(exist_ok=True)
        bars.drop(columns="date").to_csv(folder / f"{day:%m}/daily_{day:%Y%m%d}.csv", index=False)


def per_day_with_ambiguous_dates(folder):
    for number, (_, bars) in enumerate(BARS.groupby("date")):
        bars.to_csv(folder / f"{number}.csv", index=False, date_format="%d/%m/%Y")


def per_sheet(folder):
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        pd.DataFrame({"notes": ["exported today"]}).to_excel(book, sheet_name="About")
        for symbol, bars in BARS.groupby("symbol"):
            bars.drop(columns="symbol").to_excel(book, sheet_name=symbol, startrow=2, index=False)


def wide(folder):
    BARS.pivot(index="date", columns="symbol").rename_axis(columns=["Price", "Ticker"]).swaplevel(axis=1).to_csv(
        folder / "wide.csv"
    )


def long_with_names(folder):
    BARS.rename(columns={"symbol": "Name"}).to_csv(folder / "all.csv", index=False)


@pytest.mark.parametrize("write", [per_stock, per_day, per_day_with_ambiguous_dates, per_sheet, wide, long_with_names])
def test_every_layout_gives_the_same_panel(tmp_path, write):
    write(tmp_path)
    assert_same_panel(panel_from(tmp_path), panel_from(BARS))


def test_a_wide_frame_as_yfinance_returns_it():
    assert_same_panel(panel_from(BARS.pivot(index="date", columns="symbol")), panel_from(BARS))


def test_a_fault_in_a_folder_names_its_file(tmp_path):
    per_day(tmp_path)
    bad = tmp_path / "02/daily_20180205.csv"
    for text, problem in {
        "date,symbol,open,high,low,close,vol,factor\n2018-02-31,A,1,1,1,1,1,1\n": "0205.csv: the date .*data row 1",
        "hello\n": "20180205.csv: it has no date",
    }.items():
        bad.write_text(text)
        with pytest.raises(InputError, match=problem):
            panel_from(tmp_path)


def test_codes_that_a_spreadsheet_made_numbers_get_their_zeros_back(tmp_path):
    bars_of({1: [10, 11], 600000: [10, 11]}).to_excel(tmp_path / "bars.xlsx", index=False)
    assert panel_from(tmp_path / "bars.xlsx").symbols == ("000001", "600000")


def test_data_columns_maps_other_headers_or_stands_in_for_none(tmp_path):
    path = tmp_path / "bars.csv"
    BARS.rename(columns={"close": "PX_LAST", "symbol": "RIC"}).assign(close=1).to_csv(path, index=False)
    assert_same_panel(panel_from(path, columns={"close": "PX_LAST", "RIC": "symbol"}), panel_from(BARS))
    for columns, problem in [
        ({}, "dates repeat"),
        ({"symbol": "RIC", "vwap": "AVG"}, "AVG"),
        ({"clos": "PX"}, "did you mean close"),
    ]:
        with pytest.raises(InputError, match=problem):
            panel_from(path, columns=columns)
    BARS.to_csv(path, index=False, header=False)
    assert_same_panel(panel_from(path, columns=list(BARS)), panel_from(BARS))


def test_extra_columns_become_fields_for_formulas_and_the_search():
    panel = api.load_bars(BARS.assign(换手率=2.5, PB=-1.0), fields=["turnover_rate", "pb"])
    assert api.values("$turnover_rate * $pb", panel).iloc[0, -1] == -2.5
    assert "$pb" in map(str, Grammar("scale_free", panel.fields).tokens)
    with pytest.raises(InputError, match="no size column"):
        api.load_bars(BARS, fields=["size"])


def test_bars_past_the_size_limit_are_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(50 * 10**9)
    with pytest.raises(InputError, match="about 200 GB of memory, and data.max_gigabytes is 16"):
        panel_from(tmp_path / "huge.csv")


def test_a_universe_of_survivors_is_called_one():
    def notes(bars):
        return " ".join(read_market(DataParams(), bars).finding_notes)

    bars = small_bars()
    survivors = bars[bars.groupby("symbol", observed=True)["date"].transform("max") == bars["date"].max()]
    assert "survivors only" in notes(survivors)
    assert "survivors only" not in notes(bars)


def write_store(folder, bars, volume):
    calendar = pd.Index(sorted(bars["date"].unique()))
    for name in ("calendars", "instruments"):
        (folder / name).mkdir()
    (folder / "calendars/day.txt").write_text("\n".join(calendar.strftime("%Y-%m-%d")))
    for symbol, stock in [*bars.groupby("symbol"), ("SH000300", bars[bars["symbol"] == bars["symbol"].iloc[0]])]:
        stock = stock.set_index("date").reindex(calendar[calendar.get_loc(stock["date"].min()) :])
        stock = stock.where(stock["volume"] > 0)
        factor = stock["adj_factor"] * 0.37
        fields = {name: stock[name] * factor for name in ("open", "high", "low", "close")}
        fields |= {"factor": factor, "volume": stock["volume"] / (factor if volume == "adjusted" else 1)}
        fields |= {"amount": stock["amount"]} if "amount" in stock else {}
        (folder / "features" / symbol.lower()).mkdir(parents=True)
        for name, values in fields.items():
            np.append(len(calendar) - len(stock), values).astype("<f4").tofile(
                folder / f"features/{symbol.lower()}/{name}.day.bin"
            )


@pytest.mark.parametrize("volume", ["raw", "adjusted"])
@pytest.mark.parametrize("dropped", [[], ["amount"]])
def test_a_qlib_store_with_either_kind_of_volume(tmp_path, volume, dropped):
    bars = small_bars().astype({"symbol": str}).query("symbol < 'DEMO0025'").drop(columns=dropped)
    write_store(tmp_path, bars, volume)
    (tmp_path / "instruments/few.txt").write_text(
        "DEMO0001\t2018-01-01\t2018-12-31\nDEMO0002\t2018-06-01\t2030-01-01\n"
    )
    members = pd.read_csv(tmp_path / "instruments/few.txt", sep="\t", names=["symbol", "start", "end"])
    assert_same_panel(panel_from(tmp_path), panel_from(bars))
    assert_same_panel(panel_from(tmp_path, tmp_path / "instruments/few.txt"), panel_from(bars, members))
    np.testing.assert_array_equal(*(np.nan_to_num(panel_from(source).quotes["close"]) for source in (tmp_path, bars)))
    assert len(read_benchmark(DataParams(), tmp_path / "features/sh000300")) > 600
