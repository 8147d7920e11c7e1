"""Figures count from the day after they were announced, and follow later splits."""

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import Grammar, extra_inputs
from alphaloom.market import Panel
from alphaloom.market.scrambling import scrambled_from
from alphaloom.market.units import split_ratios
from alphaloom.params import DataParams
from alphaloom.sources import read_market
from alphaloom.sources.market import Market
from alphaloom.sources.pivot import build_panel
from tests.builders import bars_of, panel_from
from tests.formulas.splitting import DATES, SYMBOLS, announcements, as_grid, splitting_bars, values_on

nan = np.nan
UNITS = {"eps": "price", "shares": "shares", "roe": "ratio"}
FORMULAS = (
    *("$eps / $close", "$volume / $shares", "$cap", "$roe", "Rank($eps)", "Rank($close)", "Rank($high - $low)"),
    *("Mean($eps / $close,5)", "Delta($eps,3)", "$shares / Ref($shares,5)", "Mean($volume,5) / $shares"),
    *("GroupRank($eps / $close,sector)", "Mean(GroupDemean($close,sector),3)", "Residual($returns,Log($cap))"),
    *("Beta($returns,$market_returns,10)", "SMA($close,2,1)", "Backfill($roe,5)", "Sum(IsNan($roe),3)"),
)


@pytest.fixture
def load(tmp_path):
    """A panel from bars, and tables or texts by their key in the params."""

    def write(name, table):
        path = tmp_path / f"{name}.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        return path

    def load(bars, *tables, sectors=None, **options):
        files = [write(f"figures{number}", table) for number, table in enumerate(tables)]
        sectors = None if sectors is None else write("sectors", sectors)
        return panel_from(bars.copy(), fundamentals=files, sectors=sectors, **options)

    return load


def flat(days=8):
    """One stock's bars from Wednesday 2020-01-01."""
    return bars_of({"A": [10] * days})


def history(text, panel):
    return values_on(text, panel).iloc[:, 0].to_numpy()


def test_a_figure_is_known_from_the_next_trading_day_until_it_is_too_old(load):
    table = "symbol,announced,roe\nA,2019-12-30,1\nA,2020-01-03 08:00,2\nA,2020-01-06,\nA,,9\nB,2020-01-01,9\n"
    np.testing.assert_array_equal(history("$roe", load(flat(), table)), [1, 1, 1, 2, 2, 2, 2, 2])
    short_lived = load(flat(), table, fundamentals_max_age=4)
    np.testing.assert_array_equal(history("$roe", short_lived), [1, 1, 1, 2, 2, nan, nan, nan])


@pytest.mark.parametrize(
    ("old", "new"),
    [("2019-06-30", "2019-09-30"), ("20190630", "20190930"), ("2019Q2", "2019Q3"), ("Q4 2018", "Q1 2019"),
     ("FY2018", "FY2019"), ("2018", "2019H1"), ("2019-06", "2019-09"), ("31/12/2018", "30/06/2019")],
)  # fmt: skip
def test_a_restatement_counts_from_its_own_date_and_never_displaces_a_newer_period(load, old, new):
    rows = [(new, "01", 2), (old, "01", 1), (new, "03", 3), (old, "07", 4)]
    table = "symbol,period_end,announced,roe\n" + "".join(f"A,{end},2020-01-{day},{roe}\n" for end, day, roe in rows)
    np.testing.assert_array_equal(history("$roe", load(flat(), table)), [nan, 2, 2, 3, 3, 3, 3, 3])


def test_figures_follow_splits_and_not_cash_dividends(load):
    bars = splitting_bars(0)
    figures = announcements(bars, 0)
    panel = load(bars, figures, fields=UNITS)
    count = as_grid(bars, "share_count")

    def latest(name, power):
        given = as_grid(figures.rename(columns={"announced": "date"}), name).reindex_like(count)
        return (given * count**power).ffill().shift() / count**power

    eps, shares = latest("eps", 1), latest("shares", -1)
    np.testing.assert_allclose(values_on("$eps / $close", panel), eps / as_grid(bars, "close"), 1e-6)
    np.testing.assert_allclose(values_on("$volume / $shares", panel), as_grid(bars, "volume") / shares, 1e-6)
    np.testing.assert_allclose(values_on("$cap", panel), as_grid(bars, "close") * shares, 1e-6)
    changes = values_on("Delta($shares,1)", panel)
    assert 0 < (changes.abs() > 0).sum().sum() <= len(figures)  # only an announcement changes it


def test_a_column_of_the_bars_can_have_a_unit():
    bars = splitting_bars(1).assign(shares=lambda bars: 1e6 * bars["share_count"])
    panel = panel_from(bars.copy(), fields={"shares": "shares"})
    np.testing.assert_allclose(values_on("$shares", panel), as_grid(bars, "shares"), 1e-6)
    np.testing.assert_allclose(values_on("$shares / Ref($shares,20)", panel).stack().dropna(), 1, 1e-6)


def test_splits_are_told_from_dividends():
    steps = [1.02, 1.08, 1.1, 1.2996, 1.313, 1.25, 4 / 3, 2.03, 10, 0.1, 0.99]
    np.testing.assert_allclose(split_ratios(np.array(steps)), [1, 1, 1.1, 1.3, 1.3, 1.25, 4 / 3, 2, 10, 0.1, 1])


def test_a_split_column_settles_a_small_split_and_a_large_dividend(load):
    actions = {"split": {"A": [1, 1, 1.05, 1, 1, 1]}, "dividend": {"A": [0, 0, 0, 0, 3, 0]}}
    bars = bars_of({"A": [21, 21, 20, 20, 17, 17]}, **actions)
    panel = load(bars, "symbol,announced,shares\nA,2020-01-01,100\n", prices="raw")
    np.testing.assert_allclose(history("$shares", panel), [nan, 100, 105, 105, 105, 105])


def sector_changes(seed):
    rng = np.random.default_rng(seed)
    starts = [DATES[0]] * len(SYMBOLS) + list(rng.choice(DATES[1:], len(SYMBOLS)))
    return pd.DataFrame({"symbol": SYMBOLS * 2, "start": starts, "sector": rng.choice(list("abc"), len(starts))})


@pytest.mark.parametrize("seed", range(3))
def test_no_value_changes_when_the_file_starts_later(load, seed):
    bars = splitting_bars(seed)
    options = {"sectors": sector_changes(seed), "fields": UNITS, "fundamentals_max_age": 60}
    whole = load(bars, announcements(bars, seed), **options)
    late = load(bars[bars["date"] >= DATES[50 + 10 * seed]], announcements(bars, seed), **options)
    for text in FORMULAS:
        expected = values_on(text, whole)[-60:]
        rounding = 2e-4 if "Beta" in text else 1e-5  # a beta divides 1e-7 in a return by the market's small moves
        assert expected.notna().mean().mean() > 0.4
        np.testing.assert_allclose(values_on(text, late)[-60:], expected, 1e-4, rounding, err_msg=text)
    # Near its start a figure may be missing, since a split may lie between it and the first bar. It is never wrong.
    early = values_on("$eps / $close", late).stack().dropna()
    np.testing.assert_allclose(early, values_on("$eps / $close", whole).stack()[early.index], 1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_later_announcements_sector_changes_and_splits_change_no_value(load, seed):
    bars = splitting_bars(seed)
    figures, sectors, last = announcements(bars, seed), sector_changes(seed), DATES[110 + 10 * seed]
    whole = load(bars, figures, sectors=sectors, fields=UNITS)
    known = figures[figures["announced"] < last]
    early = load(bars[bars["date"] <= last], known, sectors=sectors[sectors["start"] <= last], fields=UNITS)
    scrambled = scrambled_from(whole, len(early.dates), np.random.default_rng(seed))
    for text in FORMULAS:
        np.testing.assert_array_equal(values_on(text, early), values_on(text, whole)[:last], text)
        np.testing.assert_array_equal(values_on(text, scrambled)[:last], values_on(text, whole)[:last], text)
    for text in ("$roe", "$eps", "GroupMean($amount,sector)"):
        assert (values_on(text, scrambled) != values_on(text, whole))[-30:].mean().mean() > 0.9
    assert (scrambled.groups["sector"] != whole.groups["sector"])[-30:].mean() > 0.3


def test_files_as_people_save_them(load, caplog):
    tushare = (
        ",ts_code,ann_date,f_ann_date,end_date,report_type,name,amount,basic_eps,Net Income,ROE (%)\n"
        '0,A,20200101,20200102,20190930,1,Acme,7,0.5,"1,200,000",12%\n'
    )
    european = "Ticker;Veröffentlicht;Schulden\nA;03.01.2020;1.234,5\nA;13.01.2020;n/a\n"
    columns = {"announced": "Veröffentlicht", "debt": "Schulden"}
    panel = load(flat(), tushare, european, fields={"debt": "money"}, columns=columns)
    assert panel.units == {"debt": "money", "basic_eps": "price", "net_income": "ratio", "roe": "ratio"}
    assert "taken as {basic_eps: price, net_income: ratio, roe: ratio}" in caplog.text
    np.testing.assert_array_equal(history("$net_income", panel)[:3], [nan, nan, 1.2e6])
    np.testing.assert_array_equal(history("$debt", panel)[2:4], [nan, 1234.5])


def test_a_market_and_its_panel_keep_them_on_disk(tmp_path):
    bars = splitting_bars(0)
    announcements(bars, 0).to_parquet(tmp_path / "figures.parquet")
    market = read_market(DataParams(fundamentals=tmp_path / "figures.parquet"), bars)
    market.save(tmp_path / "market")
    build_panel(Market.load(tmp_path / "market", "ingest")).save(tmp_path)
    stored = Panel.load(tmp_path)
    assert stored.units == UNITS
    pd.testing.assert_frame_equal(values_on("$eps / $close", stored), values_on("$eps / $close", build_panel(market)))


def test_adjusted_prices_serve_only_the_figures_that_ignore_splits(load):
    panel = load(flat(), "symbol,announced,eps,roe\nA,2020-01-01,1,2\n")
    with pytest.raises(InputError, match=r"Div\(\$eps,\$close\) needs raw prices.*\$eps has to follow splits"):
        values_on("$eps / $close", panel)
    assert list(map(str, extra_inputs(panel))) == ["$roe"]
    assert "$eps" not in map(str, Grammar.for_panel("scale_free", panel).tokens)


WIDE = "symbol,announced," + ",".join(f"x{n}" for n in range(40)) + "\nA,2020-01-01" + ",1" * 40


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("symbol,date,roe\nA,2020-01-01,1\n", "no announced column"),
        ("symbol,announced,name\nA,2020-01-01,Acme\n", "no announced numbers"),
        ("symbol,announced,roe\nA,2020-01-01,1\nA,2020-01-01,2\n", "two different figures of roe for A on 2020-01-01"),
        ("symbol,announced,period,roe\nA,2019-12-31,2019-12-31,1\n", "day of publication"),
        ("symbol,announced,period,roe\nA,2019-12-31,spring,1\n", "spring"),
        ("symbol,announced,roe\nA,2020-01-01,1\nA,2020-01-02,2\nA,2020-01-03,high\n", "'high' is not a number"),
        ("symbol,announced,roe\nB,2020-01-01,1\n", "no stock with roe in data.fundamentals has bars"),
        ("symbol,announced,roe\n", "no rows"),
        (WIDE, "over 32 columns"),
    ],
)
def test_a_bad_table_is_refused(load, table, problem):
    with pytest.raises(InputError, match=problem):
        load(flat(), table)


def test_a_wide_table_gives_the_fields_that_are_named(load):
    assert load(flat(), WIDE, fields=["x7"]).units == {"x7": "ratio"}


def test_real_dividend_yields_and_market_values(real_data):
    folder = real_data / "cn"
    bars = pd.read_parquet(folder / "bars.parquet", filters=[("symbol", "in", ["SH600000", "SH600519"])])
    panel = panel_from(bars, fundamentals=folder / "dividends.csv.gz")
    # Announced on 2010-06-04: 8,830,050,000 shares, 0.15 in cash and 3 new shares for 10, from 2010-06-10.
    days = slice("2010-06-04", "2010-06-10")
    shares = values_on("$shares", panel)["SH600000"][days]
    np.testing.assert_allclose(shares.iloc[[0, 1, -1]], [nan, 8_830_050_000, 1.3 * 8_830_050_000], 1e-6)
    np.testing.assert_allclose(values_on("$cash_per_share", panel)["SH600000"][days].iloc[-1], 0.15 / 1.3, 1e-6)
