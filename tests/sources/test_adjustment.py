import numpy as np
import pandas as pd
import pytest

from alphaloom.params import DataParams
from alphaloom.sources import read_market
from tests.builders import assert_same_panel, bars_of, panel_from, small_bars


@pytest.mark.parametrize(("volume", "amount"), [(100, 1000), (1, 1000), (100, 1), (1, 1)])
def test_the_factor_adjusts_prices_volume_and_vwap_in_any_units(volume, amount):
    bars = bars_of({"A": [10, 10]}, volume=volume, amount=amount, adj_factor=0.5)
    panel = panel_from(bars)
    # Close 5, volume 200 and vwap 5, then rebased by the first close.
    assert [panel.fields[name][1, 0] for name in ("close", "volume", "vwap")] == pytest.approx([5 / 5, 200 * 5, 5 / 5])
    assert panel.quotes["close"][1, 0] == 10


def test_a_split_leaves_adjusted_prices_and_volume_level():
    panel = panel_from(bars_of({"A": [10, 5]}, volume={"A": [100, 200]}, adj_factor={"A": [1, 2]}))
    assert panel.fields["close"][:, 0].tolist() == [1, 1]
    assert panel.fields["volume"][:, 0].tolist() == [1000, 1000]


def test_an_adjusted_close_gives_the_same_panel_as_a_factor():
    bars = small_bars()
    with_close = bars.assign(adj_close=bars["close"] * bars["adj_factor"]).drop(columns="adj_factor")
    assert_same_panel(panel_from(with_close), panel_from(bars))


def test_adjusted_prices_beside_a_raw_amount_give_no_vwap():
    bars = small_bars()
    adjusted = bars.assign(**{name: bars[name] * bars["adj_factor"] * 0.7 for name in ("open", "high", "low", "close")})
    market = read_market(DataParams(), adjusted.drop(columns="adj_factor"))
    assert "vwap" not in market.bars
    assert "$vwap is left out" in " ".join(market.notes)


def test_a_later_split_changes_no_earlier_value():
    bars = small_bars().drop(columns="amount")
    factor = bars.pop("adj_factor")
    bars = bars.assign(**{name: bars[name] * factor for name in ("open", "high", "low", "close")})
    split = np.where(bars["symbol"] == "DEMO0001", 2, 1)
    readjusted = bars.assign(
        volume=bars["volume"] * split,
        **{name: bars[name] / split for name in ("open", "high", "low", "close")},
    )
    assert_same_panel(panel_from(readjusted), panel_from(bars))


def test_row_order_changes_nothing():
    assert_same_panel(panel_from(small_bars().sample(frac=1, random_state=0)), panel_from(small_bars()))


def test_appended_days_leave_the_earlier_ones_as_they_were():
    bars = bars_of({"A": [10, 11, None, 12], "B": [5, 6, 7, 8]})
    early, whole = panel_from(bars[bars["date"] <= "2020-01-02"]), panel_from(bars)
    assert_same_panel(whole.until(2), early)
    np.testing.assert_allclose(whole.fields["close"][:, 0], [1, 1.1, np.nan, 1.2])


def test_membership_follows_its_spans_under_any_spelling():
    bars = bars_of({symbol: [10] * 6 for symbol in ("600000.SH", "000001.SZ", "300750.SZ")})
    spans = [
        ("SH600000", "2019-01-01", "2020-01-03"),
        ("sz.000001", "2020-01-06", None),
        ("300750", "2020-01-01", "2020-01-03"),
        ("300750", "2020-01-02", "2020-01-06"),
    ]
    panel = panel_from(bars, pd.DataFrame(spans, columns=["symbol", "start", "end"]))
    member = dict(zip(panel.symbols, panel.member.T.astype(int).tolist(), strict=True))
    assert member == {
        "600000.SH": [1, 1, 1, 0, 0, 0],
        "000001.SZ": [0, 0, 0, 1, 1, 1],
        "300750.SZ": [1, 1, 1, 1, 0, 0],
    }
