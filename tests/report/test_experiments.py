"""What DVC shows of the default pipeline's experiments."""

import json
import os
import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from alphaloom.params import Params
from alphaloom.project import layout
from alphaloom.project.creation import create_project
from tests.report.projects import reported, run

pytestmark = pytest.mark.slow
MOST_MODELS = len(Params().models) + len(layout.ALWAYS_TUNED)  # if every tuning has a winner


def output(folder, *command):
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True).stdout


def test_an_experiment_fits_on_a_screen(tmp_path):
    def dvc(*arguments):
        return output(tmp_path, sys.executable, "-m", "dvc", *arguments)

    create_project(tmp_path)
    reported(tmp_path)
    output(tmp_path, "git", "add", "params.yaml", "metrics")
    output(tmp_path, "git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Results")
    params = YAML().load(tmp_path / "params.yaml")
    YAML().dump(params | {"backtest": {"cost_bps": 5}}, tmp_path / "params.yaml")
    run(tmp_path, "backtest")
    run(tmp_path, "report")

    tracked = {name: file["data"] for name, file in json.loads(dvc("metrics", "show", "--json"))[""]["data"].items()}
    assert set(tracked) == {f"metrics/summary/{model}.json" for model in Params().models}
    assert not any(isinstance(value, dict | list) for figures in tracked.values() for value in figures.values())
    assert max(map(len, tracked.values())) * MOST_MODELS <= 60

    _, *changes = dvc("metrics", "diff").strip().splitlines()
    assert "excess_return" in "".join(changes)
    assert 1 + max(sum(name in line for line in changes) for name in tracked) * MOST_MODELS <= 25

    dvc("plots", "diff")
    titles = re.findall(r'"title": \{"text": "(.*?)"', (tmp_path / "dvc_plots/index.html").read_text())
    assert titles[0].endswith("Excess return")
