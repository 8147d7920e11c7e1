"""Trading days, and limit prices."""

from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from alphaloom.errors import InputError
from alphaloom.live import calendar
from alphaloom.live.calendar import Calendar
from alphaloom.live.schedule import is_rebalance
from alphaloom.live.tickets import limit_prices
from tests.builders import panel_of


def panel_on(dates, rules="none", symbols=("A",), **more):
    panel = panel_of(close=np.ones((len(dates), len(symbols))))
    return replace(panel, dates=np.array(dates, "datetime64[D]"), rules=rules, symbols=symbols, **more)


@pytest.mark.parametrize(
    ("rules", "today", "tomorrow", "weekly", "monthly"),
    [
        ("cn", "2024-02-08", "2024-02-19", True, False),
        ("cn", "2024-09-30", "2024-10-08", True, True),
        ("cn", "2024-12-31", "2025-01-02", False, True),
        ("us", "2024-03-28", "2024-04-01", True, True),
        ("jp", "2024-05-02", "2024-05-07", True, False),
        ("none", "2024-03-28", "2024-03-29", False, False),
    ],
)
def test_the_exchanges_holidays_decide_what_tomorrow_is(rules, today, tomorrow, weekly, monthly):
    panel = panel_on([today], rules)
    found = Calendar.around(panel, 0)
    assert str(found.tomorrow) == tomorrow
    assert [is_rebalance(found, panel.dates, every, []) for every in ("weekly", "monthly")] == [weekly, monthly]


def test_past_the_known_holidays_weekdays_stand_in(caplog):
    assert str(Calendar.around(panel_on(["2090-01-06"], "cn"), 0).tomorrow) == "2090-01-09"
    assert "upgrade exchange_calendars" in caplog.text


def test_the_last_known_december_keeps_its_exchange():
    from exchange_calendars.exchange_calendar_xshg import XSHGExchangeCalendar

    today = np.busday_offset(f"{XSHGExchangeCalendar.bound_max().year}-12-20", 0, roll="backward")
    assert Calendar.around(panel_on([today], "cn"), 0).name == "XSHG"


def test_a_rebalance_that_an_unforeseen_holiday_hid_is_made_up():
    panel = panel_on(["2024-03-28", "2024-04-01"])
    account = SimpleNamespace(trade_date=np.datetime64("2024-03-29").item())
    thursday = SimpleNamespace(date=panel.dates[0].item(), kind="hold", account=account)
    assert is_rebalance(Calendar.around(panel, 1), panel.dates, "weekly", [thursday])
    assert not is_rebalance(Calendar.around(panel, 1), panel.dates, "weekly", [])


def test_with_no_exchange_bars_are_stale_once_the_next_weekday_is_over(monkeypatch):
    friday = Calendar.around(panel_on(["2024-05-17"]), 0)
    monkeypatch.setattr(calendar, "current_time", lambda: datetime(2024, 5, 20, 6, tzinfo=UTC))
    friday.require_current()
    monkeypatch.setattr(calendar, "current_time", lambda: datetime(2024, 5, 21, 12, tzinfo=UTC))
    with pytest.raises(InputError, match="stale.*--date 2024-05-17"):
        friday.require_current()


@pytest.mark.parametrize(
    ("rules", "symbol", "is_st", "price", "band", "limits"),
    [
        ("auto", "SH600000", 0, 5.35, 0.05, [5.61, 5.09]),
        ("auto", "SH600000", 0, 5.35, 0.3, [5.89, 4.82]),
        ("auto", "SH600000", 1, 10.0, 0.3, [10.5, 9.5]),
        ("auto", "BJ830799", 0, 17.09, 0.5, [22.21, 11.97]),
        ("auto", "SH510300", 0, 3.512, 0.01, [3.547, 3.477]),
        ("jp", "7203", 0, 2950.0, 0.05, [3095, 2803]),
        ("us", "AAPL", 0, 189.875, 0, [189.88, 189.87]),
    ],
)
def test_a_limit_price_lies_on_a_tick_within_the_band_and_the_daily_limit(rules, symbol, is_st, price, band, limits):
    panel = panel_on(["2024-05-17"], rules, (symbol,), quotes={"is_st": np.full((1, 1), is_st)})
    stocks, sides = np.zeros(2, int), np.array([1.0, -1.0])
    assert (
        limit_prices(panel, 0, np.datetime64("2024-05-20"), stocks, np.full(2, price), sides, band).tolist() == limits
    )
