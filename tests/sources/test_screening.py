import numpy as np
import pandas as pd
import pytest

from alphaloom.params import DataParams
from alphaloom.runtime.errors import InputError
from alphaloom.sources import Screening, read_market
from alphaloom.sources.expectations import run_suite
from tests.builders import assert_same_panel, bars_of, panel_from, small_bars


def screened(bars):
    return Screening(read_market(DataParams(), bars))


def found(bars):
    return {name: count for name, count in screened(bars).summary()["set_aside"].items() if count}


def test_the_demo_market_is_clean():
    assert found(small_bars()) == {}


def test_a_stray_row_on_a_holiday_makes_no_trading_day():  # D6
    bars = bars_of({f"S{number}": [10] * 10 for number in range(300)})
    with_stray = pd.concat([bars, bars.iloc[:1].assign(date=pd.Timestamp("2020-01-04"))])
    assert_same_panel(panel_from(with_stray), panel_from(bars))
    assert "S0 on 2020-01-04" in screened(with_stray).findings()[0]


def test_a_bar_without_volume_is_a_suspension():  # D7
    panel = panel_from(bars_of({"A": [10] * 5, "B": [10] * 5}, volume={"A": [5, 0, np.nan, 0, 5]}))
    assert panel.traded[:, 0].tolist() == [True, False, False, False, True]
    assert all(np.isnan(values[1:4, 0]).all() for values in panel.fields.values())


def test_a_repeated_row_is_kept_once_and_a_conflicting_one_is_refused():  # D8
    bars = bars_of({"A": [10, 11], "B": [5, 6]})
    assert_same_panel(panel_from(pd.concat([bars, bars.iloc[:1]])), panel_from(bars))
    with pytest.raises(InputError, match="column volume; A on 2020-01-01"):
        panel_from(pd.concat([bars, bars.iloc[:1].assign(volume=7)]))


def test_a_false_factor_jump_reaches_no_price():
    bars = bars_of({"A": [10, 10, 10.1, 10.1], "B": [10] * 4}, adj_factor={"A": [1, 1, 4, 4]})
    assert found(bars) == {"false_factor_jumps": 1}
    np.testing.assert_allclose(panel_from(bars).fields["close"][:, 0], [1, 1, 1.01, 1.01], rtol=1e-6)


def test_a_big_move_alone_is_no_error():
    assert found(bars_of({"A": [10, 20.2, 5], "B": [10] * 3}, adj_factor=1.0)) == {}


@pytest.mark.parametrize(
    ("column", "value"), [("close", -1), ("open", np.nan), ("high", 0.001), ("volume", -5), ("adj_factor", 0)]
)
def test_a_few_bad_bars_are_set_aside_and_many_stop_the_run(column, value):
    bars = small_bars()
    bars.loc[[100, 2000], column] = value
    screening = screened(bars)
    assert all(run_suite(screening.checks, len(screening.bars)).values())
    assert panel_from(bars).traded.sum() == panel_from(small_bars()).traded.sum() - 2

    bars.loc[::10, column] = value
    screening = screened(bars)
    with pytest.raises(InputError, match=r"column \w+.*; DEMO0000 on 20\d\d-"):
        screening.verdict(run_suite(screening.checks, len(screening.bars)))
    with pytest.raises(InputError, match="bad bars"):
        screening.verdict()


def test_an_all_missing_column_is_refused():
    screening = screened(small_bars().assign(close=np.nan))
    with pytest.raises(InputError, match="column close"):
        screening.verdict(run_suite(screening.checks, len(screening.bars)))


def test_the_known_false_factors_in_real_data_are_undone(real_data):
    panel = panel_from(real_data / "cn/bars.parquet")
    for symbol, day in {"SZ000001": "2020-12-31", "SZ302132": "2025-02-18", "SZ001914": "2019-06-06"}.items():
        row, stock = panel.days_between(day, day).start, panel.symbols.index(symbol)
        close = panel.fields["close"][:, stock]
        assert abs(close[row] / close[panel.last_traded[row - 1, stock]] - 1) < 0.11
