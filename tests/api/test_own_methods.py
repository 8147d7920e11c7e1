"""Users' methods and operators, from a notebook or a package, reach every part of the product."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.builders import small_bars

METHOD = """
import os
from dataclasses import dataclass

import numpy as np

from alphaloom.formulas import evaluate, parse, register_operator
from alphaloom.methods import Fit, Method, Model

register_operator("Middle", lambda windows: (windows.max(axis=1) + windows.min(axis=1)) / 2, over="window", unit="kept")


@dataclass
class Stretch(Model):
    span: int

    @property
    def lookback(self):
        return self.span

    def predict(self, panel, days):
        return evaluate(parse(f"Middle($close,{self.span}d) / $close"), panel, days)

    def config(self):
        return {}


class Reversal(Method):
    name = "reversal"
    span: int = 2

    def fit(self, dataset, run):
        return Fit(Stretch(self.span), figures={"where": {"process": os.getpid()}})

    def load(self, saved, device):
        return Stretch(self.span)
"""
STUDY = """
methods:
  reversal: {set: {reversal.span: 40}}
  random: {set: {discover: {steps: 300, start: ["Middle($close,40d) / $close"]}}}
"""
NOTEBOOK = """
from alphaloom import api

bars = api.load_bars("bars.parquet")
tuned = api.tune(Reversal(), bars, {"span": [40]}, trials=2, horizon=5, workers=1)
assert tuned.model.span == 40, tuned.trials
assert api.audit("reversal", bars, span=40)["passed"].all()
tuned.model.save("model")
assert api.score("model", bars).equals(api.score(tuned.model, bars))

runs = api.study("mine.yaml", bars, workers=1)["runs"]
assert list(runs["status"]) == ["finished"] * 2, list(runs["status"])
assert (runs["test_ic"] > 0.05).all() and runs["process"][0] != os.getpid()
assert sorted(os.listdir()) == ["bars.parquet", "mine.yaml", "model", "notebook.py"]
"""
PACKAGE = """
[project]
name = "outsider"
version = "1"

[project.entry-points."alphaloom.methods"]
reversal = "outsider:Reversal"

[project.entry-points."alphaloom.operators"]
outsider = "outsider"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""


def test_a_notebooks_method_and_operator_are_tuned_audited_and_studied_in_workers(tmp_path):
    small_bars().to_parquet(tmp_path / "bars.parquet")
    (tmp_path / "mine.yaml").write_text(STUDY)
    (tmp_path / "notebook.py").write_text(METHOD + NOTEBOOK)
    subprocess.run([sys.executable, "notebook.py"], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_an_installed_packages_method_and_operator_run_in_a_studys_workers(project, tmp_path_factory, monkeypatch):
    source, site = tmp_path_factory.mktemp("outsider"), tmp_path_factory.mktemp("site")
    (source / "outsider.py").write_text(METHOD)
    (source / "pyproject.toml").write_text(PACKAGE)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source], check=True
    )
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    Path("studies").mkdir()
    Path("studies/mine.yaml").write_text(STUDY)

    def alphaloom(*arguments):
        done = subprocess.run([sys.executable, "-m", "alphaloom", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    alphaloom("study", "mine")
    assert (pd.read_csv("metrics/studies/mine/runs.csv")["test_ic"] > 0.05).tolist() == [True, True]
    assert "2 of 2 runs are already finished" in alphaloom("study", "mine")
    (site / "outsider.py").write_text(METHOD.replace("/ $close", "/ -$close"))
    alphaloom("study", "mine")
    assert pd.read_csv("metrics/studies/mine/runs.csv")["test_ic"][0] < -0.05

    alphaloom("fit", "reversal", "--out", "run", "--set", "reversal.span=40")
    assert "learnt until" in alphaloom("score", "run", "--out", "today.csv")
    assert alphaloom("audit", "reversal").count("pass") == 3
