"""The daily job with each kind of model, and under DVC."""

import json
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from alphaloom import api
from alphaloom.params.loading import nested
from alphaloom.project.layout import ModelFiles
from tests.builders import QUICK
from tests.live.desk import FRIDAY, JOURNAL, MONDAY, a_shares, deliver, order, verdicts, written
from tests.project.test_pipeline import ran, run

JUNE = "2024-06-03"
OUTSIDERS = [f"SH6000{number}" for number in range(30, 40)]
FROM_ALL = {"data.members": "members.csv", "data.learn_from": "all"}
TUNED = {"tune.trials": 3, "tune.space": {"discover": {"pool_size": [5, 6]}}, "live.model": "alphapareto_tuned"}


def write_bars():
    bars = a_shares()
    Path("bars").mkdir()
    bars[bars["date"] <= FRIDAY].to_parquet("bars/history.parquet")
    members = sorted(set(bars["symbol"]) - set(OUTSIDERS))
    pd.DataFrame({"symbol": members, "start": "2022-01-01", "end": ""}).to_csv("members.csv", index=False)
    return bars


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("libraries", FROM_ALL),
        *(pytest.param(method, {}, marks=pytest.mark.slow) for method in ("loom", "maple", "lightgbm", "alphaforge")),
        pytest.param("loom", FROM_ALL, marks=pytest.mark.slow),
        pytest.param("random", FROM_ALL, marks=pytest.mark.slow),
        pytest.param("alphapareto", TUNED, marks=pytest.mark.slow),
    ],
)
def test_any_model_learns_through_today_and_gives_orders(cli, method, settings):
    bars = write_bars()
    params = QUICK | {"data.path": "bars", "models": [method], "discover.steps": 1024} | settings
    YAML().dump(nested(params), Path("params.yaml"))
    files = ModelFiles(method, tuned="live.model" in settings)
    for stage in dict.fromkeys(["ingest", "validate", "features", ModelFiles(method).stage, files.stage, "live"]):
        cli(stage)
    order(cli, FRIDAY)
    holdings = written().to_dict()
    assert len(holdings) > 10
    assert set(holdings).isdisjoint(OUTSIDERS) == ("data.members" in settings)

    bars[bars["date"].between(MONDAY, JUNE)].to_parquet("bars/later.parquet")
    cli("live")
    cli("score", "data/models/live", "--out", "today.csv")
    order(cli, JUNE, holdings, 0, "--now")
    cli("monitor", "--set", "live.max_gap=1")
    assert verdicts()["checks"]["journal"]["model"] == files.name

    data = {key.removeprefix("data."): value for key, value in params.items() if key.startswith("data.")}
    panel = api.load_bars(data.pop("path"), **data)
    research, live = api.load_model(files.model), api.load_model("data/models/live")
    assert str(research.learnt_until) < FRIDAY < str(live.learnt_until) == JUNE
    assert live.provenance.chosen == research.provenance.chosen
    assert live.provenance.whole_market == ("data.members" in settings)
    scores = api.score(live, panel)
    pd.testing.assert_frame_equal(scores, api.score(api.refit(research, panel), panel))
    assert JOURNAL.entries()[-1].scores()["symbol"].to_pylist() == list(scores["symbol"])


@pytest.mark.slow
def test_under_dvc_and_the_default_split_a_new_day_fits_nothing(cli):
    bars = write_bars()
    cli("init", ".", "--set", "data.path=bars", "--set", "models=[alpha158]")
    assert {"others", "live"} < set(ran(run(".", "dvc", "repro", "live")))
    research = Path("metrics/others/alpha158.json").read_text()

    listing = bars[bars["symbol"] == "SH600000"].assign(symbol="SH600500")
    deliver(pd.concat([bars, listing]), MONDAY)
    log = run(".", "dvc", "repro", "live")
    assert ran(log) == ["ingest", "validate", "features", "live"]
    assert "no monthly refit is due" in log
    assert Path("metrics/others/alpha158.json").read_text() == research
    assert json.loads(Path("data/models/live/live.json").read_text())["model"]["learnt_until"] == FRIDAY
    order(cli, MONDAY, None, 1e7, "--now")
    assert "journal" not in run(".", "git", "status", "--short", "--untracked-files")
