"""A real two-node Ray cluster on the loopback address."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.slow


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_tree(process):
    for member in [process, *process.children(recursive=True)]:
        if member.is_running():
            member.kill()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def cluster(monkeypatch):
    """Yields its address, and the second node's process and working folder."""
    root, port, nodes = Path(tempfile.mkdtemp(prefix="ray")), free_port(), []  # socket paths must be short
    # Without this file a head asks the cloud's metadata service where it is, even with statistics off.
    (root / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps every address on loopback
    start = [
        Path(sys.executable).with_name("ray"),
        "start",
        "--block",
        "--disable-usage-stats",
        "--node-ip-address=127.0.0.1",
    ]
    start += ["--num-cpus=1", "--num-gpus=0", "--object-store-memory=100000000"]
    head = ["--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={root}"]
    try:
        for name, options in {"head": head, "second": [f"--address=127.0.0.1:{port}"]}.items():
            (root / name).mkdir()
            log = root / name / "log"
            with log.open("w") as file:
                environment = os.environ | {"PYTHONUNBUFFERED": "1"}
                nodes.append(
                    psutil.Popen([*start, *options], cwd=root / name, stdout=file, stderr=file, env=environment)
                )
            wait_for(lambda log=log: "Ray runtime started" in log.read_text() or nodes[-1].poll() is not None)
            assert nodes[-1].poll() is None, log.read_text()
        yield f"127.0.0.1:{port}", nodes[1], root / "second"
    finally:
        for node in nodes:
            if node.poll() is None:
                kill_tree(node)
                node.wait()
        shutil.rmtree(root, ignore_errors=True)


def test_a_cluster_gives_the_local_table_even_when_a_node_dies(cli, project, cluster):
    address, second_node, its_folder = cluster
    Path("studies").mkdir()
    Path("studies/mine.yaml").write_text("{methods: [alphapareto, maple], seeds: [0, 1], set: {discover.steps: 8000}}")
    command = [sys.executable, "-m", "alphaloom", "study", "mine", "--set", f"cluster={address}"]

    def take_tables():
        tables = {
            path.name: path.read_text() for path in Path("metrics/studies/mine").iterdir() if path.stem != "timings"
        }
        for folder in (".cache", "metrics/studies"):
            shutil.rmtree(folder)
        return tables

    cli("study", "mine")
    local = take_tables()
    subprocess.run(command, check=True, timeout=400)
    assert take_tables() == local

    checkpoints = its_folder / ".cache/checkpoints"
    assert checkpoints.exists()  # the second node worked, in a folder of its own
    for node in its_folder.parent.glob("*/.cache"):
        shutil.rmtree(node)
    with subprocess.Popen(command) as study:
        wait_for(lambda: checkpoints.exists() or study.poll() is not None)
        assert study.poll() is None
        kill_tree(second_node)
        assert study.wait(400) == 0
    assert take_tables() == local
