import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.evaluation import daily_ic
from alphaloom.formulas import evaluate, parse
from alphaloom.live.expectation import NEXT_DAY, WINDOWS, Expectation
from alphaloom.live.revisions import Marks, Revision
from alphaloom.live.versions import Version
from alphaloom.market import forward_returns
from alphaloom.market.cross_section import zscore
from alphaloom.params import LabelParams
from alphaloom.sources.demo import DAILY_EDGE, PLANTED_ALPHAS, demo_bars
from tests.builders import panel_from
from tests.live.desk import FRIDAY, JOURNAL, MONDAY, TUESDAY, a_shares, deliver, invested, order, verdicts

YEAR = 250
LABELS = (LabelParams(), NEXT_DAY)


def planted_ics(seed, edge):
    """For each label, the planted alphas' daily ICs over two years of a demo market."""
    panel = panel_from(demo_bars(stocks=200, days=2 * YEAR + 71, seed=seed, edge=edge))
    scores = -sum(zscore(evaluate(parse(alpha), panel), panel.universe) for alpha in PLANTED_ALPHAS)
    return [daily_ic(scores, forward_returns(panel, label))[50 : 50 + 2 * YEAR] for label in LABELS]


def first_alarm(expectations, ics):
    """The trading day on which a monitor that looks every day first flags these ICs. Infinite if it never does."""
    days = [np.inf]
    for expected, daily in zip(expectations, ics, strict=True):
        for count in WINDOWS:
            means = np.convolve(daily, np.ones(count) / count, "valid")
            if (below := means < expected.floor(np.arange(count))).any():
                matured = count + below.argmax()
                assert expected.shortfall(np.arange(matured), daily[:matured])
                days.append(matured + expected.label.lag + expected.label.horizon)
    return min(days)


def simulated_ics(seed, edge):
    """The same as normal noise, which costs no market. A label's ICs overlap as its days do."""
    noise = np.random.default_rng(seed).standard_normal(2 * YEAR + 19)
    overlapping = np.convolve(noise, np.ones(20), "valid") / np.sqrt(20)
    return [0.07 * overlapping + 0.06 * edge / DAILY_EDGE, 0.07 * noise[: 2 * YEAR] + 0.025 * edge / DAILY_EDGE]


@pytest.mark.parametrize("ics_of", [simulated_ics, pytest.param(planted_ics, marks=pytest.mark.slow)])
def test_a_dead_signal_is_flagged_in_the_stated_time_and_a_sound_one_seldom(ics_of):
    seeds = range(2000, 2150)
    dead = {seed: [daily[:YEAR] for daily in ics_of(1000 + seed, 0)] for seed in seeds}
    for edge in (DAILY_EDGE, 3 * DAILY_EDGE):
        false_alarms, delays, stated, means = [], [], [], []
        for seed in seeds:
            ics = ics_of(seed, edge)
            expected = [Expectation.of_days(daily[:YEAR], label, "") for daily, label in zip(ics, LABELS, strict=True)]
            false_alarms.append(np.isfinite(first_alarm(expected, [daily[YEAR:] for daily in ics])))
            delays.append(first_alarm(expected, dead[seed]))
            stated.append(min(one.days_to_flag or np.inf for one in expected))
            means.append(expected[0].mean)
        delays, stated = np.array(delays), np.array(stated)
        in_time = (delays <= stated)[np.isfinite(stated)]
        print(
            f"IC {np.mean(means):.3f}: {sum(false_alarms)} of {len(seeds)} sound signals flagged in a year; "
            f"{np.isfinite(delays).sum()} dead ones, after {np.quantile(delays, [0.5, 0.9], method='higher')} days; "
            f"{in_time.sum()} of {len(in_time)} in the stated time, whose median is {np.median(stated)}"
        )
        assert np.mean(false_alarms) <= 0.05
        assert in_time.mean() >= 0.85


def issue_lists(panel, days, scores_of):
    card = Version.open(Path("data/models/live")).card
    for day in days:
        ranking = pd.DataFrame(
            {"date": pd.Timestamp(panel.dates[day]), "symbol": panel.symbols, "score": scores_of(day)}
        )
        JOURNAL.append(card, panel, ranking[panel.universe[day]].reset_index(drop=True))


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize(("sign", "status"), [(1, "ok"), (-1, "alarm")])
def test_the_command_reports_the_issued_lists_ic(cli, sign, status):
    bars = a_shares()
    bars[bars["date"] > FRIDAY].to_parquet("bars/later.parquet")
    panel = api.load_bars("bars")
    days = range(panel.days_between(FRIDAY, FRIDAY).start, len(panel.dates))
    foresight = np.nan_to_num(forward_returns(panel, NEXT_DAY))
    issue_lists(panel, days, lambda day: sign * foresight[day])
    assert cli("monitor", fails=status == "alarm").error == ("3" if status == "alarm" else "")
    found = verdicts()["checks"]["signal"]
    assert found["status"] == status
    assert (found["label"]["matured"], found["next_day"]["matured"]) == (len(days) - 21, len(days) - 2)
    assert found["next_day"]["ic"] == pytest.approx(sign)
    assert ("The signal has failed" in Path("metrics/monitor/report.html").read_text()) == (status == "alarm")


@pytest.mark.usefixtures("desk")
def test_with_nothing_issued_or_only_hindsight_it_waits(cli):
    cli("monitor")
    assert verdicts()["status"] == "waiting"
    order(cli, "2024-03-01")
    assert api.monitor("data/journal", "bars").checks["signal"].status == "waiting"


@pytest.mark.usefixtures("desk")
def test_a_deposit_is_no_gain_and_orders_that_were_not_followed_open_a_gap(cli):
    holdings = invested(cli)
    deliver(a_shares(), MONDAY, TUESDAY, "2024-05-22")
    prices = a_shares().set_index(["date", "symbol"])["close"][MONDAY]
    cash = 1e7 - 1.002 * (pd.Series(holdings) * prices).sum()
    order(cli, MONDAY, holdings, cash)
    order(cli, TUESDAY, holdings, cash + 5e6)
    account = api.monitor("data/journal", "bars").checks["account"]
    assert account.figures["flows"] == {TUESDAY: pytest.approx(5e6)}
    assert abs(account.figures["gap"]) < 1e-3

    worst = (a_shares().set_index(["date", "symbol"])["close"]["2024-05-22"] / prices)[list(holdings)].idxmin()
    for day in (MONDAY, TUESDAY, "2024-05-22"):
        order(cli, day, {worst: 1e7 // prices[worst]}, 0)
    cli("monitor", fails=True)
    assert verdicts()["alarms"] == ["account", "exposures"]


@pytest.mark.usefixtures("desk")
def test_a_fall_in_coverage_is_an_alarm(cli):
    order(cli, FRIDAY)
    bars = a_shares()
    deliver(bars.assign(volume=bars["volume"].where(bars["symbol"] < "SH600025", 0)), MONDAY)
    order(cli, MONDAY)
    cli("monitor", fails=True)
    assert verdicts()["alarms"] == ["coverage"]


@pytest.mark.usefixtures("desk")
def test_a_walk_forward_study_sets_what_is_expected(cli):
    order(cli, FRIDAY)
    folds = {"fold": ["2020-07", "2021-07", "2022-07"], "test_ic": [0.02, 0.05, 0.08], "test_icir": 0.5}
    runs = pd.concat(pd.DataFrame(folds | {"method": "alpha158", "universe": name}) for name in ("big", "small"))
    Path("metrics/studies/years").mkdir(parents=True)
    runs.to_csv("metrics/studies/years/runs.csv")
    assert "years/big, years/small" in cli("monitor", "--set", "live.study=years", fails=True).error
    cli("monitor", "--set", "live.study=years/small", "--out", "mine")
    label = json.loads(Path("mine/metrics.json").read_text())["checks"]["signal"]["label"]
    assert (label["expected_ic"], label["expected_from"]) == (0.05, "the study years/small")


def test_new_days_new_stocks_a_later_start_and_readjustment_are_no_revision():
    bars = a_shares()
    adjusted = bars.assign(**{name: bars[name] * bars["adj_factor"] for name in ("open", "high", "low", "close")})
    adjusted = adjusted.assign(volume=bars["volume"] / bars["adj_factor"]).drop(columns=["adj_factor", "amount"])
    earlier = panel_from(adjusted[(bars["date"] <= FRIDAY) & (bars["symbol"] != "SH600001")])
    digest = Marks(earlier).digest(len(earlier.dates))
    readjusted = adjusted.assign(**{name: adjusted[name] * 0.97 for name in ("open", "high", "low", "close")})
    for later in (adjusted, readjusted, adjusted[bars["date"] > "2023-01-01"]):
        assert Marks(panel_from(later)).revision_since(digest) == Revision()
    assert Marks(panel_from(adjusted[bars["symbol"] != "SH600002"])).revision_since(digest).symbols == ("SH600002",)
