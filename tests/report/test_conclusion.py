"""What the page says of accounts and experiments of each kind."""

import json
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from alphaloom.pages import charts
from alphaloom.pages.charts import Series
from alphaloom.report import origin
from tests.pages.reading import Reading
from tests.report.projects import reported, run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("project"), models=["alpha158"], backtest__top_k=5)


def traded(folder, **settings):
    params = YAML().load(folder / "params.yaml")
    YAML().dump(params | {"backtest": {"capacity": [settings.get("capital", 1e8)], **settings}}, folder / "params.yaml")
    run(folder, "backtest")
    run(folder, "report")
    return Reading(folder / "metrics/report.html")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"capital": 1e6, "trials": 1}, ["beat its benchmark", "is more than luck explains"]),
        ({"capital": 1e6, "trials": 10**6}, ["beat its benchmark", "can't be told from luck"]),
        ({"strategy": "sleeves", "cost_bps": 900}, ["trailed its benchmark", "more than bad luck explains"]),
        ({"strategy": "long_short"}, ["cash by", "its benchmark is cash"]),
        ({"top_k": 10, "period": ["2020-06-01", "2020-06-03"]}, ["too little evidence"]),
        ({"top_k": 10, "capital": 1, "min_fee": 5}, ["ended with 0 stocks"]),
    ],
)
def test_the_verdict_follows_the_account(folder, settings, words):
    page = traded(folder, **settings)
    assert all(phrase in page.conclusion for phrase in words), page.conclusion
    assert "nan" not in page.text.replace("%", " ").split()


def test_earlier_experiments_raise_the_bar(folder):
    def figures():
        metrics = json.loads((folder / "metrics/backtest.json").read_text())["alpha158"]
        return metrics["trials"], metrics["deflated_information_ratio"]

    traded(folder, top_k=20)
    trials, confidence = figures()
    traded(folder, top_k=21)
    page = traded(folder, top_k=20)
    assert f"Allowing for {trials + 1} trials, {trials} of them in earlier experiments" in page.conclusion
    assert figures()[1] < confidence


def test_a_note_on_the_data_is_said_once_and_survivors_beside_the_conclusion(folder):
    path, notes = folder / "metrics/validate.json", ["It looks like survivors only.", "In 3 rows a price was odd."]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"notes": notes}))
    text = traded(folder, top_k=5).text
    assert [text.count(note) for note in notes] == [1, 1]
    assert text.index(notes[0]) < text.index("Excess return by month") < text.index(notes[1])


def test_an_address_with_a_password_is_left_off_the_page(monkeypatch):
    address = "http://me:secret@127.0.0.1:8080/v1"
    monkeypatch.setattr(sys, "argv", ["alphaloom", "study", "mine", "--set", f"agent.url={address}"])
    assert origin.of_run()["Command"] == "alphaloom study mine --set agent.url=ADDRESS"
    assert origin.listed({"url": address, "rounds": 5}) == "rounds=5"


def test_a_bar_reads_as_its_cell_does_and_a_long_line_keeps_its_spikes():
    (trace,) = charts.bars([Series("a", pd.Series([-1e-5, 0.012, None]))], "+.1%")["data"]
    assert trace["customdata"] == ["+0.0%", "+1.2%", "n/a"]
    values = pd.Series(0.01, pd.bdate_range("2020-01-01", periods=1000))
    values.iloc[[1, 502]] = 0.5, -0.4
    kept = charts.peaks(values, 30)
    assert (len(kept), kept.max(), kept.min()) == (30, 0.5, -0.4)
