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

from tests.builders import quick_params, small_bars

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
AUTHOR = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def run(folder, *command, scripts=None):
    path = os.pathsep.join(map(str, filter(None, [scripts, Path(sys.executable).parent, os.environ["PATH"]])))
    environment = os.environ | AUTHOR | {"PATH": path, "DVC_NO_ANALYTICS": "1"}
    result = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def ran(log):
    return re.findall(r"Running stage '(.*?)'", log)


def shrink(folder):
    small_bars().to_parquet(folder / "bars.parquet")
    YAML().dump(quick_params(data__path="bars.parquet", tune__trials=1).model_dump(mode="json"), folder / "params.yaml")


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

    after_discovery = {
        "loom",
        "discover",
        "tune",
        "predict@alphapareto",
        "predict@alphapareto_tuned",
        "backtest",
        "report",
    }
    assert (
        set(ran(run(checkout, "dvc", "exp", "run", "--temp", "-S", "discover.pool_size=3"))) - {"predict@loom"}
        == after_discovery
    )
    assert ran(run(checkout, "dvc", "exp", "run", "-S", "backtest.top_k=10")) == ["backtest", "report"]
    assert (
        set(ran(run(checkout, "dvc", "exp", "run", "-S", "discover.pool_size=20"))) - {"predict@loom"}
        == after_discovery
    )
    assert json.loads(run(checkout, "dvc", "metrics", "diff", "--json"))["metrics/discover.json"]["train.ic"]["diff"]

    (checkout / "studies/mine.yaml").write_text("methods: [random]")
    assert ran(run(checkout, "dvc", "exp", "run", "-S", "study.run=[mine]")) == ["study@mine"]
    assert (checkout / "metrics/studies/mine/runs.csv").exists()


def test_an_experiment_finds_untracked_bars_and_takes_a_studys_name_as_text(tmp_path):
    project, name = tmp_path / "project", "it's a$(touch RAN)"
    project.mkdir()
    small_bars().to_parquet(project / "bars.parquet")
    settings = ["--set", "data.path=project/bars.parquet", "--set", f"study.run={json.dumps([name])}"]
    run(tmp_path, "alphaloom", "init", "project", *settings)
    assert ran(run(project, "dvc", "exp", "run", "--temp", "--name", "aside", "ingest")) == ["fingerprint", "ingest"]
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
    assert ran(run(project, "dvc", "repro", *target, scripts=scripts)) == ["fingerprint"]
    with (packages / "alphaloom/sources/adjustment.py").open("a") as file:
        file.write("# an upgrade\n")
    assert ran(run(project, "dvc", "repro", "ingest", scripts=scripts)) == ["fingerprint", "ingest"]
