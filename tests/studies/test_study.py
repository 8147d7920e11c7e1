import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api

STUDY = """
methods:
  random:
  small: {method: random, set: {discover.pool_size: 1}}
  %s
walk_forward: {train_from: 2018-01-01, test_from: 2020-01-01, count: 2, test_months: 4, valid_months: 4}
seeds: %s
"""


@pytest.fixture
def study(cli, project):
    def run(seeds, extra="", *arguments, **options):
        Path("studies").mkdir(exist_ok=True)
        Path("studies/mine.yaml").write_text(STUDY % (extra, seeds))
        return cli("study", "mine", *arguments, **options), pd.read_csv("metrics/studies/mine/runs.csv")

    return run


def test_a_study_writes_its_tables_and_runs_only_what_is_new(study):
    outcome, first = study([0])
    assert first[["method", "fold"]].to_numpy().tolist() == [
        [m, f] for m in ("random", "small") for f in ("2020-01", "2020-05")
    ]
    outcome, runs = study([0, 1])
    assert "4 of 8 runs are already finished" in outcome.log
    pd.testing.assert_frame_equal(runs[runs["seed"] == 0].reset_index(drop=True), first)

    folder, by_method = Path("metrics/studies/mine"), runs.groupby("method")["test_ic"]
    summary = pd.read_csv(folder / "summary.csv").set_index("method")
    assert summary["test_ic"].to_dict() == pytest.approx(by_method.mean().to_dict(), abs=1e-5)
    assert summary["test_ic_std"].to_dict() == pytest.approx(by_method.std().to_dict(), abs=1e-5)
    paired = pd.read_csv(folder / "paired.csv").iloc[0]
    assert (paired["method"], paired["pairs"]) == ("small", 4)
    by_fold = runs.pivot_table("test_ic", "fold", "method")
    # Each fold has 87 days. The first's last labels reach into the second, whose own run out with the bars.
    gain = np.average(by_fold["small"] - by_fold["random"], weights=[87, 70])
    assert paired["ic_gain"] == pytest.approx(gain, abs=1e-5)
    assert pd.read_csv(folder / "equity.csv")["date"].iloc[[0, -1]].tolist() == ["2020-01-01", "2020-08-31"]
    assert pd.read_csv(folder / "backtest.csv")["runs"].tolist() == [2, 2]

    archive = next(Path(".cache/runs").iterdir())
    archive.write_bytes(archive.read_bytes()[:-30])
    outcome, again = study([0, 1])
    assert "is damaged" in outcome.log
    pd.testing.assert_frame_equal(again, runs)


def test_one_failed_run_is_reported_and_loses_no_other(study):
    outcome, runs = study([0], "broken: {method: random, set: {discover.l1: 9}}", "--only", "fold=2020-05", fails=True)
    assert "1 of 3 runs failed" in outcome.error
    assert runs["status"].str.contains("lower discover.l1").tolist() == [False, False, True]
    assert runs["test_ic"].notna().tolist() == [True, True, False]


def test_a_run_is_the_same_alone_under_another_hash_seed(study, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "1")
    only = ["--only", "fold=2020-05", "--only"]
    _, together = study([0, 1], "alphapareto:", *only, "method=alphapareto")
    shutil.rmtree(".cache")
    shutil.rmtree("metrics/studies")
    monkeypatch.setenv("PYTHONHASHSEED", "2")
    _, alone = study([1], "alphapareto:", *only, "method=alphapareto")
    pd.testing.assert_frame_equal(alone, together[1:].reset_index(drop=True), check_exact=True)


def test_a_study_without_its_data_points_to_the_demo_market_and_runs_there(cli, project):
    Path("studies").mkdir()
    Path("studies/far.yaml").write_text(
        "{methods: [alpha158], universes: {far: {data.path: far.csv}}, set: {split.test: [1990-01-01, 1990-12-31]}}"
    )
    assert "try --demo" in cli("study", "far", fails=True).error
    assert "synthetic data" in cli("study", "far", "--demo").out
    assert [folder.name for folder in Path("metrics/studies").iterdir()] == ["far_demo"]


def test_indices_and_seeds_share_a_whole_market_fit_and_are_judged_on_their_members(cli, project):
    symbols = sorted(set(pd.read_parquet("bars.parquet")["symbol"]))
    for name, members in {"odd": symbols[1::2], "even": symbols[::2]}.items():
        pd.DataFrame({"symbol": members, "start": "2018-01-01", "end": None}).to_csv(f"{name}.csv", index=False)
    Path("studies").mkdir()
    Path("studies/wide.yaml").write_text("""
        methods: [alpha158]
        universes: {odd: {data.members: odd.csv}, even: {data.members: even.csv}}
        seeds: [0, 1]
        set: {data.learn_from: all, backtest.top_k: 10}
    """)
    assert "Starting 1 run." in cli("study", "wide", "--set", "study.data=.").log
    ics = pd.read_csv("metrics/studies/wide/runs.csv").groupby("universe")["test_ic"].agg(["min", "max"])
    alone = api.fit("alpha158", api.load_bars("bars.parquet", members="odd.csv", learn_from="all")).metrics
    assert ics.loc["odd"].tolist() == pytest.approx([alone["test"]["ic"]] * 2, abs=1e-5)
    assert abs(ics.loc["even", "min"] - ics.loc["odd", "min"]) > 1e-3
