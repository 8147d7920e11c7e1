from datetime import date

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.live.book import corporate_actions
from alphaloom.live.holdings import read_holdings
from alphaloom.market.symbols import match_symbols
from tests.builders import bars_of, panel_from


@pytest.fixture
def read(tmp_path):
    def of(text, name="holdings.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return read_holdings(tmp_path / name, **options)

    return of


@pytest.mark.parametrize(
    "text",
    [
        "symbol,shares\n000001,1200\n600000,300\n",
        "\ufeffTicker;Quantity\r\n600000;300\r\n\r\n000001;1200\r\n",
        'Positions for account 12\n\nSymbol,Description,Qty\n000001,"A, Inc","1,200"\n600000,B,300\n'
        "Cash & Cash Investments,--,--\nAccount Total,--,1500\nThese figures are unaudited.\n",
        '证券代码,证券名称,股票余额,成本价\n="000001",平安银行,1200.00,9.1\n="600000",浦发银行,300.00,7\n,合计,1500,\n',
        '"=""symbol""",shares\n"=""000001""","=""1200"""\n\'600000,300\n',
        "symbol,shares\n000001,1000\n600000,300\n000001,200\n600004,0\n",
        "symbol;shares;last\n000001;1.200;9,15\n600000;300;7\n",
        "symbol,shares\n000001,1200\n600000,300\nTotal\n",
        "date,symbol,shares\n2024-05-17,000001,1200\n2024-05-17,600000,300\nTotal,,1500\n",
        "证券代码,持仓数量\n000001,1200\n600000,300\n合  计,1500\n共2条,1500\n",
        "人民币: 余额:5.00\n-----\n证券代码   证券名称   证券数量\n000001   万  科   1200\n600000   五 粮 液   300\n",
        "证券代码,股份余额,参考持股\n000001,1000,1200\n600000.0,0,300\n",
    ],
)
def test_holdings_are_read_as_people_save_them(read, text):
    table = read(text).table
    assert table["shares"].to_dict() == table["sellable"].to_dict() == {"000001": 1200, "600000": 300}


def test_a_chinese_brokers_xls_is_text(read):
    text = "币种\t余额\t可用\n人民币\t5.0\t5.0\n\n"
    text += '="证券代码"\t="证券数量"\t="可卖数量"\t="当前价"\t\n="000001"\t1200\t200\t9.15\t\n'
    assert read(text, "a.xls", "gbk", encoding="gbk").table.loc["000001"].tolist() == [1200, 200, 9.15]
    with pytest.raises(InputError, match="--encoding gbk"):
        read(text, "a.xls", "gbk")


def test_a_workbook_a_table_and_a_mapping(tmp_path):
    frame = pd.DataFrame({"Symbol": ["NA", "BRK.B"], "Position": [5, 7], "Side": ["Short", "Long"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (tmp_path / "a.xlsx", tmp_path / "a.parquet", frame, {"NA": -5, "BRK.B": 7.0}):
        assert read_holdings(source).table["shares"].to_dict() == {"BRK.B": 7, "NA": -5}


def test_a_code_that_lost_its_zeros_keeps_its_exchange(read):
    symbols = read("证券代码,股票余额,交易市场\n700,100,深港通\n700,200,深圳A股\n").table.index
    assert match_symbols(symbols, ["SZ000700"]).tolist() == [0, -1]
    assert match_symbols(read("Financial Instrument,Position\nBRK B,5\n").table.index, ["BRK-B"]).tolist() == [0]


def test_an_account_in_cash_and_a_dated_one(read):
    assert read("symbol,shares\n").table.empty
    assert read_holdings({}).table.empty
    assert read("date,symbol,shares\n20240517,A,1\n20240517,B,2\n").as_of == date(2024, 5, 17)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "empty"),
        ("symbol,weight\nA,0.5\n", "no shares column"),
        ("symbol,shares\nA,\nB,2\n", "shares of A are missing"),
        ("symbol,shares\nA,lots\n", "'lots' is not a number.*symbol A"),
        ("symbol,shares\nA,inf\n", "impossible"),
        ("symbol,shares\nA,5\n,7\n", "7 shares has no symbol"),
        ("symbol;shares\nA;1.200\n", "1.200 could be read two ways"),
        ("symbol,shares,sellable\nA,5,-1\n", "negative"),
        ("symbol,shares,date\nA,1,2024-01-02\nB,1,2024-03-04\n", "several dates"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)


@pytest.mark.parametrize(
    ("split", "dividend"), [(1, 0.8), (2, 0), (1.3, 0.2), (1.25, 0), (1.5, 0.5), (4 / 3, 0), (10, 0), (0.1, 0)]
)
def test_a_step_of_the_factor_is_a_split_and_a_dividend(split, dividend):
    after = round((20 - dividend) / split, 2)
    bars = bars_of({"A": [20, 20, after, after]}, adj_factor={"A": [1, 1, 20 / after, 20 / after]})
    shares, cash = corporate_actions(panel_from(bars, prices="raw", factor="multiplier"), date(2020, 1, 2), 3)
    np.testing.assert_allclose(shares, split)
    np.testing.assert_allclose(cash, dividend, atol=0.01)
