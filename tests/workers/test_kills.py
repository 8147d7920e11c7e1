"""Each long stage, killed at random moments, ends where an unbroken run does."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

from tests.builders import quick_params

pytestmark = pytest.mark.slow

BUDGETS = {
    "discover.steps": 12000,
    "discover.encoder": "noise",
    "maple.steps": 900,
    "maple.patience": 100,
    "maple.check_every": 40,
    "threads": 1,
    "tune.trials": 2,
    "tune.prune": False,
}


def results():
    files = [*Path("metrics").rglob("*.*"), *Path("data/models").rglob("*.*")]
    return {
        path: path.read_bytes()
        for path in files
        if path.is_file()
        and path.stem not in ("timings", "costs", ".alphaloom-results")
        and ".partial-" not in str(path)
    }


def checkpoints():
    return {entry.inode() for entry in os.scandir(".cache/checkpoints") if entry.is_file()}


def heed_ctrl_c():
    """A test run in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def interrupt(command, how, delay):
    """Waits for a new checkpoint, so that each interruption falls within real work."""
    known = checkpoints()
    child = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
    )
    while child.poll() is None and not checkpoints() - known:
        time.sleep(0.01)
    time.sleep(delay)
    if child.poll() is None:
        workers = psutil.Process(child.pid).children(recursive=True)
        (os.killpg if how == signal.SIGINT else os.kill)(child.pid, how)  # a terminal signals the whole group
        child.wait(60)
        alive = psutil.wait_procs(workers, timeout=10)[1]
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    assert "Traceback" not in child.communicate()[1]
    return bool(child.returncode and checkpoints())


@pytest.mark.parametrize("stage", ["discover", "maple", "tune", "study mine"])
def test_a_killed_stage_resumes_to_the_unbroken_result(cli, project, stage):
    Path("studies").mkdir()
    Path("studies/mine.yaml").write_text("methods: [alphapareto, random, maple]")
    YAML().dump(quick_params(data__path="bars.parquet", **BUDGETS).model_dump(mode="json"), Path("params.yaml"))
    if stage == "tune":
        cli("discover")
        cli("maple")
    shutil.copytree("metrics", "metrics.before")
    command = [sys.executable, "-m", "alphaloom", *stage.split()]
    subprocess.run(command, check=True, capture_output=True)
    unbroken = results()
    for folder in (".cache/runs", "metrics", "data/models/tuned" if stage == "tune" else "data/models"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree("metrics.before", "metrics")

    rng = random.Random(stage)
    for how, longest_wait in ((signal.SIGINT, 0.3), (signal.SIGKILL, 0.3), (signal.SIGKILL, 0)):
        assert interrupt(command, how, rng.uniform(0, longest_wait))
    last = subprocess.run(command, check=True, capture_output=True, text=True)
    if stage in ("discover", "maple"):  # workers are silent, so test_jobs.py shows that they resume
        assert "Resuming" in last.stderr
    assert results() == unbroken
    assert not checkpoints()
