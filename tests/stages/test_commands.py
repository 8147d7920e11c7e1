import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from tests.builders import bars_of, small_bars


def figures(path):
    return json.loads(Path(path).read_text())


def test_the_stages_write_their_public_files(cli, project):
    for stage in ("embed", "discover", "predict"):
        cli(stage)
    assert {"format_version", "exprs", "weights"} <= figures("data/models/pool.json").keys()
    assert "test" not in figures("metrics/discover.json")
    assert {"ic", "rank_ic", "icir", "rre", "pfs", "dh"} <= figures("metrics/discover.json")["valid"].keys()
    assert figures("metrics/predict/alphapareto.json")["test"]["ic"] > 0.05
    assert list(pd.read_parquet("data/signals/alphapareto.parquet")) == ["date", "symbol", "score", "in_sample"]

    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep me")
    cli("fit", "alphapareto", "--out", "mine")
    assert Path("mine/pool.json").read_text() == Path("data/models/pool.json").read_text()
    assert figures("mine/metrics.json")["test"] == figures("metrics/predict/alphapareto.json")["test"]
    assert Path("mine/notes.txt").read_text() == "keep me"


def test_fit_obeys_a_label_setting_and_a_stage_refuses_one_that_its_features_lack(cli, project):
    assert (
        "5-day label from close t+0"
        in cli("fit", "random", "--out", "run", "--set", "label.horizon=5", "--set", "preset=paper").log
    )
    assert "another label.horizon" in cli("discover", "--set", "label.horizon=5", fails=True).error


def test_the_demo_market_is_labelled_synthetic(cli, default_params):
    assert "synthetic" in cli("ingest").log
    cli("validate")
    assert figures("metrics/validate.json")["data"] == "synthetic"
    assert "synthetic" in cli("features").out


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("discover", "alphaloom features"),
        ("validate", "alphaloom ingest"),
        ("ingest --set data.path=nothing.csv", "nothing.csv: there is no such"),
        ("ingest --set discover.stepz=1", "unknown param discover.stepz"),
        ("fit alphaparetto --out run", "did you mean alphapareto"),
        ("eval --data bars.csv", "at least one formula"),
        ("eval $close --data bars.csv --values bars.csv", "would be overwritten"),
        ("init .", "already has a params.yaml"),
    ],
)
def test_mistakes_get_a_message(cli, default_params, command, problem):
    assert problem in cli(*command.split(), fails=True).error


def test_init_writes_its_settings_with_paths_that_hold_from_the_project(cli, tmp_path):
    for name in ("my bars", "new/members"):
        Path(name).mkdir(parents=True)
    assert "there is no lost.csv" in cli("init", "new", "--set", "data.path=lost.csv", fails=True).error
    assert "inside" in cli("init", "my bars/new", "--set", "data.path=my bars", fails=True).error
    settings = ["data.path=my bars", "data.members=new/members", "split.test=[2024-01-01,2024-12-31]"]
    cli("init", "new", *(word for setting in settings for word in ("--set", setting)))
    text = Path("new/params.yaml").read_text()
    written = YAML(typ="safe").load(text)
    assert (written["data"]["path"], written["data"]["members"]) == (str(tmp_path / "my bars"), "members")
    assert written["split"]["test"] == ["2024-01-01", "2024-12-31"]
    assert "# transformer | gru" in text


@pytest.mark.parametrize(("path", "advice"), [("~/bars", f"write {Path.home()}/bars"), ("lost", "there is no /")])
def test_a_projects_first_stage_names_an_input_that_dvc_would_not_find(cli, path, advice):
    Path("params.yaml").write_text(f"data: {{path: {path}}}")
    Path("dvc.yaml").write_text("stages: {ingest: {deps: ['${data.path}']}}")
    assert advice in cli("fingerprint", fails=True).error


def test_a_stage_outside_a_project_says_how_to_make_one(cli):
    assert "alphaloom init" in cli("ingest", fails=True).error


def test_eval_prints_figures_and_writes_values_in_the_order_given(cli):
    bars_of({"A": [10, 11, 12, 13], "B": [10, 9, 8, 7]}, adj_factor=1.0).to_csv("bars.csv", index=False)
    Path("more.txt").write_text("Mean($close,2d)\n$close\n")
    out = cli(
        "eval",
        "$close",
        "--file",
        "more.txt",
        "--data",
        "bars.csv",
        "--values",
        "v.parquet",
        "--set",
        "label.horizon=1",
    ).out
    assert out.splitlines()[2].split() == ["1.0000", "n/a", "1.0000", "n/a", "1.0000", "Mean($close,2d)"]
    values = pd.read_parquet("v.parquet")
    assert list(values) == ["date", "symbol", "$close", "Mean($close,2d)", "$close #2"]
    np.testing.assert_allclose(
        values[values["symbol"] == "A"]["Mean($close,2d)"], [np.nan, 10.5, 11.5, 12.5], rtol=1e-6
    )


def test_with_no_bars_named_a_command_reads_the_projects_own(cli, project):
    Path("members.csv").write_text("symbol,start,end\n" + "".join(f"DEMO000{n},2018-01-01,\n" for n in range(9)))
    Path("params.yaml").write_text("data: {path: bars.parquet, members: members.csv}")
    Path("pool.json").write_text('{"format_version": 1, "exprs": ["$close / $open"], "weights": [1]}')
    named = ["--data", "bars.parquet", "--members", "members.csv"]
    judge = ["eval", "$close", "--end", "2019-06-28"]
    assert cli(*judge).out == cli(*judge, *named).out != cli(*judge, *named[:2]).out
    score = ["score", "pool.json", "--out", "today.csv"]
    assert cli(*score).out == cli(*score, *named).out
    assert "would be overwritten" in cli(*score[:-1], "members.csv", fails=True).error
    Path("params.yaml").unlink()
    assert "--data" in cli(*score, fails=True).error


def test_a_folder_of_bars_may_hold_the_members_but_not_the_output(cli):
    Path("bars").mkdir()
    bars_of({"A": [10, 11, 12, 13], "B": [10, 9, 8, 7]}).to_csv("bars/all.csv", index=False)
    Path("bars/members.csv").write_text("symbol,start,end\nA,2020-01-01,\n")
    command = ["eval", "$close / $open", "--data", "bars", "--members", "bars/members.csv", "--values"]
    cli(*command, "values.parquet")
    assert set(pd.read_parquet("values.parquet")["symbol"]) == {"A"}
    assert "among the files of bars" in cli(*command, "bars/values.parquet", fails=True).error


def test_fit_obeys_a_field_that_the_features_lack(cli, project):
    small_bars().assign(size=lambda bars: bars["close"] * bars["volume"]).to_parquet("bars.parquet")
    command = ["fit", "random", "--out", "run", "--set", "discover.start=['Log($size)']"]
    assert "needs $size" in cli(*command, fails=True).error
    cli(*command, "--set", "data.fields=[size]")


def test_eval_names_a_field_that_the_data_lacks(cli):
    small_bars().drop(columns="amount").to_parquet("bars.parquet")
    assert "needs $vwap" in cli("eval", "Div($vwap,$close)", "--data", "bars.parquet", fails=True).error


def test_help_imports_nothing_heavy():
    script = "import sys, alphaloom.stages.cli; print(*{'numpy', 'pandas', 'torch', 'pydantic'} & sys.modules.keys())"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip() == ""
    )
