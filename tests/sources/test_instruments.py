import pytest

from alphaloom.params import DataParams
from alphaloom.sources.market import read_market
from tests.builders import bars_of


def read(symbols, **data):
    market = read_market(DataParams(**data), bars_of({symbol: [10, 10.1] for symbol in symbols}))
    return set(market.bars["symbol"].cat.categories), " ".join(market.notes)


def test_indices_funds_and_bonds_are_left_out_and_counted():
    stocks = {"sz.000001", "600000.SH", "BJ920001", "688001.XSHG", "SZ300750", "AAPL", "BRK.B"}
    indices = {"sh.000001", "000300.XSHG", "399006.SZ", "BJ899050", "H00300.CSI", "^GSPC", ".SPX", "SPX Index"}
    others = {"510300.SS", "SZ159915", "SPY", "113050.SH"}
    kept, notes = read(stocks | indices | others)
    assert kept == stocks
    assert all(count in notes for count in ("8 indices", "3 funds", "1 bond"))
    assert read(stocks | indices, stocks_only=False)[0] == stocks | indices


@pytest.mark.parametrize(("market", "kept"), [("auto", {"005930", "510300", "399001"}), ("cn", {"005930"})])
def test_bare_codes_have_chinese_kinds_only_in_china(market, kept):
    assert read(["005930", "510300", "399001"], market=market)[0] == kept


@pytest.mark.parametrize("funds", [{"510300.SH", "159915.SZ"}, {"SPY", "QQQ", "ARKK"}])
def test_a_file_of_funds_is_kept(funds):
    assert read({*funds, "^GSPC"})[0] == funds
