import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources import read_market
from tests.builders import assert_same_panel, bars_of, findings_in, panel_from
from tests.sources.deliveries import DATES, PRICES, Vendor, true_market

_TRUTH = true_market(0)
_TRUTH.split[:], _TRUTH.dividend[:] = 1, 1
CALM = Vendor(_TRUTH).table().query("symbol >= 'S10'").reset_index(drop=True)


def changed(start, stop=None, price=1.0, volume=1.0, columns=PRICES, bars=CALM, symbol="S10"):
    rows = (bars["symbol"] == symbol) & bars["date"].isin(DATES[start:stop])
    scales = dict.fromkeys(columns, price) | {"volume": volume}
    return bars.assign(**{name: bars[name] * np.where(rows, scale, 1) for name, scale in scales.items()})


def move(bars, day, **options):
    close = panel_from(bars, **options).fields["close"][:, 0]
    return close[day] / close[day - 1]


@pytest.mark.parametrize(
    ("bars", "found"),
    [
        (changed(50, price=1 / 2, volume=2), {"missed_splits": 1}),
        (changed(50, price=2 / 3, volume=1.5), {"missed_splits": 1}),
        (changed(50, price=10, volume=1 / 10), {"missed_splits": 1}),
        (changed(159, price=1 / 5, volume=5), {"missed_splits": 1}),
        (changed(50, price=1 / 100), {"unit_changes": 1}),
        (changed(50, 53, price=100), {"unit_changes": 2}),
        (changed(159, price=100), {"unit_changes": 1}),
        (changed(50, price=10), {"unit_changes": 1}),
    ],
)
def test_a_split_or_a_change_of_unit_is_put_right_exactly(bars, found):
    assert findings_in(bars) == found
    assert_same_panel(panel_from(bars), panel_from(CALM))


@pytest.mark.parametrize(
    "bars",
    [
        changed(50, 51, price=1.5),
        changed(50, 51, price=1 / 7),
        changed(50, 51, price=3, columns=["close", "high"]),
        changed(50, 51, price=10, columns=["high"]),
        changed(50, 51, price=1 / 100, columns=["open", "low"]),
    ],
)
def test_a_spike_is_set_aside(bars):
    assert findings_in(bars) == {"spikes": 1}
    assert_same_panel(panel_from(bars), panel_from(changed(50, 51, volume=0)))


@pytest.mark.parametrize("ratio", [0.1, 0.2, 0.5, 0.67, 1.5, 2, 4])
def test_news_stays_even_at_the_ratio_of_a_split(ratio):
    bars = changed(50, 51, volume=30, bars=changed(50, price=ratio))
    assert move(bars, 50) == pytest.approx(ratio * move(CALM, 50))


def test_a_fall_of_the_whole_market_that_is_undone_next_day_stays():
    fallen = CALM.assign(**{name: CALM[name] * np.where(CALM["date"] == DATES[50], 0.72, 1) for name in PRICES})
    assert findings_in(fallen) == {}


def test_a_big_move_alone_is_kept_and_listed():
    assert findings_in(bars_of({"A": [10, 20.2, 5], "B": [10] * 3}, adj_factor=1.0)) == {"large_moves": 2}


@pytest.mark.parametrize("factor", [changed(50, price=4), changed(50, 51, price=1.03), changed(50, 60, price=0.8)])
def test_a_false_factor_jump_reaches_no_price(factor):
    bars = CALM.assign(adj_factor=2 * factor["close"] / CALM["close"])
    assert_same_panel(panel_from(bars, prices="raw"), panel_from(CALM))
    assert_same_panel(panel_from(bars), panel_from(CALM))


@pytest.mark.parametrize("day", [49, 51, 55])
def test_a_factor_that_steps_on_the_wrong_day_is_moved(day):
    factor = changed(day, price=2)["close"] / CALM["close"]
    panel = panel_from(changed(50, price=1 / 2, volume=2).assign(adj_factor=factor), prices="raw")
    assert_same_panel(panel, panel_from(CALM))


def test_an_a_share_that_opens_past_its_limit_has_an_event_missing():
    bars = changed(50, price=1 / 1.2).replace("S10", "600000")
    assert findings_in(bars) == {}
    assert findings_in(bars, market="cn") == {"gaps_past_limit": 1}
    assert move(bars, 50, market="cn") == pytest.approx(move(CALM, 50), abs=0.02)


def test_a_reused_ticker_pays_no_one_the_gap_and_a_long_suspension_does():
    bars = changed(100, price=22.3, volume=3)
    away = (bars["symbol"] == "S10") & bars["date"].isin(DATES[40:100])
    assert findings_in(bars[~away]) == {"reused_tickers": 1}
    scores = CALM[["date", "symbol"]].assign(score=CALM["symbol"] == "S10")
    result = api.backtest(scores.astype({"score": float}), bars[~away], top_k=1, delist_after=1000)
    assert result.daily[["return", "benchmark_return"]].abs().max().max() < 0.1

    close = panel_from(bars.assign(volume=bars["volume"].mask(away, 0))).fields["close"][:, 0]
    assert close[100] / close[39] > 15


def corrected(tmp_path, bars, text):
    (tmp_path / "corrections.csv").write_text(text)
    return panel_from(bars, corrections=tmp_path / "corrections.csv")


def test_the_findings_are_a_file_that_overrules_the_checks_once_edited(cli, tmp_path):
    bars = changed(80, 81, price=3, bars=changed(50, price=1 / 2, volume=2))
    bars = changed(30, 31, volume=30, symbol="S11", bars=changed(30, price=0.25, symbol="S11", bars=bars))
    bars.to_csv("bars.csv", index=False)
    cli("validate", "--data", "bars.csv", "--out", "findings.csv")
    listed = (tmp_path / "findings.csv").read_text()
    assert pd.read_csv("findings.csv").drop(columns="move").to_numpy().tolist() == [
        ["S10", "2021-03-15", "missed_splits", "repair"],
        ["S10", "2021-04-26", "spikes", "set_aside"],
        ["S11", "2021-02-15", "large_moves", "keep"],
    ]
    assert_same_panel(corrected(tmp_path, bars, listed), panel_from(bars))

    as_given = corrected(tmp_path, bars, listed.replace("repair", "keep").replace("set_aside", "Keep"))
    given = bars.pivot(index="date", columns="symbol", values="close")
    np.testing.assert_allclose(as_given.fields["close"], given / given.iloc[0], rtol=1e-6)
    as_split = corrected(tmp_path, bars, listed.replace("keep", "repair"))
    np.testing.assert_allclose(as_split.fields["close"][:, 1], panel_from(CALM).fields["close"][:, 1], rtol=1e-6)


def test_a_correction_sets_any_bar_aside_and_settles_a_conflict(tmp_path):
    twice = pd.concat([CALM, CALM.iloc[:1].assign(volume=7)])
    panel = corrected(tmp_path, twice, "symbol,date,action\ns10,2021-01-04,set aside\n")
    assert np.argwhere(~panel.traded).tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("row", "problem"),
    [("spikes,ignore", "should be one of keep"), ("spike,keep", "did you mean spikes"), ("bad_low,keep", "themselves")],
)
def test_a_correction_that_cannot_be_followed_is_refused(tmp_path, row, problem):
    with pytest.raises(InputError, match=f"S10 on 2021-01-05.*{problem}"):
        corrected(tmp_path, CALM, f"symbol,date,finding,action\nS10,2021-01-05,{row}\n")


def test_the_known_false_factors_in_real_data_are_undone(real_data):
    panel = panel_from(real_data / "cn/bars.parquet")
    for symbol, day in {"SZ000001": "2020-12-31", "SZ302132": "2025-02-18", "SZ001914": "2019-06-06"}.items():
        row, stock = panel.days_between(day, day).start, panel.symbols.index(symbol)
        close = panel.fields["close"][:, stock]
        assert abs(close[row] / close[panel.last_traded[row - 1, stock]] - 1) < 0.11


@pytest.mark.parametrize("market", ["us", "jp"])
def test_no_real_move_is_taken_for_a_fault(real_data, market):
    findings = read_market(DataParams(), real_data / market / "bars.parquet").findings
    assert set(findings["finding"]) <= {"large_moves", "open_outside_range", "close_outside_range", "stray_rows"}
