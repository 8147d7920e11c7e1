import numpy as np
import pytest

from alphaloom.market.a_shares import widest_limits
from alphaloom.market.symbols import market_of, match_symbols


@pytest.mark.parametrize(
    ("symbols", "setting", "market"),
    [
        (["600000", "000001"], "auto", "none"),
        (["005930.KS", "500325.BSE"], "auto", "none"),
        (["600000", "000001"], "cn", "cn"),
        (["sh.600000", "000001.XSHE", "AAPL"], "auto", "cn"),
        (["600000 CH Equity"], "auto", "cn"),
        (["SH600000"], "none", "none"),
    ],
)
def test_six_digits_alone_never_mean_china(symbols, setting, market):
    assert market_of(symbols, setting) == market


@pytest.mark.parametrize(
    ("setting", "limits"),
    [("auto", [np.inf, 0.2, np.inf]), ("cn", [0.1, 0.2, np.inf]), ("none", [np.inf] * 3)],
)
def test_price_limits_are_only_chinas(setting, limits):
    np.testing.assert_allclose(widest_limits(["090010", "SZ300001", "AAPL"], setting), limits)


def test_spellings_match_across_files():
    known = ["SH600000", "001690", "0700.HK", "SZ000001", "SH000001", "0012345678", "BRK.B"]
    spellings = ["600000", "1690", "00700.hk", "1", "000001.SS", "12345678", "brk-b", "16900"]
    assert match_symbols(spellings, known).tolist() == [0, 1, 2, 3, 4, 5, 6, -1]
