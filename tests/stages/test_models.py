"""The `models` param, stale models and signals, training days, and refits."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from alphaloom import api
from alphaloom.params.loading import nested
from tests.builders import small_bars

SPLIT = {"split.train": ["2018-01-01", "2019-06-30"], "split.valid": ["2019-07-01", "2019-12-31"]}


def edit_params(changes):
    YAML().dump(nested(changes, YAML(typ="safe").load(Path("params.yaml"))), Path("params.yaml"))


def figures(path):
    return json.loads(Path(path).read_text())


@pytest.fixture
def ridge(cli, project):
    """A project whose one model is refitted through validation, and has been scored."""
    edit_params({"models": ["alpha158"], **SPLIT})
    for stage in ("features", "others", "predict"):
        cli(stage)


def test_under_dvc_the_stages_of_other_models_do_nothing(cli, project, monkeypatch):
    edit_params({"models": ["random"], "discover.encoder": "no such/model", "discover.steps": 600, "tune.trials": 2})
    monkeypatch.setenv("DVC_STAGE", "any")
    for stage in ("embed", "discover", "maple", "loom"):
        assert "Nothing to do" in cli(stage).log
    cli("others")
    cli("tune")
    for model in ("loom", "maple_tuned", "others"):
        cli("predict", model)
    cli("backtest")
    cli("report")
    assert figures("metrics/tune.json")["random"]["trials"] == 2
    assert figures("metrics/backtest.json").keys() - {"random_tuned"} == {"random"}
    assert figures("metrics/backtest.json")["random"]["trials"] == 2
    assert "Trials of random" in Path("metrics/report.html").read_text()
    assert "holds no model" in cli("score", "data/models/pool.json", "--out", "a.csv", fails=True).error

    monkeypatch.delenv("DVC_STAGE")
    assert "alphaloom maple" in cli("predict", "maple", fails=True).error
    cli("maple")
    cli("predict", "maple")


def test_no_fitting_stage_opens_a_test_bar(cli, project):
    edit_params({"models": ["alphapareto", "maple", "loom", "alpha158"], "tune.trials": 1, "discover.steps": 1024})
    whole = Path("data/features/whole")
    for path in (Path("bars.parquet"), Path("data/ingested"), Path("data/validated"), *whole.iterdir()):
        if path.name != "source.json":  # which has only params and hashes
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    for stage in ("embed", "discover", "maple", "loom", "others", "tune"):
        cli(stage)
    end_of_validation = figures("data/features/cut/dataset.json")["split"]["valid"][1]
    for model in ("pool.json", "maple", "loom", "others/alpha158", "tuned/maple"):
        assert str(api.load_model(f"data/models/{model}").learnt_until) == end_of_validation


def test_a_model_signal_or_backtest_of_other_features_is_refused(cli, ridge):
    cli("backtest")
    small_bars().query("date < '2020-08-01'").to_parquet("bars.parquet")  # only the test bars change
    for stage in ("ingest", "validate", "features"):
        cli(stage)
    for stage in ("backtest", "report"):
        assert "`alphaloom predict`" in cli(stage, fails=True).error
    cli("predict")
    assert "`alphaloom backtest`" in cli("report", fails=True).error

    edit_params({"split.valid": ["2019-07-01", "2019-10-31"]})  # days that it learnt from become the test
    cli("features")
    for stage in ("predict", "backtest", "report"):
        assert "fitted on other features" in cli(stage, fails=True).error


def test_training_days_are_a_result_only_when_asked_for_by_name(cli, ridge):
    pd.read_parquet("data/signals/others/alpha158.parquet").to_csv("again.csv", index=False)
    cli("backtest", "--signal", "again.csv", "--out", "traded")
    assert figures("traded/metrics.json")["first"] > "2019-12-31"
    cli("backtest")
    cli("report")
    assert pd.read_csv("metrics/tables/ic_by_year.csv")["year"].tolist() == [2020]
    assert "flatter" not in Path("metrics/report.html").read_text()

    edit_params({"backtest.period": ["2019-01-01", "2020-06-30"]})
    assert "learnt from" in cli("backtest", "--signal", "again.csv", "--out", "traded").log
    assert figures("traded/metrics.json")["first"] < "2019-02"
    cli("backtest")
    cli("report")
    assert "flatter" in Path("metrics/report.html").read_text()


def test_a_model_is_refitted_on_newer_bars_and_score_says_how_old_each_is(cli, ridge):
    old = "data/models/others/alpha158"
    cli("refit", old, "--out", "today")
    newest = small_bars()["date"].max().date()
    assert api.load_model("today").learnt_until == newest
    assert api.load_model("today").provenance.chosen == api.load_model(old).provenance.chosen
    for model, until in ((old, "2019-12-31"), ("today", str(newest))):
        outcome = cli("score", model, "--out", "list.csv")
        assert f"until {until}" in outcome.out + outcome.log

    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert "left alone" in cli("refit", old, "--out", "mine", fails=True).error
    assert "overwritten" in cli("refit", old, "--out", old, fails=True).error
