import numpy as np
import pytest

from tests.builders import assert_same_panel, findings_in, panel_from
from tests.sources.deliveries import DATES, PRICES, Vendor, true_market

VENDOR = Vendor(true_market(0))
RAW = VENDOR.deliver("factor")
ADJUSTED = VENDOR.table(VENDOR.factor, VENDOR.factor, amount=VENDOR.amount)


@pytest.mark.parametrize("bars", [RAW, ADJUSTED])
@pytest.mark.parametrize("spoilt", ["symbol == 'S12' and date < '2021-05'", "date >= '2021-08-11'"])
def test_bad_amounts_cost_only_their_own_vwaps(bars, spoilt):
    rows = bars.eval(spoilt)
    panel, clean = panel_from(bars.assign(amount=bars["amount"].mask(rows, bars["amount"] * 3))), panel_from(bars)
    expected = np.where(rows.to_numpy().reshape(clean.member.shape), np.nan, clean.fields["vwap"])
    np.testing.assert_array_equal(panel.fields["vwap"], expected)
    np.testing.assert_array_equal(panel.fields["volume"], clean.fields["volume"])


def test_volume_may_change_from_shares_to_lots_midway():
    in_lots = RAW["volume"].where(RAW["date"] < DATES[70], RAW["volume"] / 100)
    assert_same_panel(panel_from(RAW.assign(volume=in_lots)), panel_from(RAW))


def test_one_stock_with_adjusted_prices_and_raw_volume_tells_of_no_later_split():
    before_split = np.where(ADJUSTED.eval("symbol == 'S12' and date < '2021-05'"), 1 / 4, 1)
    panel = panel_from(ADJUSTED.assign(volume=ADJUSTED["volume"] * before_split))
    np.testing.assert_allclose(panel.fields["volume"], panel_from(ADJUSTED).fields["volume"], rtol=0.02)


def test_adjusted_prices_beside_their_factor_and_a_raw_volume_tell_of_no_later_split():
    bars = VENDOR.deliver("adjusted, with raw volume").drop(columns="amount")
    assert findings_in(bars)["split_volumes"] > 5
    panel = panel_from(bars)
    np.testing.assert_allclose(panel.fields["close"] * panel.fields["volume"], VENDOR.amount, rtol=0.11)


def test_back_adjusted_a_shares_in_lots_and_thousands_load_with_their_traded_value():
    bars = VENDOR.deliver("back-adjusted").query("symbol > 'S20'").replace({"S21": "600000.SH", "S22": "600001.SH"})
    bars = bars.assign(vol=bars.pop("volume") / 100, amount=bars["amount"] / 1000).round(dict.fromkeys(PRICES, 2))
    panel = panel_from(bars.rename(columns={"symbol": "ts_code", "date": "trade_date"}))
    np.testing.assert_allclose(panel.fields["close"] * panel.fields["volume"], VENDOR.amount[:, 21:], rtol=0.05)
