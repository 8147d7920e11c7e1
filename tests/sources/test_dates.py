"""Unix times, time zones, Taiwan's years, `data.date_format`, and bars that are not daily."""

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources.benchmark import read_benchmark
from alphaloom.sources.columns import BARS
from alphaloom.sources.members import read_members
from alphaloom.sources.signals import read_scores
from alphaloom.sources.tables import read_table

DAYS = pd.bdate_range("2023-03-01", "2023-04-28")  # across both changes to summer time


def bars_on(dates, symbol="AAA"):
    prices = dict.fromkeys(["open", "high", "low", "close"], 10.0)
    return pd.DataFrame({"date": dates, "symbol": symbol, **prices, "volume": 100})


def in_utc(zone, clock="00:00", days=DAYS):
    return (days + pd.Timedelta(f"{clock}:00")).tz_localize(zone).tz_convert("UTC")


@pytest.fixture
def days_of(tmp_path):
    def days_of(bars, suffix=".csv", **options):
        path = tmp_path / f"bars{suffix}"
        if suffix:
            getattr(bars, f"to_{suffix[1:]}")(path, index=False)
        return read_table(path if suffix else bars, BARS, DataParams(**options))["date"].tolist()

    return days_of


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ""])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("kind", [int, float])
def test_unix_times_in_any_unit(days_of, unit, kind, suffix):
    times = in_utc("America/New_York", "09:30").as_unit(unit).asi8.astype(kind)
    assert days_of(bars_on(times), suffix) == list(DAYS)


def test_unix_times_from_before_1970(days_of):
    days = pd.bdate_range("1969-11-03", "1977-01-31")
    assert days_of(bars_on(days.as_unit("ms").asi8)) == list(days)


def test_one_mistyped_number_changes_no_other_date(days_of):
    with pytest.raises(InputError, match="'202304288' is not a date"):
        days_of(bars_on([*DAYS[:-1].strftime("%Y%m%d"), "202304288"]))
    with pytest.raises(InputError, match="16826400000 is not in the unit"):
        days_of(bars_on([*DAYS[:-1].as_unit("s").asi8, 16826400000]))


def test_a_date_and_time_in_digits_is_no_unix_time(days_of):
    assert days_of(bars_on(DAYS.strftime("%Y%m%d1500"))) == list(DAYS)


EXCHANGES = {
    "Pacific/Auckland": ("10:00", "16:45"),
    "Australia/Sydney": ("10:00", "16:00"),
    "Asia/Tokyo": ("09:00", "15:00"),
    "Asia/Shanghai": ("09:30", "15:00"),
    "Asia/Kolkata": ("09:15", "15:30"),
    "Europe/Moscow": ("10:00", "19:00"),
    "Europe/Berlin": ("09:00", "17:00"),
    "Europe/London": ("08:00", "16:00"),
    "America/New_York": ("09:30", "16:00"),
}


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ""])
def test_midnights_opens_and_closes_of_all_exchanges_in_one_table_keep_their_days(days_of, suffix):
    stocks = [(zone, clock) for zone, clocks in EXCHANGES.items() for clock in ("00:00", *clocks)]
    bars = pd.concat(bars_on(in_utc(*stock), f"S{number}") for number, stock in enumerate(stocks))
    assert days_of(bars, suffix) == list(DAYS) * len(stocks)


@pytest.mark.parametrize(("zone", "clock"), [("Asia/Shanghai", "00:00"), ("America/New_York", "16:00")])
@pytest.mark.parametrize("count", range(1, 7))
def test_a_few_days_are_read_as_many_are(days_of, zone, clock, count):
    assert days_of(bars_on(in_utc(zone, clock)[:count])) == list(DAYS[:count])


def test_stamps_that_lost_or_kept_their_zone(days_of):
    assert days_of(bars_on(in_utc("Asia/Tokyo").tz_localize(None))) == list(DAYS)
    assert days_of(bars_on(in_utc("Asia/Tokyo").as_unit("s").asi8)) == list(DAYS)
    assert days_of(bars_on(DAYS + pd.Timedelta(hours=15))) == list(DAYS)
    assert days_of(bars_on(DAYS.tz_localize("Asia/Tokyo")), ".parquet") == list(DAYS)
    sunday_to_thursday = DAYS - pd.Timedelta(days=1)
    assert days_of(bars_on(in_utc("Asia/Riyadh", days=sunday_to_thursday))) == list(sunday_to_thursday)


def test_scores_for_fridays_are_not_moved_to_thursdays():
    fridays = DAYS[DAYS.day_of_week == 4]
    scores = pd.DataFrame({"date": in_utc("Europe/Berlin", days=fridays), "symbol": "AAA", "score": 1.0})
    assert read_scores(scores, DataParams())["date"].tolist() == list(fridays)


def in_roc_years(days, rest="/%m/%d"):
    return bars_on([f"{day.year - 1911}{day.strftime(rest)}" for day in days])


@pytest.mark.parametrize("rest", ["/%m/%d", "%m%d", "年%m月%d日"])
def test_taiwans_years(days_of, rest):
    days = pd.bdate_range("2010-12-20", "2011-01-20")
    assert days_of(in_roc_years(days, rest)) == list(days)


@pytest.mark.parametrize("order", [None, "ymd"])
def test_the_year_99_needs_the_setting(days_of, order):
    days = pd.bdate_range("2010-03-01", "2010-05-20")
    with pytest.raises(InputError, match="1999 or.*2010; set data.date_format"):
        days_of(in_roc_years(days), date_order=order)
    assert days_of(in_roc_years(days), date_format="roc") == list(days)
    assert days_of(in_roc_years(days), date_format="%y/%m/%d")[0] == pd.Timestamp("1999-03-01")


@pytest.mark.parametrize("pattern", ["%d%m%Y", "%y%m%d", "%Y-%j", "%d%m%Y%H%M", "%Y-%d-%m"])
def test_a_date_format(days_of, pattern):
    assert days_of(bars_on(DAYS.strftime(pattern)), date_format=pattern) == list(DAYS)


def test_other_files_need_not_use_the_date_format():
    spans = pd.DataFrame({"symbol": ["A", "B"], "start": ["2023-03-01"] * 2, "end": ["2023-04-03", ""]})
    assert read_members(spans, DataParams(date_format="%d%m%Y"))["end"][0] == pd.Timestamp("2023-04-03")


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("%d%m%Y", "is %d%m%Y, but the dates are written like 01.03.2023"),
        ("roc", "is roc, but the dates"),
        ("%m.%d.%Y", "'13.03.2023' does not fit data.date_format"),
        ("%d.%m", "a year, month and day"),
        ("DD.MM.YYYY", "a year, month and day"),
        ("%d%d%Q", "a year, month and day"),
    ],
)
def test_a_date_format_that_does_not_fit_is_refused(days_of, pattern, problem):
    with pytest.raises(InputError, match=problem):
        days_of(bars_on(DAYS.strftime("%d.%m.%Y")), date_format=pattern)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        ("W-FRI", "weekly"),
        ("BME", "monthly"),
        ("MS", "monthly"),
        ("QE", "quarterly"),
        ("h", "hourly"),
        ("5min", "5 min"),
    ],
)
def test_bars_that_are_not_daily_are_refused_by_their_frequency(days_of, step, name):
    dates = pd.date_range("2020-01-01", periods=60, freq=step)
    with pytest.raises(InputError, match=name):
        days_of(pd.concat([bars_on(dates), bars_on(dates, "BBB")]))


def test_weeks_that_end_on_each_stocks_own_day_are_weekly(days_of):
    weeks = [pd.date_range("2020-01-01", periods=30, freq=f"W-{day}") for day in ("MON", "TUE", "WED", "THU", "FRI")]
    with pytest.raises(InputError, match="weekly"):
        days_of(pd.concat(bars_on(dates, f"S{number}") for number, dates in enumerate(weeks)))


def test_times_in_a_column_of_their_own(days_of):
    assert days_of(bars_on(DAYS).assign(time="000000")) == list(DAYS)
    bars = pd.concat(bars_on(DAYS).assign(time=time) for time in ("1000", "1100", "1200"))
    with pytest.raises(InputError, match="intraday .about 3 a day"):
        days_of(bars.drop(columns="symbol"))


@pytest.mark.parametrize("seed", range(20))
def test_a_stock_that_seldom_trades_is_not_weekly(days_of, seed):
    rng = np.random.default_rng(seed)
    days = pd.bdate_range("2020-01-01", periods=600)
    days = days[rng.random(len(days)) < rng.uniform(0.04, 0.5)]
    assert days_of(bars_on(days), "") == list(days)


def test_scores_and_benchmarks_may_have_any_frequency():
    monthly = bars_on(pd.date_range("2020-01-01", periods=12, freq="BME")).assign(score=1.0)
    assert len(read_scores(monthly, DataParams())) == len(read_benchmark(DataParams(), monthly)) == 12
