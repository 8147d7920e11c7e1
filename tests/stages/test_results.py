"""From a saved pool to the backtest, the report and today's list."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.formulas.printing import infix
from tests.builders import small_bars

POOL = "data/models/pool.json"


@pytest.fixture
def predicted(cli, project):
    cli("discover")
    cli("predict")


def test_score_gives_the_pipelines_signal_from_a_file_that_ends_that_day(cli, predicted):
    bars, signal = small_bars(), pd.read_parquet("data/signals/alphapareto.parquet")
    expected = signal[signal["date"] == "2020-07-01"].sort_values("score", ascending=False)
    bars[bars["date"].between("2019-07-01", "2020-07-01")].to_csv("year.csv", index=False)
    for source in (["year.csv"], ["bars.parquet", "--date", "2020-07-01"]):
        cli("score", POOL, "--out", "today.csv", "--data", *source)
        today = pd.read_csv("today.csv")
        assert list(today) == ["date", "symbol", "score"]
        assert today["symbol"].tolist() == expected["symbol"].tolist()
        np.testing.assert_allclose(today["score"], expected["score"], atol=1e-5)

    bars[bars["date"] > "2020-08-25"].to_csv("short.csv", index=False)
    assert "trading days of bars" in cli("score", POOL, "--out", "x.csv", "--data", "short.csv", fails=True).error
    holiday = cli("score", POOL, "--out", "x.csv", "--data", "year.csv", "--date", "2020-06-28", fails=True)
    assert "try 2020-06-26" in holiday.error


def test_a_models_signal_is_traded_only_on_its_test_window_however_it_is_asked(cli, predicted):
    cli("backtest")
    cli("backtest", "--signal", "data/signals/alphapareto.parquet", "--out", "again")
    assert Path("again/daily.csv").read_text() == Path("data/backtests/alphapareto/daily.csv").read_text()
    metrics = json.loads(Path("again/metrics.json").read_text())
    assert metrics["first"] == "2020-04-13"
    assert metrics["annual_return"] < metrics["gross"]["annual_return"]
    assert list(pd.read_csv("again/holdings.csv"))[:3] == ["date", "symbol", "weight"]
    notebook = api.backtest("data/signals/alphapareto.parquet", "bars.parquet")
    assert notebook.metrics["sharpe"] == pytest.approx(metrics["sharpe"], abs=1e-6)


def test_the_report_stands_alone_keeps_text_as_text_and_repeats(cli, predicted):
    validation = json.loads(Path("metrics/validate.json").read_text())
    Path("metrics/validate.json").write_text(json.dumps(validation | {"notes": ["<script>alert(1)</script>"]}))
    cli("backtest")
    cli("report")
    page = Path("metrics/report.html").read_text()
    own_part = page.partition("<script>")[0]
    assert "&lt;script&gt;alert(1)" in own_part
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', own_part))
    assert all(infix(formula) in html.unescape(own_part) for formula in api.load_model(POOL).formulas)
    assert {path.suffix for path in Path("metrics/tables").glob("methods.*")} == {".csv", ".md", ".tex"}
    cli("report")
    assert Path("metrics/report.html").read_text() == page


def test_a_report_on_tied_scores_and_an_irregular_calendar_counts_what_it_lost(cli, predicted):
    signal = pd.read_parquet("data/signals/alphapareto.parquet")
    signal.assign(score=np.sign(signal["score"]))[signal["date"].dt.day % 3 > 0].to_parquet(
        "data/signals/alphapareto.parquet"
    )
    cli("backtest")
    cli("report")
    page = Path("metrics/report.html").read_text()
    assert "too few distinct scores" in page
    assert re.search(r"no score for [\d,]+ labelled rows", page)


def test_the_python_api_takes_and_gives_pandas(cli, predicted):
    bars, model = api.load_bars(small_bars()), api.load_model(POOL)
    formula = "Div($close,Mean($close,40d))"
    assert api.evaluate(formula, bars, horizon=5).loc[formula, "ic"] < -0.05
    assert list(api.values([formula], bars)) == ["date", "symbol", formula]
    assert api.score(model, bars)["score"].is_monotonic_decreasing
    np.testing.assert_array_equal(
        api.signal(model, bars)["score"], pd.read_parquet("data/signals/alphapareto.parquet")["score"]
    )
    with pytest.raises(api.InputError, match="unknown param backtest.topk"):
        api.backtest(api.signal(model, bars), bars, topk=3)
