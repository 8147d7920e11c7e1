"""Dated sectors and index weights."""

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.market import Panel
from alphaloom.params import DataParams
from alphaloom.sources import Market, build_panel, read_market
from tests.builders import bars_of, panel_from

CLOSES = {"A": [10, 10, 12, 12, 12, 12], "B": [10, 10, 10, 11, 11, 11], "C": [10, 10, 10, 10, 10, 11]}
DAYS = [f"{day:%Y-%m-%d}" for day in pd.bdate_range("2020-01-01", periods=6)]


@pytest.fixture
def load(tmp_path):
    def with_table(key, *lines, members=None):
        (tmp_path / "table.csv").write_text("\n".join(lines))
        return api.load_bars(bars_of(CLOSES), members, **{key: tmp_path / "table.csv"})

    return with_table


def test_a_sector_holds_from_its_start_until_the_next(load, tmp_path):
    rows = ["A,2020-01-04,Tech,Chips", "A,,Banks,", "B,2020-01-03,banks,Loans", "B,2031-01-01,Oil,Wells"]
    panel = load("sectors", "symbol,start,sector,industry", *rows)
    names = np.array([*panel.group_names["sector"], ""])
    expected = [["banks"] * 3 + ["tech"] * 3, [""] * 2 + ["banks"] * 4, [""] * 6]
    assert names[panel.groups["sector"]].T.tolist() == expected
    assert (panel.groups["industry"][:, 0] >= 0).tolist() == [False] * 3 + [True] * 3
    assert panel.sectors == {"A": "tech", "B": "banks"}
    assert panel.until(2).sectors == {"A": "banks"}
    panel.save(tmp_path)
    assert Panel.load(tmp_path).sectors == panel.sectors


def test_index_weights_give_membership_and_drift_between_their_dates(load):
    rows = [f"{DAYS[1]},A,75", f"{DAYS[1]},B,25", f"{DAYS[4]},B,0.4", f"{DAYS[4]},C,0.4", f"{DAYS[4]},GONE,0.2"]
    panel = load("weights", "date,symbol,weight", *rows)
    assert panel.member.T.astype(int).tolist() == [[0, 1, 1, 1, 0, 0], [0, 1, 1, 1, 1, 1], [0, 0, 0, 0, 1, 1]]
    result = api.backtest(bars_of(CLOSES)[["date", "symbol"]].assign(score=1.0), panel, top_k=1)
    assert result.metrics["benchmark"]["kind"] == "data.weights"
    np.testing.assert_allclose(result.daily["benchmark_return"], [0, 0, 0.15, 0.025 / 1.15, 0, 0.05], atol=1e-6)
    assert any("of the index's weight" in note for note in result.notes)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (["2020-01-01,A,1", "2020-01-01,A,2"], "two different weights for A on 2020-01-01"),
        (["2020-01-01,A,-1"], "negative"),
        (["2020-01-01,A,0"], "are 0"),
        (["2020-01-01,X,1"], "no stock of data.weights has bars"),
        (["2030-01-01,A,1"], "after the bars end"),
    ],
)
def test_bad_index_weights_are_refused(load, rows, problem):
    with pytest.raises(InputError, match=problem):
        load("weights", "date,symbol,weight", *rows)


@pytest.mark.parametrize(("learn_from", "outsiders", "stocks"), [("members", "dropped", 110), ("all", "kept", 120)])
def test_stocks_that_are_never_members_stay_only_to_be_learnt_from(tmp_path, learn_from, outsiders, stocks):
    bars = bars_of({f"S{number:03}": [10, 11, 12] for number in range(120)})
    members = pd.DataFrame({"symbol": bars["symbol"].unique()[:110], "start": "2019-01-01", "end": None})
    read_market(DataParams(learn_from=learn_from), bars, members).save(tmp_path / "market")
    stored = build_panel(Market.load(tmp_path / "market", "ingest"))
    for panel in (stored, panel_from(bars, members, learn_from=learn_from)):
        assert (panel.outsiders, len(panel.symbols), panel.member[-1].sum()) == (outsiders, stocks, 110)
    assert panel_from(bars, learn_from=learn_from).outsiders == "none"
