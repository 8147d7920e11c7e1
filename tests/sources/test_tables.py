import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.signals import read_scores
from tests.builders import assert_same_panel, bars_of, panel_from

BARS = bars_of({"AAA": [1010.5 + day for day in range(15)], "BBB": [20.25] * 15}, volume=1234567.0)


def dated(pattern):
    return BARS.assign(date=BARS["date"].dt.strftime(pattern))


SPELLINGS = {
    "plain": lambda: BARS.to_csv(index=False),
    "index column": BARS.to_csv,
    "semicolons and decimal commas": lambda: BARS.to_csv(index=False, sep=";", decimal=","),
    "tabs": lambda: BARS.to_csv(index=False, sep="\t"),
    "upper case": lambda: BARS.rename(columns=str.upper).to_csv(index=False),
    "aliases": lambda: BARS.rename(columns={"symbol": "Ticker", "date": "trade_date"}).to_csv(index=False),
    "title and footer": lambda: f"My bars, 2020\n\n{BARS.to_csv(index=False)}\nSource: a vendor\n",
    "empty rows": lambda: BARS.to_csv(index=False).replace("\n", "\n\n,,,,,,\n"),
    "byte order mark and CRLF": lambda: "\ufeff" + BARS.to_csv(index=False, lineterminator="\r\n"),
    "padding": lambda: BARS.to_csv(index=False).replace(",", " , "),
    "quoted thousands": lambda: BARS.to_csv(index=False, float_format="{:,.2f}".format),
    "joined files": lambda: BARS[:15].to_csv(index=False) + BARS[15:].to_csv(index=False),
    "Chinese headers": lambda: BARS.set_axis(
        ["日期", "股票代码", "开盘", "最高", "最低", "收盘", "成交量"], axis=1
    ).to_csv(index=False),
    "aligned with spaces": lambda: BARS.to_string(index=False),
    "trailing separators": lambda: BARS.to_csv(index=False, lineterminator=",\n").replace(",\n", "\n", 1),
    "old Mac line ends": lambda: BARS.to_csv(index=False, lineterminator="\r"),
    "YYYYMMDD": lambda: dated("%Y%m%d").to_csv(index=False),
    "day first": lambda: dated("%d.%m.%Y").to_csv(index=False),
    "month first": lambda: dated("%m/%d/%Y").to_csv(index=False),
    "month names": lambda: dated("%d-%b-%Y").to_csv(index=False),
    "time zone": lambda: dated("%Y-%m-%d 00:00:00+05:30").to_csv(index=False),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "bars.csv").write_text(text, options.get("encoding", "utf-8"), newline="")
        return panel_from(tmp_path / "bars.csv", **options)

    return read


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, spelling):
    assert_same_panel(read(SPELLINGS[spelling]()), panel_from(BARS))


def test_numbers_as_accountants_and_asian_keyboards_write_them(tmp_path):
    (tmp_path / "s.csv").write_text(
        "date,symbol,score\n2020-01-01,A\0,(1.5)\n2020-01-01,B,2.5-\n2020-01-01,C,\uff13\uff0e5\n", "utf-8"
    )
    scores = read_scores(tmp_path / "s.csv", DataParams())
    assert dict(zip(scores["symbol"], scores["score"], strict=True)) == {"A": -1.5, "B": -2.5, "C": 3.5}


def test_parquet_reads_as_a_frame_does(tmp_path):
    BARS.set_index(["date", "symbol"]).to_parquet(tmp_path / "bars.parquet")
    assert_same_panel(panel_from(tmp_path / "bars.parquet"), panel_from(BARS))


def test_symbols_stay_text(read):
    symbols = ("000001", "NA", "NAN", "TRUE")
    assert read(bars_of({symbol: [10, 11] for symbol in symbols}).to_csv(index=False)).symbols == symbols


def test_dates_that_could_be_read_two_ways_need_the_setting(read):
    text = dated("%d/%m/%Y")[:5].to_csv(index=False)
    with pytest.raises(InputError, match="data.date_order"):
        read(text)
    assert_same_panel(read(text, date_order="dmy"), panel_from(BARS[:5]))


def test_another_encoding_needs_the_setting(read, tmp_path):
    assert read(BARS.assign(symbol="浦发")[:15].to_csv(index=False), encoding="gbk").symbols == ("浦发",)
    with pytest.raises(InputError, match="data.encoding"):
        panel_from(tmp_path / "bars.csv")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "is empty"),
        (BARS[:0].to_csv(index=False), "no rows"),
        (BARS.drop(columns="low").to_csv(index=False), "no low column"),
        (
            BARS.to_csv(index=False).replace("1012.5", "oops", 1),
            "the open 'oops' is not a number.*AAA.*2020-01-03",
        ),
        (BARS.to_csv(index=False).replace("2020-01-03", "2020-13-45"), "'2020-13-45' is not a date"),
        (BARS.to_csv(index=False).replace("AAA", "", 1), "the symbol is missing"),
        (pd.concat([BARS, BARS[["close"]]], axis=1).to_csv(index=False), "two close columns"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(read, text, problem):
    with pytest.raises(InputError, match=f"bars.csv: .*{problem}"):
        read(text)


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("1,250", "2,5", [1.25, 2.5]),
        ("1,250", "2.5", [1250, 2.5]),
        ("1,5", "1.002,5", [1.5, 1002.5]),
        ("1,5", "2.5", "not a number with a decimal comma"),
        ("1.5", "2,5", "not a number with a decimal point"),
        ("1", "2,500", "thousands or decimals"),
    ],
)
def test_a_late_number_settles_the_decimal_mark_or_is_refused(tmp_path, early, late, expected):
    rows = [f"2020-01-02;S{number:03d};{score}\n" for number, score in enumerate([early] * 300 + [late])]
    (path := tmp_path / "scores.csv").write_text("date;symbol;score\n" + "".join(rows))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_scores(path, DataParams())
    else:
        assert read_scores(path, DataParams())["score"].iloc[[0, -1]].tolist() == expected
