"""Vendors' headers and sizes, chosen rows, side-by-side sheets, signals and membership in their other shapes."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.columns import BARS, DELISTINGS, WEIGHTS
from alphaloom.sources.members import members_without_bars, read_members
from alphaloom.sources.signals import read_scores
from alphaloom.sources.tables import read_table

DAYS = pd.bdate_range("2023-03-01", periods=6)
HEADER = "date,symbol,open,high,low,close,volume"


@pytest.fixture
def written(tmp_path):
    def written(*lines, name="table.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
        return tmp_path / name

    return written


def bars_in(source, **options):
    return read_table(source, BARS, DataParams(**options))


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("TRADE_DT,S_INFO_WINDCODE,S_DQ_OPEN,S_DQ_HIGH,S_DQ_LOW,S_DQ_CLOSE,S_DQ_VOLUME,S_DQ_AMOUNT", 1000),
        ("trade_date,ts_code,open,high,low,close,vol,amount", 1000),
        ("日期,代码,开盘,最高,最低,收盘,成交量,成交额(万元)", 10_000),
        ("Trddt,Stkcd,Opnprc,Hiprc,Loprc,Clsprc,Dnshrtrd,Dnvaltrd", None),
        ("date,code,OPEN,HIGH,LOW,CLOSE,VOLUME,AMT", None),
        ("Date,Code,O,H,L,C,Vo,Va", None),
        ("TIMESTAMP,SYMBOL,OPEN,HIGH,LOW,CLOSE,TOTTRDQTY,TOTTRDVAL", None),
        ("날짜,티커,시가,고가,저가,종가,거래량,거래대금", None),
        ("日期,證券代號,開盤價,最高價,最低價,收盤價,成交股數,成交金額", None),
    ],
)
def test_vendors_headers(written, header, unit):
    bars = bars_in(written(header, "20230301,A,2,4,1,3,5,15"))
    assert bars[[*HEADER.split(","), "amount"]].iloc[0].tolist() == [DAYS[0], "A", 2, 4, 1, 3, 5, 15]
    assert bars.attrs.get("amount_unit") == unit


@pytest.mark.parametrize(
    ("close", "volumes"),
    [("1,085.25", ["2.25M", "274.5K", "1.5B", "-", "12"]), ("1.085,25", ["2,25M", "27,45万", "15亿", "", "12"])],
)
@pytest.mark.parametrize("name", ["ALFA Stock Price History.csv", "ALFA Historical Data (1).csv"])
def test_investing_coms_export(written, close, volumes, name):
    rows = [f'"{day:%b %d, %Y}","{close}",1,1,1,"{volume}","0.1%"' for day, volume in zip(DAYS, volumes, strict=False)]
    bars = bars_in(written('"Date","Price","Open","High","Low","Vol.","Change %"', *rows, name=name))
    np.testing.assert_array_equal(bars["volume"], [2_250_000, 274_500, 1.5e9, np.nan, 12])
    assert (set(bars["symbol"]), set(bars["close"])) == ({"ALFA"}, {1085.25})


def test_only_sizes_have_multiples(written):
    with pytest.raises(InputError, match="the close '1K' is not a number"):
        bars_in(written(HEADER, "2023-03-01,A,1,1,1,1K,1K"))


def test_splits_as_ratios_and_columns_that_are_no_splits(written):
    def with_splits(*cells):
        rows = [f"{day:%F},A,1,1,1,1,1,{cell}" for day, cell in zip(DAYS, cells, strict=False)]
        return written(f"{HEADER},Split", *rows)

    np.testing.assert_array_equal(
        bars_in(with_splits("2:1", "3-for-2", "1/10", "", 1))["split"], [2, 1.5, 0.1, np.nan, 1]
    )
    assert "split" not in bars_in(with_splits("train", "test"))
    assert "split" not in bars_in(with_splits(1, 2), fields=["split"])


def test_a_ticker_that_is_also_a_header_in_a_file_with_none(written):
    path = written("2023-03-01,LOW,1,1,1,1,1", "2023-03-01,C,1,1,1,1,1")
    assert list(bars_in(path, columns=HEADER.split(","))["symbol"]) == ["LOW", "C"]


@pytest.fixture
def two_series(written):
    rows = ["2023-03-01,A,1,1,1,1,1,EQ,1", "2023-03-01,A,9,9,9,9,9,N1,1.0", "2023-03-01,B,2,2,2,2,2,BE,0"]
    return written(f"{HEADER},SERIES,Is Listed", *rows, "2023-03-02,A,3,3,3,3,3,EQ,")


@pytest.mark.parametrize(
    ("rows", "closes"),
    [
        ({"series": "EQ"}, [1, 3]),
        ({"SERIES": ["eq", "BE"]}, [1, 2, 3]),
        ({"is_listed": 1, "series": "N1"}, [9]),
        ({"symbol": "B"}, [2]),
    ],
)
def test_chosen_rows(two_series, rows, closes):
    assert bars_in(two_series, rows=rows)["close"].tolist() == closes
    assert bars_in(pd.read_csv(two_series), rows=rows)["close"].tolist() == closes


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ({}, "A is in the series EQ and N1 on 2023-03-01.*data.rows, as in {series: EQ}"),
        ({"board": "EQ"}, "data.rows names the header board"),
        ({"series": "XX"}, "data.rows keeps none"),
    ],
)
def test_rows_that_are_not_chosen_or_cannot_be(two_series, rows, problem):
    with pytest.raises(InputError, match=problem):
        bars_in(two_series, rows=rows)


FIELDS = "PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME"
SIDE_BY_SIDE = {
    "a date column each": [
        "A US Equity,,,,,,,B US Equity,,,,,",
        f"Dates,{FIELDS},,Dates,{FIELDS}",
        "2023-03-01,1,1,1,1,1,,2023-03-02,3,3,3,3,3",
        "2023-03-02,2,2,2,2,2,,,,,,,",
    ],
    "one date column": [
        "Start Date,2023-03-01,,,,,,,,,",
        ",A US Equity,,,,,B US Equity,,,,",
        ",Open Price,High Price,Low Price,Last Price,Volume,Open Price,High Price,Low Price,Last Price,Volume",
        f"Dates,{FIELDS},{FIELDS}",
        "2023-03-01,1,1,1,1,1" + ",#N/A N/A" * 5,
        "2023-03-02,2,2,2,2,2,3,3,3,3,3",
    ],
}


@pytest.mark.parametrize("shape", SIDE_BY_SIDE)
def test_stocks_side_by_side(tmp_path, shape):
    cells = pd.DataFrame([line.split(",") for line in SIDE_BY_SIDE[shape]])
    cells.to_excel(tmp_path / "book.xlsx", header=False, index=False)
    bars = bars_in(tmp_path / "book.xlsx").dropna()
    assert bars[["symbol", "date", "close"]].to_numpy().tolist() == [
        ["A", DAYS[0], 1],
        ["A", DAYS[1], 2],
        ["B", DAYS[1], 3],
    ]


def test_a_file_that_expands_hundreds_of_times_is_refused(tmp_path):
    megabyte = b"2023-03-01,A,1,1,1,1,1\n" * 44_000
    (tmp_path / "bars.csv.gz").write_bytes(gzip.compress(megabyte) * 300)  # its last part declares one megabyte
    with pytest.raises(InputError, match="data.max_gigabytes is 0.05"):
        bars_in(tmp_path / "bars.csv.gz", max_gigabytes=0.05)
    with zipfile.ZipFile(tmp_path / "bars.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", megabyte * 70)
    for name in ("bars.csv.gz", "bars.xlsx"):
        with pytest.raises(InputError, match="expands to over 100 times"):
            bars_in(tmp_path / name)


def test_a_sheet_with_one_far_cell_is_refused_unread(tmp_path):
    with pd.ExcelWriter(tmp_path / "bars.xlsx", engine="openpyxl") as book:
        book.book.create_sheet()["A1"] = "date"
        book.book.active["XFD1048576"] = "x"
    with pytest.raises(InputError, match="data.max_gigabytes is 16"):
        bars_in(tmp_path / "bars.xlsx")


WIDE = pd.DataFrame(np.arange(18.0).reshape(6, 3), DAYS, ["AAA", "LOW", "T"]).replace(4.0, np.nan)
SERIES = WIDE.stack().dropna()
LONG = SERIES.rename_axis(["date", "symbol"]).reset_index(name="score")
SIGNALS = {
    "wide": WIDE,
    "wide with a date column": WIDE.reset_index(names="Date"),
    "wide with text dates": WIDE.set_axis(DAYS.strftime("%Y%m%d")),
    "unnamed levels": SERIES,
    "symbols first": SERIES.swaplevel(),
    "Qlib's": SERIES.rename_axis(["datetime", "instrument"]).rename("score"),
    "alphalens'": SERIES.rename_axis(["date", "asset"]).rename("factor"),
    "levels with other names": SERIES.rename_axis(["dt", "sid"]).swaplevel().to_frame("momentum"),
    "another value column": LONG.rename(columns={"score": "momentum"}),
}


def assert_scores(source):
    scores = read_scores(source, DataParams())
    assert sorted(scores[list(LONG)].to_numpy().tolist()) == LONG.to_numpy().tolist()


@pytest.mark.parametrize("shape", SIGNALS)
def test_a_signal_in_any_shape(tmp_path, shape):
    assert_scores(SIGNALS[shape])
    pd.DataFrame(SIGNALS[shape]).rename(columns=str).to_parquet(tmp_path / "signal.parquet")
    assert_scores(tmp_path / "signal.parquet")


@pytest.mark.parametrize("shape", ["wide", "wide with a date column", "alphalens'", "another value column"])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_signal_file_in_any_shape(tmp_path, shape, style):
    SIGNALS[shape].to_csv(tmp_path / "signal.csv", **style)
    assert_scores(tmp_path / "signal.csv")


@pytest.mark.parametrize(
    ("signal", "problem"),
    [
        (LONG.rename(columns={"score": "rank"}), "higher is better"),
        (LONG.rename(columns={"score": "a"}).assign(b=1), "no score column"),
        (LONG.set_axis(["date", "id", "value"], axis=1).assign(id=range(len(LONG))), "no symbol column"),
        (WIDE["AAA"], "no symbol column"),
        (SERIES[:0], "no date or symbol column"),
    ],
)
def test_a_signal_that_is_unclear_is_refused(signal, problem):
    with pytest.raises(InputError, match=problem):
        read_scores(signal, DataParams())


SNAPSHOTS = {
    "lists": ["date,tickers", '2023-01-31,"A,B"', '2023-03-31,"A, B"', '2023-02-28,"B,C"'],
    "Python's lists": ["date;members", "2023-01-31;['A', 'B']", "2023-02-28;['B', 'C']", "2023-03-31;['A', 'B']"],
    "spaces": ["date,symbols", "2023-01-31,A B", "2023-02-28,B C", "2023-03-31,A B"],
    "weights": [
        "index_code,con_code,trade_date,weight",
        *("X,A,20230131,50", "X,B,20230131,50", "X,A,20230228,0", "X,B,20230228,50"),
        *("X,C,20230228,50", "X,A,20230331,50", "X,B,20230331,50"),
    ],
}


@pytest.mark.parametrize("shape", SNAPSHOTS)
def test_a_snapshot_holds_until_the_next(written, shape):
    spans = read_members(written(*SNAPSHOTS[shape]), DataParams())
    assert spans.to_csv(index=False).split() == [
        "symbol,start,end",
        "A,2023-01-31,2023-02-27",
        "B,2023-01-31,",
        "C,2023-02-28,2023-03-30",
        "A,2023-03-31,",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_spans_give_back_every_snapshot(seed):
    listed = pd.DataFrame(np.random.default_rng(seed).random((6, 20)) < 0.7, DAYS).add_prefix("S").stack()
    spans = read_members(listed[listed].rename_axis(["date", "symbol"]).reset_index(), DataParams())
    for day in DAYS:
        current = spans[(spans["start"] <= day) & ~(spans["end"] < day)]
        assert sorted(current["symbol"]) == sorted(listed[day].index[listed[day]])


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        (["date,symbol", "2020-01-02,A", "2021-01-04,B", "2022-01-03,C"], "list of changes"),
        (["date,symbol,action", "2020-01-02,A,add", "2021-01-04,A,remove"], "list of changes"),
        (["date,symbol,index_code", "2020-01-02,A,X", "2020-01-02,B,Y"], "several indices"),
        (["date,symbol,start", "2020-01-02,A,2020-01-02"], "no end column"),
    ],
)
def test_what_is_no_snapshot_is_refused(written, lines, problem):
    with pytest.raises(InputError, match=problem):
        read_members(written(*lines), DataParams())


def test_only_members_of_the_bars_own_time_are_missed(written):
    bars = bars_in(written(HEADER, "2023-03-01,001690,1,1,1,1,1", "2023-03-02,001690,1,1,1,1,1"))
    spans = ["1690,2020-01-01,", "LEFT,2020-01-01,2023-02-28", "LATER,2023-03-03,"]
    assert members_without_bars(read_members(written(*spans), DataParams()), bars) == []
    [note] = members_without_bars(read_members(written(*spans, "GONE,2020-01-01,2023-03-01"), DataParams()), bars)
    assert note.startswith("1 of 2 members have no bars (GONE)")


def test_delistings_leave_out_stocks_that_are_still_listed(written):
    path = written("date,permno,dlstdt,dlret", "20240101,1,20230301,-0.3", "20240101,2,,")
    assert read_table(path, DELISTINGS, DataParams()).to_numpy().tolist() == [["1", DAYS[0], -0.3]]


def test_lists_of_members_as_objects_and_weights_in_percent(tmp_path, written):
    symbols = np.array([f"S{number:04d}" for number in range(1500)])
    snapshots = pd.DataFrame({"date": DAYS[:2], "tickers": [symbols, symbols[1:]]})
    snapshots.to_parquet(tmp_path / "members.parquet")
    for source in (snapshots, tmp_path / "members.parquet"):
        assert read_members(source, DataParams())["symbol"].tolist() == list(symbols)
    path = written("date,ticker,weight", "2023-03-01,A,12.5%", "2023-03-01,B,0%")
    assert read_table(path, WEIGHTS, DataParams())["weight"].tolist() == [0.125, 0]
    assert read_members(path, DataParams())["symbol"].tolist() == ["A"]


@pytest.mark.parametrize(
    "lines",
    [
        ["date,symbol,mine,in_sample", "2023-03-01,A,1,TRUE", "2023-03-02,A,2,"],
        ["My scores, 2023", ",A,B,in_sample", "2023-03-01,1,,1", "2023-03-02,2,,0"],
    ],
)
def test_a_signals_in_sample_flag_is_no_score(written, lines):
    scores = read_scores(written(*lines), DataParams())
    assert scores[["symbol", "score", "in_sample"]].to_numpy().tolist() == [["A", 1, True], ["A", 2, False]]


def test_a_gzip_that_was_cut_short_is_named(tmp_path):
    (tmp_path / "bars.csv.gz").write_bytes(gzip.compress(HEADER.encode())[:-9])
    with pytest.raises(InputError, match="bars.csv.gz: it cannot be unpacked"):
        bars_in(tmp_path / "bars.csv.gz")
