"""No command loses a user's file, uses stale work, or ignores a setting."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from alphaloom import api
from alphaloom.project.table_output import TableOutput
from alphaloom.storage import file_states
from alphaloom.storage.results import RECORD, FileResult
from tests.builders import small_bars

POOL = '{"format_version": 1, "exprs": ["$close / Mean($close,5d)"], "weights": [1]}'
SCORE = ["score", "mine.json", "--data", "bars.csv", "--out"]
FIT = ["fit", "random", "--set", "discover.steps=300", "--out"]


def edit_params(section, **values):
    params = YAML(typ="safe").load(Path("params.yaml"))
    YAML().dump(params | {section: params.get(section, {}) | values}, Path("params.yaml"))


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def bars(cli):
    """A short file of bars and a pool, with no project."""
    table = small_bars().query("date >= '2020-06-01'")
    table.to_csv("bars.csv", index=False)
    Path("mine.json").write_text(POOL)
    return table


@pytest.mark.parametrize("theirs", ["maple/.git/HEAD", "maple/config.json", "metrics.json", "curve.csv"])
def test_fit_refuses_a_users_file_before_any_work(cli, default_params, theirs):
    Path(theirs).parent.mkdir(parents=True, exist_ok=True)
    Path(theirs).write_text("{}")
    before = contents()
    outcome = cli("fit", "maple", "--out", ".", fails=True)
    assert ("left alone" in outcome.error, outcome.log, contents()) == (True, "", before)


def test_a_fit_and_a_backtest_replace_their_own_results_and_no_other(cli, project):
    fit = ["fit", "alpha158", "--out", "run"]
    backtest = ["backtest", "--signal", "run/signal.parquet", "--out"]
    cli(*fit)
    Path("run/alpha158/notes.txt").write_text("mine")
    Path("run", RECORD).unlink()  # its marks are enough
    cli(*fit, "--set", "alpha158.refit=false")
    assert Path("run/alpha158/notes.txt").read_text() == "mine"

    cli(*backtest, "traded")
    cli(*backtest, "traded", "--set", "backtest.top_k=7")
    Path("traded/trades.csv").write_text("date,symbol,side,shares,price,amount,cost,reason\n")
    Path("daily.csv").write_text("date,symbol,close\n")
    before = contents("run") | contents("traded")
    for folder in ("traded", "run", "."):
        assert "left alone" in cli(*backtest, folder, fails=True).error
    assert "left alone" in cli("score", "run", "--out", "run/alpha158/config.json", fails=True).error
    assert contents("run") | contents("traded") == before


@pytest.mark.parametrize("name", ["today.csv", "today.parquet", "today.csv.gz", "today.2020-09-04"])
def test_the_daily_list_replaces_yesterdays_in_the_format_of_its_name(cli, bars, name):
    cli(*SCORE, name, "--date", "2020-09-03")
    cli(*SCORE, name)
    table = pd.read_parquet(name) if name.endswith("parquet") else pd.read_csv(name, parse_dates=["date"])
    assert set(table["date"]) == {bars["date"].max()}
    assert sorted(path.name for path in Path().iterdir()) == ["bars.csv", "mine.json", name]


def test_values_and_translations_follow_their_suffix_and_spare_the_users_files(cli, bars):
    for formula in ("$open", "-$close"):
        cli("eval", formula, "--data", "bars.csv", "--values", "v.csv.gz")
    assert gzip.decompress(Path("v.csv.gz").read_bytes()).startswith(b"date,symbol,'-$close\n")
    assert "can't be written as .xlsx" in cli(*SCORE, "x.xlsx", fails=True).error
    bars[["date", "symbol", "close"]].to_parquet("theirs.parquet")
    assert "left alone" in cli("eval", "$close", "--data", "bars.csv", "--values", "theirs.parquet", fails=True).error
    for formula in ("Mean($close,5)", "Std($close,5)"):
        Path("qlib.txt").write_text(formula)
        cli("convert", "qlib.txt", "--out", "ours.txt")
    Path("theirs.txt").write_text("Mean($close,5d)\n")
    assert "left alone" in cli("convert", "qlib.txt", "--out", "theirs.txt", fails=True).error


@pytest.mark.parametrize(
    "theirs", ["data/validated/notes.txt", "data/benchmark.parquet", "data/signals/loom.parquet", "metrics/tables/a"]
)
def test_init_refuses_a_folder_where_the_pipeline_would_destroy_something(cli, theirs):
    Path("new", theirs).parent.mkdir(parents=True)
    Path("new", theirs).write_text("mine")
    assert "would destroy" in cli("init", "new", fails=True).error
    assert list(contents()) == [Path("new", theirs)]


def test_an_edited_label_is_obeyed_or_refused(cli, project):
    edit_params("label", horizon=5)
    assert "5-day label" in cli(*FIT, "run").log
    for stage in ("discover", "predict", "backtest"):
        assert "another label.horizon" in cli(stage, fails=True).error


def test_changed_bars_are_noticed_whatever_their_size_and_time(cli, default_params, monkeypatch):
    monkeypatch.setattr(file_states, "_SETTLED_NANOSECONDS", 0)
    Path("bars").mkdir()
    path = Path("bars/all.csv")
    small_bars().to_csv(path, index=False)
    edit_params("data", path="bars")
    for stage in ("ingest", "validate"):
        cli(stage)
    path.touch()
    cli("features")

    times = path.stat()
    path.write_text(path.read_text().replace("DEMO0001", "OTHER001"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    for stage in ("validate", "features", "maple"):
        assert "before that file changed" in cli(stage, fails=True).error
    cli(*FIT, "run")
    assert "OTHER001" in set(pd.read_parquet("run/signal.parquet")["symbol"])


def test_other_bars_are_obeyed_or_refused(cli, project):
    small_bars(seed=4).to_parquet("other.parquet")
    for stage in ("validate", "features", "discover", "backtest"):
        assert "another data.path" in cli(stage, "--set", "data.path=other.parquet", fails=True).error
    for stage in ("ingest", "validate", "features"):
        cli(stage, "--set", "data.path=other.parquet")
    assert "another data.path" in cli("discover", fails=True).error


def test_a_copy_without_the_raw_files_works_and_a_mistyped_path_does_not(cli, project, tmp_path, monkeypatch):
    assert not any(str(tmp_path).encode() in content for content in contents("data").values())
    shutil.copytree("data", "clone/data", copy_function=shutil.copyfile)
    shutil.copy("params.yaml", "clone")
    monkeypatch.chdir("clone")
    cli("features")
    assert "There is no bars.parquet here" in cli(*FIT, "run", "--set", "label.horizon=5").log
    cli("backtest", "--signal", "run/signal.parquet", "--out", "traded")
    edit_params("data", path="barz.parquet")
    assert "barz.parquet" in cli(*FIT, "run", fails=True).error


def test_new_test_bars_leave_the_cut_features_as_they_were(cli, project):
    edit_params("split", train=["2018-01-01", "2019-06-30"], valid=["2019-07-01", "2019-12-31"])
    cli("features")
    before = contents("data/features/cut")
    small_bars().query("date < '2020-08-01'").to_parquet("bars.parquet")
    for stage in ("ingest", "validate", "features"):
        cli(stage)
    assert contents("data/features/cut") == before


@pytest.mark.parametrize(
    "command",
    [
        "fit lightgbm --out run --set maple.steps=5",
        "fit lightgbm --out run --set maple={steps:\t5}",
        "fit master --out run --set maple.head=mlp",
        "fit loom --out run --set discover.ppo.epochs=2",
        "discover --set loom.zoo=3",
        "score pool.json --out a.csv --set backtest.top_k=3",
        "eval $close --set maple.steps=1",
        "eval $close --data a.csv --set data.path=b.csv",
        "backtest --signal a.csv --out run --set label.horizon=3",
        "convert a.txt --out b.txt --data bars.csv",
    ],
)
def test_a_setting_that_can_have_no_effect_is_refused(cli, default_params, command):
    assert "would have no effect" in cli(*command.split(" "), fails=True).error


@pytest.mark.parametrize("thin_days", [1, 2])
def test_a_partly_delivered_day_is_refused_unless_asked_for(cli, bars, thin_days):
    missing = (bars["date"] >= bars["date"].drop_duplicates().nlargest(thin_days).min()) & (
        bars["symbol"].astype(str) > "DEMO0040"
    )
    bars[~missing].to_csv("bars.csv", index=False)
    assert "looks partly delivered" in cli(*SCORE, "today.csv", fails=True).error
    assert not Path("today.csv").exists()
    cli(*SCORE, "today.csv", "--partial")
    with pytest.raises(api.InputError, match="partial=True"):
        api.score("mine.json", "bars.csv")
    listed = api.score("mine.json", "bars.csv", partial=True)["symbol"].tolist()
    assert listed == pd.read_csv("today.csv")["symbol"].tolist()

    suspended = bars.assign(volume=bars["volume"].mask(missing, 0), amount=bars["amount"].mask(missing, 0))
    assert set(api.score("mine.json", suspended)["symbol"]) == set(listed)


def test_a_note_that_validate_gave_is_not_repeated_and_a_new_one_is_marked(cli, project):
    Path("mine.json").write_text(POOL)
    table = small_bars()
    table.loc[100, "high"] = table.loc[100, "low"] / 2
    table.to_parquet("bars.parquet")
    command = ["score", "mine.json", "--out", "today.csv"]
    assert "NEW since `alphaloom validate`" in cli(*command).log
    assert "NEW" in cli(*command).log
    notes = Path(".cache/notes.json")
    notes.write_text(json.dumps(dict.fromkeys(json.loads(notes.read_text()), "2020-01-01")))
    assert "NEW" not in cli(*command).log
    notes.unlink()
    for stage in ("ingest", "validate"):
        cli(stage)
    assert [line for line in cli(*command).log.splitlines() if not line.startswith("No score")] == []


def test_a_formula_may_start_with_a_minus_sign_and_an_unknown_option_is_an_error(cli, bars):
    formulas = ["-$close/Ref($close,5)", "$open", "-Mean($close,5d)", "-1*$low"]
    lines = cli("eval", *formulas[:2], "--data", "bars.csv", *formulas[2:], "-Slabel.horizon=2").out.splitlines()
    assert [line.split()[-1] for line in lines[1:]] == formulas
    assert "No such option" in cli("eval", "$close", "--dat", "bars.csv", fails=True).log
    assert "x" in cli("eval", "-x", "--data", "bars.csv", fails=True).error


def test_torch_running_out_of_memory_is_a_message(cli, default_params, monkeypatch):
    import torch

    monkeypatch.setattr("alphaloom.stages.fitting.fit_method", lambda *_: torch.empty(2**58))
    assert "out of memory" in cli("fit", "maple", "--out", "run", fails=True).error


def test_an_experiments_copy_gets_the_untracked_bars(cli, tmp_path, monkeypatch):
    Path("main/raw").mkdir(parents=True)
    Path("main/raw/bars.csv").write_text("bars")
    Path("params.yaml").write_text("data: {path: raw/bars.csv}")
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "main"))
    cli("fingerprint")
    assert (Path("raw/bars.csv").read_text(), Path("raw/bars.csv").is_symlink()) == ("bars", False)


def test_a_choice_of_a_studys_runs_leaves_its_tables_and_its_count_of_trials(cli, project):
    Path("studies").mkdir()
    Path("studies/my study.yaml").write_text(
        "{methods: {random: , small: {method: random, set: {discover.pool_size: 1}}}, set: {discover.steps: 300}}"
    )
    cli("study", "study@my study")
    whole = contents("metrics/studies/my study")
    cli("study", "my study", "--only", "method=small")
    assert contents("metrics/studies/my study") == whole
    runs, chosen = (pd.read_csv(f"metrics/studies/my study{end}/runs.csv") for end in ("", "_only"))
    assert chosen["deflated_sharpe"].tolist() == runs["deflated_sharpe"].tolist()[1:]
    for setting in ("seed=1", "maple.steps=1"):
        assert "no effect" in cli("study", "my study", "--set", setting, fails=True).error


def test_the_api_lists_its_findings():
    table = small_bars()
    table.loc[100, ["open", "high", "low", "close", "amount"]] *= 100
    found = api.findings(table)
    assert set(found["symbol"]) == {table["symbol"][100]}
    assert found["date"].min() == table["date"][100]


def test_a_table_that_starts_with_its_symbols_keeps_its_dates_as_parquet(tmp_path):
    table = pd.DataFrame({"symbol": ["A"], "date": pd.to_datetime(["2024-01-02"]), "move": [0.5]})
    TableOutput(tmp_path / "a.parquet", FileResult("table"), ".csv", []).write(table)
    assert pd.read_parquet(tmp_path / "a.parquet").to_dict() == table.to_dict()
