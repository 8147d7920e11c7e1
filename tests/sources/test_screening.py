import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources import read_market
from tests.builders import assert_same_panel, bars_of, findings_in, panel_from, small_bars


def test_the_demo_market_is_clean():
    assert findings_in(small_bars()) == {}


def test_a_stray_row_on_a_holiday_makes_no_trading_day():
    bars = bars_of({f"S{number}": [10] * 10 for number in range(300)})
    with_stray = pd.concat([bars, bars.iloc[:1].assign(date=pd.Timestamp("2020-01-04"))])
    assert_same_panel(panel_from(with_stray), panel_from(bars))
    assert "S0 on 2020-01-04" in " ".join(read_market(DataParams(), with_stray).finding_notes)


def test_a_bar_without_volume_is_a_suspension():
    panel = panel_from(bars_of({"A": [10] * 5, "B": [10] * 5}, volume={"A": [5, 0, np.nan, 0, 5]}))
    assert panel.traded[:, 0].tolist() == [True, False, False, False, True]
    assert all(np.isnan(values[1:4, 0]).all() for values in panel.fields.values())


def test_a_repeated_row_is_kept_once_and_a_conflicting_one_is_refused():
    bars = bars_of({"A": [10, 11], "B": [5, 6]})
    assert_same_panel(panel_from(pd.concat([bars, bars.iloc[:1]])), panel_from(bars))
    with pytest.raises(InputError, match="column volume; A on 2020-01-01"):
        panel_from(pd.concat([bars, bars.iloc[:1].assign(volume=7)]))


def test_the_newest_day_stays_in_the_calendar_however_few_stocks_it_has():
    bars = bars_of({f"S{number}": [10] * (11 if number == 0 else 10) for number in range(300)})
    assert panel_from(bars).traded.sum(axis=1).tolist()[-2:] == [300, 1]


def test_one_conflict_among_very_many_rows_costs_only_that_bar():
    bars = bars_of({f"S{number:03d}": [10] * 1001 for number in range(100)})
    traded = panel_from(pd.concat([bars, bars.iloc[[5]].assign(volume=7)])).traded
    assert np.argwhere(~traded).tolist() == [[5, 0]]


@pytest.mark.parametrize(
    ("column", "value"), [("close", -1), ("open", np.nan), ("high", 0.001), ("volume", -5), ("adj_factor", 0)]
)
def test_a_few_bad_bars_are_set_aside_and_many_stop_the_run(column, value):
    bars = small_bars()
    bars.loc[[100, 2000], column] = value
    assert panel_from(bars).traded.sum() == panel_from(small_bars()).traded.sum() - 2

    bars.loc[::10, column] = value
    with pytest.raises(InputError, match=r"bad bars.*column \w+.*; DEMO0000 on 20\d\d-"):
        panel_from(bars)


def test_an_all_missing_column_is_refused():
    with pytest.raises(InputError, match="column close"):
        panel_from(small_bars().assign(close=np.nan))


def test_a_few_stocks_that_are_bad_throughout_refuse_no_file():
    bars = small_bars().astype({"symbol": str}).query("symbol < 'DEMO0010'")
    spoilt = bars["symbol"] < "DEMO0002"
    negative = bars.assign(**{name: bars[name] - 1000 * spoilt for name in ("open", "high", "low", "close")})
    assert_same_panel(panel_from(negative), panel_from(bars[~spoilt]))


def test_missing_months_are_named_as_such():
    bars = small_bars()
    with pytest.raises(InputError, match="no dates between 2018-12-31 and 2020-01-01"):
        panel_from(bars[bars["date"].dt.year != 2019])
