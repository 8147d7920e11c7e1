"""The optimiser and given weights, through the commands and the API."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from alphaloom import api
from alphaloom.params import build_params, load_params
from alphaloom.studies.plan import read_plan
from tests.builders import small_bars

ROOT = Path(__file__).parents[2]


def test_the_pipeline_trades_on_the_skill_of_validation_and_reports_its_risk(cli, project):
    for stage in ("discover", "predict"):
        cli(stage)
    assert "The benchmark is the members" in cli("backtest").out
    skill = json.loads(Path("metrics/discover.json").read_text())["skill"]
    figures = json.loads(Path("metrics/backtest.json").read_text())["alphapareto"]
    scores = pd.read_parquet("data/signals/alphapareto.parquet")
    by_hand = api.backtest(scores, "bars.parquet", period=(figures["first"], figures["last"]), **skill)
    assert figures["strategy"] == "optimized"
    assert figures["excess_return"] == pytest.approx(by_hand.metrics["excess_return"], abs=1e-6)
    cli("report")
    assert len(pd.read_csv("metrics/tables/capacity.csv")) == 4
    assert all(title in Path("metrics/report.html").read_text() for title in ("Tracking error", "Style exposures"))
    assert "--signal" in cli("backtest", "--set", "backtest.strategy=weights", fails=True).error


def test_a_table_of_weights_is_traded(cli, project):
    traded = small_bars().query("'2020-07-01' <= date < '2020-07-02' and volume > 0")
    symbols = traded["symbol"].astype(str).tolist()[:2]
    targets = pd.DataFrame({"date": "2020-07-01", "symbol": symbols, "score": [-1, 9], "weight": [0.6, 0.3]})
    targets.to_csv("mine.csv", index=False)
    settings = ["--set", "backtest.strategy=weights", "--set", "backtest.capital=10000"]
    cli("backtest", "--signal", "mine.csv", "--out", "run", *settings)
    notebook = api.backtest(targets, "bars.parquet", strategy="weights", capital=1e4)
    for holdings in (pd.read_csv("run/holdings.csv"), notebook.holdings):
        assert holdings["weight"][:2].tolist() == pytest.approx([0.6, 0.3], abs=0.002)


def test_the_papers_keep_their_own_strategies(default_params):
    paper = load_params(default_params, ["preset=paper"]).backtest
    assert (paper.strategy_name, paper.impact) == ("top_k", 0)
    assert load_params(default_params, ["backtest.top_k=30"]).backtest.strategy_name == "top_k"
    first_release = build_params({}, {"backtest": {"strategy": "top_k", "top_k": None, "drop": 5}}).backtest
    assert (first_release.strategy_name, first_release.stocks, first_release.interval) == ("top_k", 50, "monthly")
    with_a_mandate = build_params({"backtest.tracking_error": 0.02})
    for study, strategy in (("pareto_main", "top_k"), ("maple_main", "sleeves")):
        for params in read_plan(ROOT / f"studies/{study}.yaml", with_a_mandate, {}).universes.values():
            assert (params.backtest.strategy_name, params.backtest.impact) == (strategy, 0)


def test_the_manuals_own_strategy_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bars = small_bars()
    bars.to_csv("bars.csv", index=False)
    bars.query("date > '2020-06-01'").assign(score=bars["volume"])[["date", "symbol", "score"]].to_csv(
        "my_scores.csv", index=False
    )
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/portfolio.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["result"].metrics["strategy"] == "BetterHalf"
    assert names["result"].metrics["mean_cash"] < 0.05
