"""Whole pipelines through DVC, on small budgets."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from alphaloom.params.loading import nested
from tests.builders import QUICK, quick_params, small_bars

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
AUTHOR = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def run(folder, *command, scripts=None):
    path = os.pathsep.join(map(str, filter(None, [scripts, Path(sys.executable).parent, os.environ["PATH"]])))
    environment = os.environ | AUTHOR | {"PATH": path, "DVC_NO_ANALYTICS": "1", "HF_HUB_OFFLINE": "1"}
    result = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def ran(log):
    """The stages that ran, besides the one that always does."""
    return [stage for stage in re.findall(r"Running stage '(.*?)'", log) if stage != "fingerprint"]


def append_comment(path):
    with path.open("a") as file:
        file.write("{# a comment #}" if path.suffix == ".jinja" else "# a comment\n")


def shrink(folder, **more):
    small_bars().to_parquet(folder / "bars.parquet")
    params = quick_params(data__path="bars.parquet", tune__trials=1, **more)
    YAML().dump(params.model_dump(mode="json"), folder / "params.yaml")


@pytest.fixture
def checkout(tmp_path):
    """The working tree as a new repository, with no results."""
    folder = tmp_path / "checkout"
    skipped = shutil.ignore_patterns(
        ".git", ".venv", ".*cache", "cache", "tmp", "data", "markets", "metrics", "dvc.lock"
    )
    shutil.copytree(ROOT, folder, symlinks=True, ignore=skipped)
    run(folder, "git", "init")
    return folder


def commit(folder):
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "-m", "Test")


def test_dvc_reruns_only_what_it_must_and_a_remote_restores_the_results(checkout, tmp_path):
    shrink(checkout)
    run(checkout, "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    assert ran(run(checkout, "dvc", "repro"))[-1] == "report"
    assert ran(run(checkout, "dvc", "repro")) == []
    assert str(tmp_path) not in (checkout / "dvc.lock").read_text()
    commit(checkout)
    run(checkout, "dvc", "plots", "show")
    assert "lambda_dh" in (checkout / "dvc_plots/index.html").read_text()

    run(checkout, "dvc", "push")
    run(tmp_path, "git", "clone", checkout, "clone")
    run(tmp_path / "clone", "dvc", "pull")
    for name in ("data/models/pool.json", "data/models/tuned/maple/weights.safetensors", "metrics/report.html"):
        assert (tmp_path / "clone" / name).read_bytes() == (checkout / name).read_bytes()

    for file, stages in {"methods/networks/fingat.py": [], "report/page.html.jinja": ["report"]}.items():
        append_comment(checkout / "lib/alphaloom" / file)
        assert ran(run(checkout, "dvc", "repro")) == stages
    assert ran(run(checkout, "dvc", "exp", "run", "-S", "backtest.cost_bps=10")) == ["backtest", "report"]

    # Loom's search takes its budget from `discover` too.
    searches = {"discover", "loom", "tune", "predict@alphapareto", "predict@alphapareto_tuned", "predict@loom"}
    after_discovery = searches | {"live", "predict@others", "backtest", "report"}
    assert set(ran(run(checkout, "dvc", "exp", "run", "--temp", "-S", "discover.steps=1024"))) == after_discovery
    assert set(ran(run(checkout, "dvc", "exp", "run", "-S", "discover.steps=2048"))) == after_discovery
    assert json.loads(run(checkout, "dvc", "metrics", "diff", "--json"))["metrics/summary/alphapareto.json"]["test_ic"][
        "diff"
    ]

    (checkout / "studies/mine.yaml").write_text("methods: [random]")
    assert ran(run(checkout, "dvc", "exp", "run", "-S", "study.run=[mine]")) == ["study@mine"]
    assert (checkout / "metrics/studies/mine/runs.csv").exists()


def test_a_choice_of_models_needs_no_language_model(checkout):
    shrink(checkout, discover__encoder="no such/model")
    commit(checkout)
    run(checkout, "dvc", "exp", "run", "-S", "models=[loom]")
    assert list(json.loads((checkout / "metrics/backtest.json").read_text())) == ["loom"]
    assert "drive loom" in (checkout / "metrics/report.html").read_text()
    run(checkout, "dvc", "plots", "show")
    run(checkout, "dvc", "metrics", "show")

    stages = ran(run(checkout, "dvc", "exp", "run", "-S", "models=[loom,alpha158]"))
    assert set(stages) == {"others", "tune", "live", "predict@others", "backtest", "report"}
    assert list(json.loads((checkout / "metrics/backtest.json").read_text())) == ["loom", "alpha158"]
    assert ran(run(checkout, "dvc", "repro")) == []
    small_bars(seed=4).to_parquet(checkout / "bars.parquet")
    assert ran(run(checkout, "dvc", "repro", "ingest")) == ["ingest"]


def test_a_project_of_the_first_release_still_runs(checkout):
    first_release = ROOT / "tests/fixtures/format_1"
    shutil.copy(Path(__file__).with_name("first_release_dvc.yaml"), checkout / "dvc.yaml")
    (checkout / "None").write_text("Keep this file.")
    small_bars().to_parquet(checkout / "bars.parquet")
    params = YAML().load(first_release / "params.yaml")
    budgets = {key: value for key, value in QUICK.items() if key.startswith(("discover", "maple", "loom"))}
    YAML().dump(nested(budgets | {"data.path": "bars.parquet", "tune.trials": 1}, params), checkout / "params.yaml")
    assert ran(run(checkout, "dvc", "repro"))[-1] == "report"
    assert len(json.loads((checkout / "metrics/backtest.json").read_text())) == 5
    assert ran(run(checkout, "dvc", "repro")) == []


def test_an_experiment_finds_untracked_bars_and_takes_a_studys_name_as_text(tmp_path):
    project, name = tmp_path / "project", "it's a$(touch RAN)"
    project.mkdir()
    small_bars().to_parquet(project / "bars.parquet")
    settings = ["--set", "data.path=project/bars.parquet", "--set", f"study.run={json.dumps([name])}"]
    run(tmp_path, "alphaloom", "init", "project", *settings)
    assert ran(run(project, "dvc", "exp", "run", "--temp", "--name", "aside", "ingest")) == ["ingest"]
    link_mode = "120000"  # applying an experiment that held a link would put it in the place of the bars
    assert link_mode not in run(project, "git", "log", "--all", "--raw").split()

    (project / f"studies/{name}.yaml").write_text("{methods: [random], set: {discover.steps: 300}}")
    run(project, "dvc", "exp", "run", "study")
    assert (project / "metrics/studies" / name / "runs.csv").exists()
    assert not (project / "RAN").exists()


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_install_outside_the_checkout_makes_a_working_project(checkout, tmp_path, source):
    commit(checkout)
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(checkout, sys.executable, "-m", "build", "--outdir", tmp_path / "dist")  # by way of the sdist
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    # The new environment borrows this one's libraries, but not its editable Alphaloom.
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "env")
    scripts, (packages,) = tmp_path / "env/bin", (tmp_path / "env/lib").glob("*/site-packages")
    run(tmp_path, sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--no-deps", requirement)
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    shutil.rmtree(checkout)

    project = tmp_path / "my project"
    run(tmp_path, scripts / "alphaloom", "init", project)
    assert run(project, "git", "status", "--short") == ""
    shrink(project)
    target = ["report"] if source == "wheel" else ["ingest"]
    assert ran(run(project, "dvc", "repro", *target, scripts=scripts))[-1:] == target
    append_comment(packages / "alphaloom/methods/networks/fingat.py")
    assert ran(run(project, "dvc", "repro", *target, scripts=scripts)) == []
    append_comment(packages / "alphaloom/report/page.html.jinja")
    assert ran(run(project, "dvc", "repro", *target, scripts=scripts)) == (target if source == "wheel" else [])
    append_comment(packages / "alphaloom/sources/market.py")
    assert ran(run(project, "dvc", "repro", "ingest", scripts=scripts)) == ["ingest"]
    small_bars(seed=4).to_parquet(project / "bars.parquet")
    assert ran(run(project, "dvc", "repro", "ingest", scripts=scripts)) == ["ingest"]
