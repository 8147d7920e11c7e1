"""However one true market is delivered, and whatever faults are planted in it, its returns come out the same."""

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from tests.builders import findings_in, panel_from
from tests.sources.deliveries import CONVENTIONS, CRASHED, DATES, SYMBOLS, Vendor, true_market, with_faults

RAW_PRICES = {"factor", "forward factor", "divisor", "event multiplier", "event divisor", "factor on its days only"}
RAW_PRICES |= {"adjusted close", "previous close", "dividends and splits", "splits as zipline has them"}
RAW_PRICES |= {"every column", "adjusted volume", "raw close"}


def assert_true_returns(panel, truth):
    """Over each stock's own bars, since one that was set aside leaves a return over two days."""
    got = pd.DataFrame(panel.fields["close"], dtype=float)
    true = pd.DataFrame(truth.prices["close"]).where(got.notna())
    np.testing.assert_allclose(*(closes / closes.ffill().shift() for closes in (got, true)), rtol=1e-3)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_every_convention_gives_the_true_returns_and_traded_value(convention):
    truth = true_market(100)
    vendor = Vendor(truth)
    panel = panel_from(vendor.deliver(convention))
    assert panel.traded.all()
    assert_true_returns(panel, truth)
    # Volume that is adjusted for splits alone leaves out two dividends of up to 3% each.
    np.testing.assert_allclose(panel.fields["close"] * panel.fields["volume"], vendor.amount, rtol=0.11)
    assert panel.raw_prices == (convention in RAW_PRICES)
    if panel.raw_prices:
        np.testing.assert_allclose(panel.quotes["close"], vendor.raw["close"], rtol=1e-3)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("seed", range(101, 106))
def test_planted_faults_reach_no_return_and_real_crashes_stay(convention, seed):
    truth = true_market(seed)
    panel = panel_from(with_faults(truth, convention, seed))
    assert np.count_nonzero(~panel.traded) <= 1
    assert panel.traded[:, CRASHED].all()
    assert_true_returns(panel, truth)


@pytest.mark.parametrize("convention", [name for name in CONVENTIONS if name != "adjusted volume"])
def test_appended_days_change_no_earlier_value_or_account(convention):
    """A vendor's adjusted volume knows of later splits, so only those days can take them out of it."""
    bars, rng = with_faults(true_market(7), convention, 7), np.random.default_rng(0)
    scores = bars[["date", "symbol"]].assign(score=rng.random(len(bars)))
    whole = panel_from(bars)
    account = api.backtest(scores, whole, top_k=12, rebalance=5).daily
    for days in rng.choice(np.arange(60, len(DATES)), 3):
        early = panel_from(bars[bars["date"] <= DATES[days]])
        for name, values in early.fields.items():
            np.testing.assert_allclose(values[:days], whole.fields[name][:days], rtol=1e-6, err_msg=name)
        so_far = api.backtest(scores, early, top_k=12, rebalance=5).daily
        np.testing.assert_allclose(so_far["value"][:days], account["value"][:days], rtol=1e-6)
        np.testing.assert_allclose(so_far["benchmark_return"][:days], account["benchmark_return"][:days], atol=1e-6)


def mixed(truth, adjusted):
    """Raw prices with a factor, but for that many stocks, whose prices have been adjusted by it."""
    vendor = Vendor(truth)
    forward = np.where(np.arange(len(SYMBOLS)) >= len(SYMBOLS) - adjusted, vendor.factor / vendor.factor[-1], 1)
    return vendor.table(forward, forward, adj_factor=vendor.factor)


def test_mixed_evidence_is_refused_and_names_the_setting_that_decides():
    bars = mixed(true_market(1), adjusted=12)
    with pytest.raises(InputError, match="already adjusted by the adj_factor column.*data.prices"):
        panel_from(bars)
    assert panel_from(bars, prices="raw").raw_prices
    assert not panel_from(bars, prices="adjusted").raw_prices


def test_one_stock_on_another_convention_is_read_by_its_own_evidence():
    truth = true_market(2)
    truth.dividend[15::20, -1] = 1.04
    assert_true_returns(panel_from(mixed(truth, adjusted=1)), truth)


def test_data_factor_overrules_the_evidence():
    bars = Vendor(true_market(3)).deliver("factor")
    assert "false_factor_jumps" not in findings_in(bars, factor="multiplier")
    assert findings_in(bars, factor="divisor", prices="raw")["false_factor_jumps"] > 10


@pytest.mark.parametrize("setting", [{"prices": "raw"}, {"factor": "divisor"}, {"qlib_volume": "raw"}])
def test_a_setting_for_a_column_that_is_not_there_is_refused(setting):
    with pytest.raises(InputError, match=f"data.{next(iter(setting))} is "):
        panel_from(Vendor(true_market(3)).deliver("adjusted"), **setting)


@pytest.mark.parametrize("convention", ["factor", "event divisor", "dividends and splits", "previous close"])
def test_an_event_on_a_suspended_day_counts_on_the_next_bar(convention):
    truth = true_market(4)
    bars = Vendor(truth).deliver(convention)
    is_event = (truth.split * truth.dividend != 1) & (np.arange(len(SYMBOLS)) % 2 == 1)
    assert_true_returns(panel_from(bars.assign(volume=bars["volume"].mask(is_event.ravel(), 0))), truth)


@pytest.mark.parametrize("convention", ["event multiplier", "dividends and splits", "previous close"])
def test_an_event_on_a_repeated_row_counts_once(convention):
    truth = true_market(4)
    bars = Vendor(truth).deliver(convention)
    assert_true_returns(panel_from(pd.concat([bars, bars[(truth.split * truth.dividend != 1).ravel()]])), truth)


def test_a_later_column_has_the_events_that_an_earlier_one_lacks():
    truth = true_market(5)
    vendor = Vendor(truth)
    splits_only = vendor.raw["close"] * vendor.splits / vendor.splits[-1]
    assert_true_returns(panel_from(vendor.table(adj_close=splits_only, dividend=vendor.cash)), truth)
    assert_true_returns(panel_from(vendor.deliver("previous close").assign(adj_factor=1.0)), truth)


def test_a_trailing_dividend_on_every_row_is_no_ex_date():
    truth = true_market(5)
    assert_true_returns(panel_from(Vendor(truth).deliver("adjusted").assign(dividend=0.02), prices="raw"), truth)


def test_a_previous_close_that_is_never_ex_rights_hides_no_split():
    truth = true_market(6)
    truth.dividend[:] = 1
    vendor = Vendor(truth)
    bars = vendor.table(pre_close=vendor.previous.round(4))
    with pytest.raises(InputError, match="unadjusted.*data.prices"):
        panel_from(bars)
    assert_true_returns(panel_from(bars, prices="adjusted"), truth)


def test_an_adjusted_close_made_by_subtraction_is_refused():
    truth = true_market(8)
    truth.split[:] = 1
    vendor = Vendor(truth)
    with pytest.raises(InputError, match="subtracting.*as the raw close"):
        panel_from(vendor.table(adj_close=vendor.raw["close"] - 0.3 * vendor.raw["close"].min(axis=0)))
