"""Small files in the shapes that vendors export. Every one holds the same stock."""

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources import read_market
from tests.builders import panel_from

DATES = pd.bdate_range("2021-01-04", periods=300)
_rng = np.random.default_rng(0)
CLOSE = np.round(20 * np.exp(0.4 * np.sin(np.arange(300) / 25) + _rng.normal(0, 0.004, 300)), 2)
STOCK = pd.DataFrame({"date": DATES, "open": CLOSE - 0.02, "high": CLOSE + 0.06, "low": CLOSE - 0.06, "close": CLOSE})
STOCK["volume"] = 100 * _rng.integers(9000, 11000, 300)
STOCK["amount"] = STOCK["volume"] * (CLOSE + 0.01)
PRICES = ["open", "high", "low", "close"]
# A 2-for-1 split on day 150, as it was traded.
SHARES = np.where(np.arange(300) < 150, 1, 2)
RAW = STOCK.assign(volume=STOCK["volume"] * SHARES, **{name: STOCK[name] / SHARES for name in PRICES})


def rows(template, frame=STOCK, step=1):
    return "".join(template.format(**row) + "\n" for row in frame.to_dict("records")[::step])


OHLC = "{open:.3f},{high:.3f},{low:.3f},{close:.3f}"
LOTS = STOCK.assign(lots=STOCK["volume"] / 100, thousands=STOCK["amount"] / 1000, before=STOCK["close"].shift().bfill())
FILES = {
    "yahoo/AAA.csv": "Date,Open,High,Low,Close,Adj Close,Volume\n2021-01-01,null,null,null,null,null,null\n"
    + rows("{date:%Y-%m-%d}," + OHLC + ",{adjusted},{volume}", STOCK.assign(adjusted=CLOSE * 0.9)),
    "old yahoo/AAA.csv": "Date,Open,High,Low,Close,Volume,Adj Close\n"
    + rows(
        "{date:%Y-%m-%d}," + OHLC + ",{volume},{adjusted}",
        RAW.assign(adjusted=CLOSE / 2, volume=STOCK["volume"] * 2),
        -1,
    ),
    "spreadsheet/AAA.csv": "Date,Open,High,Low,Close,Volume\n" + rows("{date:%d-%m-%y}," + OHLC + ",{volume}"),
    "yfinance/prices.csv": "Price,Close,High,Low,Open,Volume\nTicker,AAA,AAA,AAA,AAA,AAA\nDate,,,,,\n"
    + rows("{date:%Y-%m-%d},{close},{high},{low},{open},{volume}"),
    "history/AAA.csv": "Date,Open,High,Low,Close,Volume,Dividends,Stock Splits\n"
    + rows("{date:%Y-%m-%d} 00:00:00+05:30," + OHLC + ",{volume},0.0,0.0"),
    "stooq/aaa_us_d.csv": "Date,Open,High,Low,Close,Volume\n" + rows("{date:%Y-%m-%d}," + OHLC + ",{volume}.0"),
    "nasdaq/AAA.csv": "Date, Close/Last, Volume, Open, High, Low\n"
    + rows("{date.month}/{date.day}/{date.year},${close} ,{volume},${open:.2f} ,${high:.2f} ,${low:.2f} ", step=-1),
    "jquants/AAA.csv": "Date,Open,High,Low,Close,Volume,TradingValue,UpLimit,UnderLimit\n"
    + "2021-01-01,#VALUE!,#VALUE!,#VALUE!,#VALUE!,0,,,\n"
    + rows("{date:%Y-%m-%d}," + OHLC + ",{volume},{amount},0,0"),
    "baostock/x.csv": "date,code,open,high,low,close,preclose,volume,amount,adjustflag,isST\n"
    + rows(
        "{date:%Y-%m-%d},AAA," + OHLC + ",{before},{volume},{amount},3,0", RAW.assign(before=LOTS["before"] / SHARES)
    ),
    "tushare/x.csv": "ts_code,trade_date,open,high,low,close,pre_close,vol,amount\n"
    + rows("AAA,{date:%Y%m%d}," + OHLC + ",{before},{lots},{thousands}", LOTS, -1),
    "akshare/x.csv": "\ufeff日期,股票代码,开盘,收盘,最高,最低,成交量,成交额,换手率\n"
    + rows("{date:%Y-%m-%d},AAA,{open:.2f},{close},{high:.2f},{low:.2f},{lots:.0f},{amount},0.5", LOTS),
    "tdx/AAA.txt": "600000 某某 日线 前复权\n   日期\t  开盘\t  最高\t  最低\t  收盘\t  成交量\t  成交额\n"
    + rows("{date:%Y/%m/%d}," + OHLC + ",{volume},{amount}")
    + "数据来源:通达信\n",
    "tdx without header/AAA.csv": rows("{date:%Y%m%d}," + OHLC + ",{volume},{amount}") + "数据来源:通达信\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_vendors_file_loads_with_the_right_values(tmp_path, name):
    path, encoding = tmp_path / name.partition("/")[2], "gbk" if name.startswith("tdx") else "utf-8"
    path.write_text(FILES[name], encoding)
    panel = panel_from(path, encoding=encoding)
    assert panel.symbols == ("AAA",)
    assert panel.dates.tolist() == list(DATES.date)
    for field in PRICES:
        np.testing.assert_allclose(panel.fields[field][:, 0], STOCK[field] / CLOSE[0], rtol=1e-5)
    np.testing.assert_allclose(panel.fields["volume"][:, 0], STOCK["volume"] * CLOSE[0], rtol=1e-5)
    assert ("vwap" in panel.fields) == (
        name.split("/")[0].split()[0] in ("jquants", "baostock", "tushare", "akshare", "tdx")
    )
    if "vwap" in panel.fields:
        np.testing.assert_allclose(panel.fields["vwap"][:, 0], (CLOSE + 0.01) / CLOSE[0], rtol=1e-5)


def scaled(frame, scale=1, shift=0):
    return frame.assign(symbol="AAA", **{name: (frame[name] * scale - shift).round(3) for name in PRICES})


def test_a_small_dividend_beside_a_raw_amount_gives_no_vwap():
    assert "vwap" not in panel_from(scaled(STOCK, np.where(np.arange(300) < 100, 0.994, 1))).fields


def test_raw_volume_beside_adjusted_prices_does_not_tell_of_a_later_split():
    panel = panel_from(scaled(RAW, SHARES / 2))
    np.testing.assert_allclose((panel.fields["close"] * panel.fields["volume"])[:, 0], STOCK["amount"], rtol=0.01)


def test_lots_and_shares_may_differ_by_stock():
    bars = pd.concat([STOCK.assign(symbol="A"), STOCK.assign(symbol="B", volume=STOCK["volume"] / 100)])
    for values in panel_from(bars).fields.values():
        np.testing.assert_allclose(values[:, 0], values[:, 1], rtol=1e-6)


def test_a_missing_row_is_not_taken_for_an_ex_date():
    bars = pd.concat([LOTS.assign(symbol="A").drop(index=range(50, 53)), LOTS.assign(symbol="B")]).rename(
        columns={"before": "pre_close"}
    )
    close = panel_from(bars).fields["close"]
    assert close[-1, 0] == close[-1, 1]


@pytest.mark.parametrize(
    ("bars", "problem"),
    [
        (scaled(RAW), "unadjusted.*like a split: 1 .AAA on 2021-08-02, -50%.*adj_factor"),
        (
            scaled(STOCK, np.where(SHARES == 1, 1, 0.8)).drop(columns="amount").assign(symbol="600000.SH"),
            "unadjusted.*price limit",
        ),
        (scaled(RAW).assign(adj_factor=1.0), "unadjusted"),
        (scaled(STOCK, shift=np.where(SHARES == 1, 1.5, 0.5)), "subtracting.*further than amount / volume"),
    ],
)
def test_prices_that_would_mislead_are_refused_with_the_remedy(bars, problem):
    with pytest.raises(InputError, match=problem):
        panel_from(bars)
    assert len(read_market(DataParams(check_adjustment=False), bars).bars) == 300


def test_negative_prices_are_refused_as_subtracted():
    with pytest.raises(InputError, match="subtracting.*negative"):
        panel_from(scaled(STOCK, shift=15))


def test_a_crash_is_not_taken_for_a_split():
    crashed = scaled(RAW).assign(volume=np.where(np.arange(300) == 150, 3e7, 1e6)).drop(columns="amount")
    assert panel_from(crashed).fields["close"][-1, 0] == pytest.approx(CLOSE[-1] / CLOSE[0] / 2)


def test_wild_prices_are_not_taken_for_splits():
    assert len(panel_from(scaled(STOCK[:20], 2.0 ** np.arange(20)).drop(columns="amount")).dates) == 20


def test_every_real_export_loads_or_is_refused_for_its_known_fault(real_data):
    folder = real_data / "vendor_files"
    for path in [*folder.glob("[!q]*/*"), *folder.glob("qlib*")]:
        options = {"encoding": "gbk"} if "gbk" in str(path) else {}
        if fault := {"akshare": "subtracting", "qlib_bin_amount": "unadjusted"}.get(
            path.relative_to(folder).parts[0].removesuffix("_bom")
        ):
            with pytest.raises(InputError, match=fault):
                panel_from(path, **options)
            continue
        close = panel_from(path, **options).fields["close"]
        assert len(close) > 100
        assert np.nanquantile(np.abs(np.diff(np.log(close), axis=0)), 0.99) < 0.15, path


def test_real_prices_adjusted_by_multiplying_are_let_through_and_raw_ones_are_not(real_data):
    bars = pd.read_parquet(real_data / "cn/bars.parquet", filters=[("symbol", "<", "SH600200")])
    factor = bars.pop("adj_factor")
    factor /= factor.groupby(bars["symbol"], observed=True).transform("last")
    assert "vwap" not in panel_from(bars.assign(**{name: (bars[name] * factor).round(2) for name in PRICES})).fields
    with pytest.raises(InputError, match="unadjusted"):
        panel_from(bars)
